#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/SmallVector.h>

namespace torchc::tensor {

// The `out` arguments of one call. Many kernels take them to be dense, and to be tensors of their
// own, and leave their memory if they are not.
class Outs {
 public:
  // Fails for a tensor that was added before, or whose elements overlap so much that its memory
  // could not hold them side by side. The tensor must outlive the call.
  void add(const at::Tensor& out, std::string_view name);

  // The input; or an alias if it is also an out, so that resizing the out leaves its shape alone.
  [[nodiscard]] at::Tensor apart(const at::Tensor& input) const;

  [[nodiscard]] std::optional<at::Tensor> apart(std::optional<at::Tensor> input) const {
    return input ? std::optional(apart(*input)) : input;
  }

  template <unsigned Size>
  [[nodiscard]] auto apart(c10::SmallVector<at::Tensor, Size> inputs) const {
    for (at::Tensor& input : inputs) input = apart(input);
    return inputs;
  }

 private:
  [[nodiscard]] bool has(const at::Tensor& tensor) const;

  c10::SmallVector<const c10::TensorImpl*, 4> outs_;
};

}  // namespace torchc::tensor
