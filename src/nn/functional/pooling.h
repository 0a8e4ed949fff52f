// Pooling over `dims` spatial dimensions. A value is a tensor, or with `return_indices` a pair.
#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

TensorPair max_pool_with_indices(size_t dims, const Tensor& input, IntArrayRef kernel_size,
                                 MaybeInts stride, IntArrayRef padding, IntArrayRef dilation,
                                 bool ceil_mode);
Value max_pool(size_t dims, const Tensor& input, IntArrayRef kernel_size, MaybeInts stride,
               IntArrayRef padding, IntArrayRef dilation, bool ceil_mode, bool return_indices);
Tensor max_unpool(size_t dims, const Tensor& input, const Tensor& indices, IntArrayRef kernel_size,
                  MaybeInts stride, IntArrayRef padding, MaybeInts output_size);
Tensor avg_pool(size_t dims, const Tensor& input, IntArrayRef kernel_size, MaybeInts stride,
                IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                std::optional<int64_t> divisor_override);
Tensor lp_pool(size_t dims, const Tensor& input, double norm_type, IntArrayRef kernel_size,
               MaybeInts stride, bool ceil_mode);

TensorPair fractional_max_pool_with_indices(size_t dims, const Tensor& input,
                                            IntArrayRef kernel_size, MaybeInts output_size,
                                            MaybeFloats output_ratio,
                                            const MaybeTensor& random_samples);
Value fractional_max_pool(size_t dims, const Tensor& input, IntArrayRef kernel_size,
                          MaybeInts output_size, MaybeFloats output_ratio, bool return_indices,
                          const MaybeTensor& random_samples);

// The output size of adaptive pooling, where None keeps the input's size.
struct OutputSize {
  OutputSize(const Ints& given) : sizes(given.begin(), given.end()) {}
  OutputSize(const c10::SmallVector<Value, 6>& given) : OutputSize(Value::tuple_of(given)) {}
  OutputSize(const Value& given);

  c10::SmallVector<std::optional<int64_t>, 3> sizes;
};

Tensor adaptive_avg_pool(size_t dims, const Tensor& input, const OutputSize& output_size);
TensorPair adaptive_max_pool_with_indices(size_t dims, const Tensor& input,
                                          const OutputSize& output_size);
Value adaptive_max_pool(size_t dims, const Tensor& input, const OutputSize& output_size,
                        bool return_indices);

}  // namespace torchc::functional
