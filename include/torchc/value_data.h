/* The parts of a value that no schema type describes. The rest is in torchc/values.h. */
#ifndef TORCHC_VALUE_DATA_H
#define TORCHC_VALUE_DATA_H

#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* Like torchc_value_from_string, from `size` bytes of UTF-8 that may hold NULs. */
TORCHC_API torchc_value torchc_value_from_text(torchc_context ctx, const char* data, size_t size);

/* Python's `bytes`. */
TORCHC_API torchc_value torchc_value_from_bytes(torchc_context ctx, const void* data, size_t size);

/* The text of a string, or the name of a device. It is valid while the value lives. It is "" on
 * failure, so it can be printed before the context is checked. */
TORCHC_API const char* torchc_value_to_string(torchc_context ctx, torchc_value self);

/* The same with the size, for bytes and for text that may hold NULs. NULL on failure. */
TORCHC_API const char* torchc_value_data(torchc_context ctx, torchc_value self,
                                         TORCHC_NULLABLE size_t* size_out);

/* Wraps the object behind a handle, such as a module or a generator, in a value. */
TORCHC_API torchc_value torchc_value_from_handle(torchc_context ctx, uint64_t id);

/* The id of a new handle to the tensor or object in a value; 0 on failure. */
TORCHC_API uint64_t torchc_value_to_handle(torchc_context ctx, torchc_value self);

/* A new handle for each tensor of a list or tuple; the null handle for None. Fails unless
 * `tensors_len` is its length. */
TORCHC_API bool torchc_value_to_tensors(torchc_context ctx, torchc_value self,
                                        torchc_tensor* tensors_out, int64_t tensors_len);

TORCHC_END_DECLARATIONS

#endif
