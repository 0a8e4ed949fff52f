/* Quick forms of calls. Each returns at once, so an interpreter can try it
 * without giving up its lock, and turn to the operator if it declines. */
#ifndef TORCHC_SHORTCUTS_H
#define TORCHC_SHORTCUTS_H

#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* torchc_item of a plain CPU tensor of float32 or float64, or else `otherwise`. It cannot fail. */
TORCHC_API double torchc_tensor_peek_float(torchc_tensor self, double otherwise);

/* The same for int64. */
TORCHC_API int64_t torchc_tensor_peek_int(torchc_tensor self, int64_t otherwise);

/* A stand-in for `ctx`, to pass to an operator that api.json marks `can_be_brief`, or to
 * torchc_tensor_get_item with integers and slices. The call runs in `ctx` if it makes views of a
 * strided tensor, or if its tensors are on the CPU and broadcast to at most 1024 elements.
 * Otherwise it does nothing, and gives the null handle or false without an error. The stand-in
 * needs no release, and serves nothing else. */
TORCHC_API torchc_context torchc_context_if_brief(torchc_context ctx);

TORCHC_END_DECLARATIONS

#endif
