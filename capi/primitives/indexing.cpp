#include "torchc/indexing.h"

#include <ATen/TensorIndexing.h>

#include "boundary.h"
#include "if_brief.h"
#include "tuning/view_builder.h"

using namespace torchc;
using namespace torchc::capi;
using at::indexing::TensorIndex;

namespace {

// As in Python, bounds beyond any size are clamped. LibTorch keeps the lowest integers for itself.
std::optional<c10::SymInt> bound(bool present, int64_t value) {
  if (!present) return std::nullopt;
  return std::max(value, c10::SymInt::min_representable_int());
}

TensorIndex item_in(const torchc_index_item& item) {
  switch (in<IndexKind>(item.kind, "items")) {
    case IndexKind::Integer: return item.start;
    case IndexKind::Slice:
      return at::indexing::Slice(bound(item.has_start, item.start), bound(item.has_stop, item.stop),
                                 bound(true, item.step));
    case IndexKind::Ellipsis: return at::indexing::Ellipsis;
    case IndexKind::NewAxis: return at::indexing::None;
    case IndexKind::Bool: return item.start != 0;
    case IndexKind::Tensor: break;
  }
  return in<at::Tensor>(item.tensor, "items");
}

c10::SmallVector<TensorIndex, 4> items_in(const torchc_index_item* items, int64_t length) {
  c10::SmallVector<TensorIndex, 4> indices;
  for (const torchc_index_item& item : span_in(items, length, "items"))
    indices.push_back(item_in(item));
  return indices;
}

// Undefined unless the items are integers and slices, and the view needs no operators.
at::Tensor plain_view(const at::Tensor& self, std::span<const torchc_index_item> items) {
  tuning::ViewBuilder view(self);
  int64_t dim = 0;
  for (const torchc_index_item& item : items) {
    if (item.kind == TORCHC_INDEX_INTEGER) {
      view.select(dim, item.start);
    } else if (item.kind == TORCHC_INDEX_SLICE) {
      view.slice(dim++, item.has_start ? item.start : 0, item.has_stop ? item.stop : INT64_MAX,
                 item.step);
    } else {
      return {};
    }
  }
  return view.build();
}

}  // namespace

torchc_tensor torchc_tensor_get_item(torchc_context ctx, torchc_tensor self,
                                     const torchc_index_item* items, int64_t items_len) {
  return guarded(if_strided(ctx, self), [&](Context& context) {
    const BorrowedTensor base(self, "self");
    at::Tensor item = plain_view(base.get(), span_in(items, items_len, "items"));
    if (!item.defined()) item = at::indexing::get_item(base.get(), items_in(items, items_len));
    return out<torchc_tensor>(context, std::move(item));
  });
}

bool torchc_tensor_set_item(torchc_context ctx, torchc_tensor self, const torchc_index_item* items,
                            int64_t items_len, torchc_tensor value) {
  return guarded(ctx, [&](Context&) {
    at::indexing::set_item(BorrowedTensor(self, "self").get(), items_in(items, items_len),
                           BorrowedTensor(value, "value").get());
  });
}

bool torchc_tensor_set_item_Scalar(torchc_context ctx, torchc_tensor self,
                                   const torchc_index_item* items, int64_t items_len,
                                   const torchc_scalar* value) {
  return guarded(ctx, [&](Context&) {
    auto target = in<at::Tensor>(self, "self");
    auto indices = items_in(items, items_len);
    // LibTorch refuses an empty list here, where Python takes `x[()] = 1`.
    if (indices.empty()) indices.emplace_back(at::indexing::Ellipsis);
    target.index_put_(indices, in<at::Scalar>(value, "value"));
  });
}
