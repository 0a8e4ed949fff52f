#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/TensorIterator.h>

namespace torchc {

// Calls `work` with ranges of a dense tensor's elements, on LibTorch's threads. at::parallel_for is
// inline, and so uses threads only in code that is built with OpenMP; an iterator always does.
inline void share_among_threads(const at::Tensor& tensor, int64_t grain,
                                c10::function_ref<void(int64_t, int64_t)> work) {
  if (tensor.numel() < 2 * grain) return work(0, tensor.numel());
  const auto* start = static_cast<const char*>(tensor.const_data_ptr());
  const auto loop = [&](char** data, const int64_t* /*strides*/, int64_t count) {
    const int64_t begin = (data[0] - start) / tensor.element_size();
    work(begin, begin + count);
  };
  at::TensorIteratorConfig().add_const_input(tensor).build().for_each(loop, grain);
}

// The same, with ranges of the numbers up to `count`.
inline void share_among_threads(int64_t count, int64_t grain,
                                c10::function_ref<void(int64_t, int64_t)> work) {
  share_among_threads(at::Tensor(at::detail::empty_cpu({count}, at::kByte)), grain, work);
}

}  // namespace torchc
