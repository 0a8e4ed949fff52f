#include "optim/tensors.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

namespace torchc::optim {

at::TensorList Tensors::written() {
  if (at::GradMode::is_enabled()) *this = clone();
  return list_;
}

void Tensors::write_back(at::TensorList originals) const {
  for (size_t index = 0; index < originals.size(); ++index) {
    if (!list_[index].is_same(originals[index])) originals[index].copy_(list_[index]);
  }
}

Tensors& Tensors::copy_(const Tensors& other) {
  if (at::GradMode::is_enabled()) {
    // As in Python, no gradient flows through the first momentum.
    const at::NoGradGuard no_grad;
    return *this = other.clone();
  }
  at::_foreach_copy_(list_, other.list_);
  return *this;
}

Tensors& Tensors::add_(double term) {
  at::_foreach_add_(written(), term);
  return *this;
}

Tensors& Tensors::add_(const at::Tensor& term) {
  at::_foreach_add_(written(), term);
  return *this;
}

Tensors& Tensors::add_(const Tensors& other, double scale) {
  at::_foreach_add_(written(), other.list_, scale);
  return *this;
}

Tensors& Tensors::mul_(double factor) {
  at::_foreach_mul_(written(), factor);
  return *this;
}

Tensors& Tensors::mul_(const at::Tensor& factor) {
  at::_foreach_mul_(written(), factor);
  return *this;
}

Tensors& Tensors::mul_(const Tensors& other) {
  at::_foreach_mul_(written(), other.list_);
  return *this;
}

Tensors& Tensors::div_(double divisor) {
  at::_foreach_div_(written(), divisor);
  return *this;
}

Tensors& Tensors::div_(const at::Tensor& divisor) {
  at::_foreach_div_(written(), divisor);
  return *this;
}

Tensors& Tensors::div_(const Tensors& other) {
  at::_foreach_div_(written(), other.list_);
  return *this;
}

Tensors& Tensors::addcmul_(const Tensors& first, const Tensors& second, double scale) {
  at::_foreach_addcmul_(written(), first.list_, second.list_, scale);
  return *this;
}

Tensors& Tensors::addcdiv_(const Tensors& first, const Tensors& second, double scale) {
  at::_foreach_addcdiv_(written(), first.list_, second.list_, scale);
  return *this;
}

Tensors& Tensors::lerp_(const Tensors& end, double weight) {
  at::_foreach_lerp_(written(), end.list_, weight);
  return *this;
}

Tensors& Tensors::maximum_(const Tensors& other) {
  at::_foreach_maximum_(written(), other.list_);
  return *this;
}

Tensors& Tensors::sqrt_() {
  at::_foreach_sqrt_(written());
  return *this;
}

Tensors& Tensors::add_(const Tensors& other, const at::Tensor& scale) {
  return add_(Tensors(at::_foreach_mul(other.list_, scale)), 1);
}

Tensors& Tensors::addcdiv_(const Tensors& first, const Tensors& second, const at::Tensor& scale) {
  return add_(Tensors(at::_foreach_div(first.list_, second.list_)).mul_(scale), 1);
}

Tensors& Tensors::clamp_(double least, double most) {
  at::_foreach_clamp_min_(written(), least);
  at::_foreach_clamp_max_(written(), most);
  return *this;
}

Tensors Tensors::clone() const {
  // The product is one operator for all, but autograd would keep its input.
  if (!at::GradMode::is_enabled()) return Tensors(at::_foreach_mul(list_, 1));
  Tensors copies;
  for (const at::Tensor& tensor : list_) copies.list_.push_back(tensor.clone());
  return copies;
}

Tensors Tensors::neg() const { return Tensors(at::_foreach_neg(list_)); }

Tensors Tensors::abs() const { return Tensors(at::_foreach_abs(list_)); }

Tensors Tensors::sqrt() const { return Tensors(at::_foreach_sqrt(list_)); }

Tensors Tensors::add(double term) const { return Tensors(at::_foreach_add(list_, term)); }

Tensors Tensors::add(const Tensors& other, double scale) const {
  return Tensors(at::_foreach_add(list_, other.list_, scale));
}

Tensors Tensors::by_sign(double negative, double zero, double positive) const {
  Tensors chosen;
  for (const at::Tensor& tensor : list_) {
    at::Tensor& made = chosen.list_.emplace_back(at::full_like(tensor, zero));
    if (negative != zero) made.masked_fill_(tensor < 0, negative);
    if (positive != zero) made.masked_fill_(tensor > 0, positive);
  }
  return chosen;
}

}  // namespace torchc::optim
