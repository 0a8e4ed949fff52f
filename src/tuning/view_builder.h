// Views that need no gradient, made without the dispatcher, which costs more than they do.
#pragma once

#include <ATen/core/DimVector.h>
#include <ATen/core/Tensor.h>

namespace torchc::tuning {

// Any number of steps, as one view. Whatever is unusual or wrong makes it give up,
// and leave the result or the error to the operators.
class ViewBuilder {
 public:
  // Autograd forbids writing to one of several views that an operator has returned together.
  enum class Siblings : uint8_t { None, Some };

  explicit ViewBuilder(const at::Tensor& base);

  ViewBuilder& select(int64_t dim, int64_t index);
  ViewBuilder& slice(int64_t dim, int64_t start, int64_t stop, int64_t step);
  ViewBuilder& narrow(int64_t dim, int64_t start, int64_t length);
  ViewBuilder& unsqueeze(int64_t dim);
  ViewBuilder& squeeze(int64_t dim);
  ViewBuilder& squeeze();
  ViewBuilder& expand(at::IntArrayRef shape);
  ViewBuilder& flatten(int64_t first, int64_t last);
  ViewBuilder& transpose(int64_t first, int64_t second);
  ViewBuilder& permute(at::IntArrayRef dims);
  ViewBuilder& reshape(at::IntArrayRef shape);

  [[nodiscard]] bool is_possible() const { return is_possible_; }
  // 0 if it has given up, or has no such dimension.
  [[nodiscard]] int64_t size(int64_t dim) const { return find(dim) ? sizes_[dim] : 0; }
  // Undefined if it has given up.
  [[nodiscard]] at::Tensor build(Siblings siblings = Siblings::None) const;

 private:
  // Whether there is such a dimension. One that counts from the end is turned round.
  [[nodiscard]] bool find(int64_t& dim) const;

  const at::Tensor& base_;
  bool is_possible_;
  at::DimVector sizes_;
  at::DimVector strides_;
  int64_t offset_ = 0;
};

}  // namespace torchc::tuning
