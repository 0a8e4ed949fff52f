#include "tuning/views.h"

#include <ATen/Operators.h>

#include "tuning/view_builder.h"

namespace torchc::tuning {
namespace {

namespace ops = at::_ops;

template <class Operator, class... Arguments>
Tensor built_or(const ViewBuilder& view, const Arguments&... arguments) {
  return view.is_possible() ? view.build() : Operator::call(arguments...);
}

// One view for every `step` places of `dim`; `cut` narrows each to its part.
template <class Operator, class Cut, class... Rest>
std::vector<Tensor> pieces_or(int64_t dim, int64_t step, const Cut& cut, const Tensor& self,
                              const Rest&... rest) {
  const ViewBuilder whole(self);
  const int64_t size = whole.size(dim);
  if (step < 1 || step > size) return Operator::call(self, rest...);
  std::vector<Tensor> pieces;
  pieces.reserve(((size - 1) / step) + 1);
  for (int64_t start = 0; start < size; start += step) {
    ViewBuilder piece = whole;
    pieces.push_back(cut(piece, start).build(ViewBuilder::Siblings::Some));
  }
  return pieces;
}

template <class Operator, class... Arguments>
std::vector<Tensor> slices_or(int64_t dim, int64_t length, const Arguments&... arguments) {
  const auto cut = [&](ViewBuilder& piece, int64_t start) -> ViewBuilder& {
    return piece.slice(dim, start, start + length, 1);
  };
  return pieces_or<Operator>(dim, length, cut, arguments...);
}

}  // namespace

Tensor select(const Tensor& self, int64_t dim, const SymInt& index) {
  return built_or<ops::select_int>(ViewBuilder(self).select(dim, index.expect_int()), self, dim,
                                   index);
}

Tensor slice(const Tensor& self, int64_t dim, const std::optional<SymInt>& start,
             const std::optional<SymInt>& end, const SymInt& step) {
  ViewBuilder view(self);
  view.slice(dim, start ? start->expect_int() : 0, end ? end->expect_int() : INT64_MAX,
             step.expect_int());
  return built_or<ops::slice_Tensor>(view, self, dim, start, end, step);
}

Tensor narrow(const Tensor& self, int64_t dim, const SymInt& start, const SymInt& length) {
  return built_or<ops::narrow>(
      ViewBuilder(self).narrow(dim, start.expect_int(), length.expect_int()), self, dim, start,
      length);
}

Tensor unsqueeze(const Tensor& self, int64_t dim) {
  return built_or<ops::unsqueeze>(ViewBuilder(self).unsqueeze(dim), self, dim);
}

Tensor squeeze(const Tensor& self) {
  return built_or<ops::squeeze>(ViewBuilder(self).squeeze(), self);
}

Tensor squeeze(const Tensor& self, int64_t dim) {
  return built_or<ops::squeeze_dim>(ViewBuilder(self).squeeze(dim), self, dim);
}

Tensor expand(const Tensor& self, c10::SymIntArrayRef size, bool implicit) {
  return built_or<ops::expand>(ViewBuilder(self).expand(C10_AS_INTARRAYREF_SLOW(size)), self, size,
                               implicit);
}

Tensor flatten(const Tensor& self, int64_t start_dim, int64_t end_dim) {
  return built_or<ops::flatten_using_ints>(ViewBuilder(self).flatten(start_dim, end_dim), self,
                                           start_dim, end_dim);
}

Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1) {
  return built_or<ops::transpose_int>(ViewBuilder(self).transpose(dim0, dim1), self, dim0, dim1);
}

Tensor t(const Tensor& self) { return built_or<ops::t>(ViewBuilder(self).permute({1, 0}), self); }

Tensor view(const Tensor& self, c10::SymIntArrayRef size) {
  return built_or<ops::view>(ViewBuilder(self).reshape(C10_AS_INTARRAYREF_SLOW(size)), self, size);
}

Tensor reshape(const Tensor& self, c10::SymIntArrayRef shape) {
  return built_or<ops::reshape>(ViewBuilder(self).reshape(C10_AS_INTARRAYREF_SLOW(shape)), self,
                                shape);
}

Tensor permute(const Tensor& self, at::IntArrayRef dims) {
  return built_or<ops::permute>(ViewBuilder(self).permute(dims), self, dims);
}

std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim) {
  const int64_t size = ViewBuilder(self).size(dim);
  const int64_t length = chunks > 0 && chunks <= size ? ((size - 1) / chunks) + 1 : 0;
  return slices_or<ops::chunk>(dim, length, self, chunks, dim);
}

std::vector<Tensor> split(const Tensor& self, const SymInt& split_size, int64_t dim) {
  return slices_or<ops::split_Tensor>(dim, split_size.expect_int(), self, split_size, dim);
}

std::vector<Tensor> unbind(const Tensor& self, int64_t dim) {
  const auto cut = [dim](ViewBuilder& piece, int64_t index) -> ViewBuilder& {
    return piece.select(dim, index);
  };
  return pieces_or<ops::unbind_int>(dim, 1, cut, self, dim);
}

}  // namespace torchc::tuning
