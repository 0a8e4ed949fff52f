// What the kernels that work block by block share.
#pragma once

#include <ATen/Parallel.h>
#include <c10/core/CPUAllocator.h>

#include "runtime/parallel.h"
#include "tuning/processor.h"

namespace torchc::tuning {

// The floats in the widest vector, and in a cache line.
inline constexpr int64_t kLanes = 16;

struct Range {
  [[nodiscard]] int64_t end() const { return first + count; }

  int64_t first;
  int64_t count;
};

inline int64_t round_up(int64_t count, int64_t step) { return at::divup(count, step) * step; }

template <class Visit>
void for_each_block(int64_t begin, int64_t end, int64_t size, const Visit& visit) {
  for (; begin < end; begin += size) visit(Range{begin, std::min(size, end - begin)});
}

// Gives each thread a part of the numbers up to `count`, made of whole blocks.
inline void share_blocks(int64_t count, int64_t size,
                         c10::function_ref<void(int64_t, int64_t)> work) {
  share_among_threads(at::divup(count, size), 1, [&](int64_t begin, int64_t end) {
    work(begin * size, std::min(end * size, count));
  });
}

// A matrix with memory of its own, not cleared. Its data is null if it has no elements.
class Scratch : public Matrix {
 public:
  Scratch(int64_t rows, int64_t columns)
      : Matrix{nullptr, columns},
        memory_(c10::GetCPUAllocator()->allocate(rows * columns * sizeof(float))) {
    data = static_cast<float*>(memory_.get());
  }

 private:
  c10::DataPtr memory_;
};

inline bool is_strided_on_cpu(const at::Tensor& tensor, at::ScalarType dtype = at::kFloat) {
  return tensor.defined() && tensor.is_cpu() && tensor.layout() == at::kStrided &&
         tensor.scalar_type() == dtype;
}

// Null for an undefined tensor.
inline float* floats_of(const at::Tensor& tensor) {
  return tensor.defined() ? const_cast<float*>(tensor.const_data_ptr<float>()) : nullptr;
}

}  // namespace torchc::tuning
