// Views that need no gradient, made without the dispatcher, which costs more than they do.
#pragma once

#include <ATen/core/DimVector.h>
#include <ATen/core/Tensor.h>

namespace torchc::tuning {

// Any number of selections and slices, as one view. Whatever is unusual or wrong makes it give up,
// and leave the result or the error to the operators.
class ViewBuilder {
 public:
  explicit ViewBuilder(const at::Tensor& base);

  ViewBuilder& select(int64_t dim, int64_t index);
  ViewBuilder& slice(int64_t dim, int64_t start, int64_t stop, int64_t step);

  // Undefined if it has given up.
  [[nodiscard]] at::Tensor build() const;

 private:
  [[nodiscard]] bool has(int64_t dim) const;

  const at::Tensor& base_;
  bool is_possible_;
  at::DimVector sizes_;
  at::DimVector strides_;
  int64_t offset_ = 0;
};

// The operator of this name.
at::Tensor select(const at::Tensor& self, int64_t dim, const c10::SymInt& index);

}  // namespace torchc::tuning
