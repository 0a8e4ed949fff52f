/* Host functions that the library can call. */
#ifndef TORCHC_CALLBACK_H
#define TORCHC_CALLBACK_H

#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* `arguments` is a borrowed tuple. `ctx` is a context for this call alone, with the modes in force
 * where the library called from; scopes left open in it are closed afterwards. Return a value,
 * which the library releases, or the null handle for None. To fail, leave an error in `ctx`. Each
 * function that takes a callback says on which thread it runs. */
typedef torchc_value (*torchc_callback_function)(torchc_context ctx, torchc_value arguments,
                                                 void* user_data);

/* Runs on whichever thread drops the last use of `user_data`. It may release handles. */
typedef void (*torchc_destructor)(void* user_data);

/* `destructor` runs exactly once: when nothing uses the callback any more or, if this call fails,
 * before it returns. */
TORCHC_API torchc_callback torchc_callback_new(torchc_context ctx,
                                               torchc_callback_function function,
                                               TORCHC_NULLABLE void* user_data,
                                               TORCHC_NULLABLE torchc_destructor destructor);

TORCHC_END_DECLARATIONS

#endif
