#pragma once

#include <unordered_map>

#include "runtime/geometry.h"
#include "runtime/recording.h"

namespace torchc::capture {

// A tensor that the step uses but did not make: a parameter, a buffer, a constant.
struct External {
  explicit External(const at::Tensor& used);

  // Whether the recorded calls still fit it.
  [[nodiscard]] bool is_unchanged() const;

  at::Tensor tensor;
  Geometry geometry;
  const void* data;  // which a CUDA graph holds
  bool requires_grad;
  size_t hooks;
  // Made from a number, by LibTorch or the host, and so another tensor in each run.
  bool is_number;
  bool is_operand = false;  // of a recorded call
  bool written = false;
};

// What one run of a step took from outside it, as that was when the run first saw it.
class Dependencies {
 public:
  External& add(const at::Tensor& tensor);
  void add(std::string subject, recording::Condition holds);

  [[nodiscard]] bool contains(const at::Tensor& tensor) const {
    return places_.contains(tensor.unsafeGetTensorImpl());
  }
  [[nodiscard]] std::vector<External>& tensors() { return tensors_; }
  [[nodiscard]] const std::vector<External>& tensors() const { return tensors_; }

  // The first that is no longer as it was, in words; or else empty.
  [[nodiscard]] std::string_view first_change() const;
  // Whether this run took a tensor that an earlier one did not.
  [[nodiscard]] bool has_tensor_beyond(const Dependencies& earlier) const;

 private:
  std::vector<External> tensors_;
  std::unordered_map<const c10::TensorImpl*, size_t> places_;
  std::vector<std::pair<std::string, recording::Condition>> conditions_;
};

}  // namespace torchc::capture
