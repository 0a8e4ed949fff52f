/* Contexts, with their errors and warnings. */
#ifndef TORCHC_CONTEXT_H
#define TORCHC_CONTEXT_H

#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* A context with gradients on and no error. Free it with torchc_release, which closes its scopes.
 * The first one starts the library up. Returns the null handle only when memory has run out. */
TORCHC_API torchc_context torchc_context_new(void);

/* Whether the context holds an error. A context that is released, or busy with another call,
 * counts as failed. */
TORCHC_API bool torchc_failed(torchc_context ctx);

/* The kind of the context's error, or TORCHC_ERROR_NONE. */
TORCHC_API torchc_error_kind torchc_error_get_kind(torchc_context ctx);

/* The error's message, or "". It is valid until the error is cleared. */
TORCHC_API const char* torchc_error_message(torchc_context ctx);

/* The tag that a callback gave to torchc_error_set, or 0. */
TORCHC_API uint64_t torchc_error_tag(torchc_context ctx);

/* Forgets the error, so that calls work again. */
TORCHC_API void torchc_error_clear(torchc_context ctx);

/* Fails the context, unless it has failed already. This is how a callback fails: the call that led
 * to it gets the same kind, message and tag. A binding can use the tag to find its exception. */
TORCHC_API void torchc_error_set(torchc_context ctx, torchc_error_kind kind, const char* message,
                                 uint64_t tag);

/* Removes and returns the oldest warning, or NULL if there is none. The text is valid until the
 * next one is taken. A context keeps the first 64 distinct warnings that have not been taken. */
TORCHC_API const char* torchc_warning_take(torchc_context ctx);

/* Passes each warning to `handler`, as one string argument, in place of keeping it. It runs on the
 * calling thread as the call that warned ends; its result and its errors are ignored. */
TORCHC_API bool torchc_warning_set_handler(torchc_context ctx,
                                           TORCHC_NULLABLE torchc_callback handler);

TORCHC_END_DECLARATIONS

#endif
