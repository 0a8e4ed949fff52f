/* Ownership: releasing handles, and scopes. These take the id of a handle of any kind. */
#ifndef TORCHC_HANDLES_H
#define TORCHC_HANDLES_H

#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* Gives up a handle. The object lives on while other handles or objects use it. This needs no
 * context, and is safe on any thread, also while a call is using the handle. Returns false, and
 * does nothing, if the handle is not live. */
TORCHC_API bool torchc_release(uint64_t id);

/* Releases each of `ids`. Returns how many were live. */
TORCHC_API int64_t torchc_release_many(const uint64_t* ids, int64_t ids_len);

/* Whether the handle can still be used. */
TORCHC_API bool torchc_is_live(uint64_t id);

/* The id of a second handle to the same object, owned like any result; 0 on failure. */
TORCHC_API uint64_t torchc_duplicate(torchc_context ctx, uint64_t id);

/* A number that two live handles share exactly when they refer to one object; 0 on failure. */
TORCHC_API uint64_t torchc_identity(torchc_context ctx, uint64_t id);

/* The id of the last handle that a call in this context made, live or not; 0 if there is none. A
 * host whose calls can be interrupted as they return finds the lost result with this. It works in a
 * failed context too. */
TORCHC_API uint64_t torchc_newest_handle(torchc_context ctx);

/* How many handles are live in the process, contexts among them. */
TORCHC_API int64_t torchc_live_handles(void);

/* How many bytes of tensor storage are allocated, on the CPU and GPUs. Views and wrapped memory add
 * nothing; tensors that autograd has saved do. It is cheap enough to steer a garbage collector
 * with. */
TORCHC_API int64_t torchc_live_bytes(void);

/* Opens a scope, which owns this context's results until it closes. The scope functions work in a
 * failed context too, so that clean-up needs no special path. */
TORCHC_API bool torchc_scope_open(torchc_context ctx);

/* Releases everything that the innermost scope owns, and closes it. */
TORCHC_API bool torchc_scope_close(torchc_context ctx);

/* Moves a handle from the innermost scope to the one around it or, if there is none, to the
 * caller. Does nothing to a handle that the innermost scope does not own. */
TORCHC_API bool torchc_scope_keep(torchc_context ctx, uint64_t id);

/* Makes the caller the owner of a handle, whichever scope owns it. */
TORCHC_API bool torchc_scope_detach(torchc_context ctx, uint64_t id);

TORCHC_END_DECLARATIONS

#endif
