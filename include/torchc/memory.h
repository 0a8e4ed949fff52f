/* Tensors to and from host memory. */
#ifndef TORCHC_MEMORY_H
#define TORCHC_MEMORY_H

#include "torchc/callback.h"
#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

#define TORCHC_MAX_RANK 64

/* Only the first `rank` items of `shape` and `strides` are written. Strides and the offset count
 * elements. A tensor that is not strided has zero strides and no `data`. */
typedef struct torchc_tensor_info {
  torchc_dtype dtype;
  torchc_layout layout;
  int64_t rank;
  int64_t numel;
  int64_t element_size;
  int64_t storage_offset;
  void* data; /* the first element, on the tensor's device */
  bool requires_grad;
  bool is_leaf;
  bool is_contiguous;
  bool is_inference;
  char device[28];
  int64_t shape[64];
  int64_t strides[64];
} torchc_tensor_info;

/* Leaves `data` NULL. Fails for a tensor of more than TORCHC_MAX_RANK dimensions. */
TORCHC_API bool torchc_tensor_describe(torchc_context ctx, torchc_tensor self,
                                       torchc_tensor_info* info_out);

/* The same, with `data`. The library cannot see what is done through that pointer, so a model no
 * longer folds a weight in this memory, and a captured step that calls this is not replayed. */
TORCHC_API bool torchc_tensor_get_info(torchc_context ctx, torchc_tensor self,
                                       torchc_tensor_info* info_out);

/* Copies `size` bytes of `dtype` elements in row-major order, which must be exactly what `shape`
 * needs. `options` can convert them or choose another device. */
TORCHC_API torchc_tensor torchc_tensor_from_memory(torchc_context ctx, const void* data,
                                                   size_t size, torchc_dtype dtype,
                                                   const int64_t* shape, int64_t shape_len,
                                                   TORCHC_NULLABLE torchc_options options);

/* A CPU tensor over the caller's `size` bytes, without a copy. The default strides are row-major.
 * `deleter` runs exactly once: when the last tensor over the memory goes or, if this call fails,
 * before it returns. */
TORCHC_API torchc_tensor torchc_tensor_wrap_memory(torchc_context ctx, void* data, size_t size,
                                                   torchc_dtype dtype, const int64_t* shape,
                                                   int64_t shape_len, const int64_t* strides,
                                                   int64_t strides_len,
                                                   TORCHC_NULLABLE void* user_data,
                                                   TORCHC_NULLABLE torchc_destructor deleter);

/* Copies the elements, in row-major order and converted to `dtype`, from any device and layout.
 * Fails, leaving `buffer` untouched, unless `size` is exactly the bytes needed. */
TORCHC_API bool torchc_tensor_read(torchc_context ctx, torchc_tensor self, torchc_dtype dtype,
                                   void* buffer, size_t size);

/* From dlpack.h, version 1. */
struct DLManagedTensorVersioned;

/* Shares the tensor's memory. The caller must call the result's deleter. NULL on failure. */
TORCHC_API struct DLManagedTensorVersioned* torchc_tensor_to_dlpack(torchc_context ctx,
                                                                    torchc_tensor self);

/* Shares the memory of `managed`, or copies it if it is marked read-only. Its deleter runs exactly
 * once: when the memory is no longer used or, if this call fails, before it returns. */
TORCHC_API torchc_tensor torchc_tensor_from_dlpack(torchc_context ctx,
                                                   struct DLManagedTensorVersioned* managed);

TORCHC_END_DECLARATIONS

#endif
