#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::graph {

// Tells whether a strided tensor has changed. Writes through a pointer, as some optimizer
// kernels make, leave its version as it was, so on the CPU some of its bytes are compared too.
class Stamp {
 public:
  explicit Stamp(const at::Tensor& tensor);

  [[nodiscard]] bool matches(const at::Tensor& tensor) const;

 private:
  at::Tensor alias_;
  int64_t version_;
  std::string samples_;
};

}  // namespace torchc::graph
