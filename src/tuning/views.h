// The operators of these names. Each tries a ViewBuilder first.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

namespace torchc::tuning {

using at::Tensor;
using c10::SymInt;

Tensor select(const Tensor& self, int64_t dim, const SymInt& index);
Tensor slice(const Tensor& self, int64_t dim, const std::optional<SymInt>& start,
             const std::optional<SymInt>& end, const SymInt& step);
Tensor narrow(const Tensor& self, int64_t dim, const SymInt& start, const SymInt& length);
Tensor unsqueeze(const Tensor& self, int64_t dim);
Tensor squeeze(const Tensor& self);
Tensor squeeze(const Tensor& self, int64_t dim);
Tensor expand(const Tensor& self, c10::SymIntArrayRef size, bool implicit);
Tensor flatten(const Tensor& self, int64_t start_dim, int64_t end_dim);
Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1);
Tensor t(const Tensor& self);
Tensor view(const Tensor& self, c10::SymIntArrayRef size);
Tensor reshape(const Tensor& self, c10::SymIntArrayRef shape);
Tensor permute(const Tensor& self, at::IntArrayRef dims);

std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim);
std::vector<Tensor> split(const Tensor& self, const SymInt& split_size, int64_t dim);
std::vector<Tensor> unbind(const Tensor& self, int64_t dim);

}  // namespace torchc::tuning
