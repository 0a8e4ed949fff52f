#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace torchc::optim {

// Several tensors that move as one through LibTorch's foreach operators, with the methods that
// optim/rules.h uses. While gradients are recorded, the in-place methods write to a copy.
class Tensors {
 public:
  Tensors() = default;
  explicit Tensors(std::vector<at::Tensor> list) : list_(std::move(list)) {}

  // Puts what the in-place methods wrote to copies into the original tensors.
  void write_back(at::TensorList originals) const;

  Tensors& copy_(const Tensors& other);
  Tensors& add_(double term);
  Tensors& add_(const at::Tensor& term);
  Tensors& add_(const Tensors& other, double scale);
  Tensors& add_(const Tensors& other, const at::Tensor& scale);
  Tensors& mul_(double factor);
  Tensors& mul_(const at::Tensor& factor);
  Tensors& mul_(const Tensors& other);
  Tensors& div_(double divisor);
  Tensors& div_(const at::Tensor& divisor);
  Tensors& div_(const Tensors& other);
  Tensors& addcmul_(const Tensors& first, const Tensors& second, double scale);
  Tensors& addcdiv_(const Tensors& first, const Tensors& second, double scale);
  Tensors& addcdiv_(const Tensors& first, const Tensors& second, const at::Tensor& scale);
  Tensors& lerp_(const Tensors& end, double weight);
  Tensors& maximum_(const Tensors& other);
  Tensors& clamp_(double least, double most);
  Tensors& sqrt_();

  [[nodiscard]] Tensors clone() const;
  [[nodiscard]] Tensors neg() const;
  [[nodiscard]] Tensors abs() const;
  [[nodiscard]] Tensors sqrt() const;
  [[nodiscard]] Tensors add(double term) const;
  [[nodiscard]] Tensors add(const Tensors& other, double scale) const;
  [[nodiscard]] Tensors by_sign(double negative, double zero, double positive) const;

 private:
  at::TensorList written();

  std::vector<at::Tensor> list_;
};

}  // namespace torchc::optim
