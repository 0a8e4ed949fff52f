/* Quick forms of operators on tiny tensors. Each returns at once, so an interpreter can try it
 * without giving up its lock, and turn to the operator if it declines. */
#ifndef TORCHC_SHORTCUTS_H
#define TORCHC_SHORTCUTS_H

#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* torchc_item of a plain CPU tensor of float32 or float64, or else `otherwise`. It cannot fail. */
TORCHC_API double torchc_tensor_peek_float(torchc_tensor self, double otherwise);

/* The same for int64. */
TORCHC_API int64_t torchc_tensor_peek_int(torchc_tensor self, int64_t otherwise);

/* torchc_add_Tensor, if the tensors are on the CPU and the result has at most 256 elements.
 * Otherwise it gives the null handle, without an error. */
TORCHC_API torchc_tensor torchc_tiny_add(torchc_context ctx, torchc_tensor self,
                                         torchc_tensor other);

/* The same for torchc_sub_Tensor. */
TORCHC_API torchc_tensor torchc_tiny_sub(torchc_context ctx, torchc_tensor self,
                                         torchc_tensor other);

/* The same for torchc_mul_Tensor. */
TORCHC_API torchc_tensor torchc_tiny_mul(torchc_context ctx, torchc_tensor self,
                                         torchc_tensor other);

/* The same for torchc_div_Tensor. */
TORCHC_API torchc_tensor torchc_tiny_div(torchc_context ctx, torchc_tensor self,
                                         torchc_tensor other);

TORCHC_END_DECLARATIONS

#endif
