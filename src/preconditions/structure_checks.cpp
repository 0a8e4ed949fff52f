// These ask only for what keeps a kernel within its memory. LibTorch's full validation also wants
// each row's columns in order, which its own products do not give.
#include <ATen/ATen.h>
#include <ATen/NestedTensorImpl.h>
#include <ATen/SparseCsrTensorUtils.h>
#include <c10/util/safe_numerics.h>

#include <algorithm>

#include "preconditions/call.h"
#include "preconditions/structure.h"
#include "tensor/sparse_parts.h"

namespace torchc::preconditions {
namespace {

void require_part(std::string_view name, const at::Tensor& part, at::IntArrayRef shape,
                  at::ScalarType dtype) {
  require(is_readable(part) && part.scalar_type() == dtype,
          "{} must still be a plain CPU tensor of the dtype {}", name, c10::toString(dtype));
  require_shape(name, part, shape);
}

void require_sound_coo(const at::Tensor& coo) {
  const at::SparseTensorImpl& impl = tensor::coo_of(coo);
  const at::Tensor indices = impl.indices();
  require(indices.dim() == 2, "a sparse tensor's indices must have 2 dimensions");
  const int64_t count = indices.size(1);
  require_part("a sparse tensor's indices", indices, {impl.sparse_dim(), count}, at::kLong);
  at::DimVector values{count};
  values.append(coo.sizes().begin() + impl.sparse_dim(), coo.sizes().end());
  require_part("a sparse tensor's values", impl.values(), values, coo.scalar_type());
  for (int64_t dim = 0; dim < impl.sparse_dim() && count > 0; ++dim) {
    require_all_between("a sparse tensor's indices", indices[dim], 0, coo.size(dim) - 1);
  }
}

void require_sound_compressed(const at::Tensor& sparse) {
  const at::SparseCsrTensorImpl& impl = tensor::compressed_of(sparse);
  const at::Tensor& offsets = impl.compressed_indices();
  const at::Tensor& plain = impl.plain_indices();
  const at::Tensor& values = impl.values();
  const at::Layout layout = sparse.layout();
  const bool has_blocks = layout == at::kSparseBsr || layout == at::kSparseBsc;
  const int64_t batch = offsets.dim() - 1;
  require(batch >= 0 && batch + 2 <= sparse.dim() && plain.dim() == batch + 1 &&
              values.dim() == sparse.dim() + (has_blocks ? 1 : -1),
          "a sparse tensor's indices and values no longer have the dimensions for its shape");

  const at::IntArrayRef sizes = sparse.sizes();
  const at::IntArrayRef block = values.sizes().slice(batch + 1, has_blocks ? 2 : 0);
  std::array extents{sizes[batch], sizes[batch + 1]};  // of the compressed, then the plain indices
  for (size_t side = 0; side < block.size(); ++side) {
    require(block[side] > 0 && extents[side] % block[side] == 0,
            "a sparse tensor's blocks must divide its shape");
    extents[side] /= block[side];
  }
  if (layout == at::kSparseCsc || layout == at::kSparseBsc) std::swap(extents[0], extents[1]);

  const int64_t count = plain.size(-1);
  const at::ScalarType dtype = offsets.scalar_type() == at::kInt ? at::kInt : at::kLong;
  at::DimVector shape(sizes.slice(0, batch));
  shape.push_back(extents[0] + 1);
  require_part("a sparse tensor's compressed indices", offsets, shape, dtype);
  shape.back() = count;
  require_part("a sparse tensor's plain indices", plain, shape, dtype);
  shape.append(block.begin(), block.end());
  shape.append(sizes.begin() + batch + 2, sizes.end());
  require_part("a sparse tensor's values", values, shape, sparse.scalar_type());
  for (const at::Tensor* indices : {&offsets, &plain}) {
    require(indices->size(-1) < 2 || indices->stride(-1) == 1,
            "a sparse tensor's indices must be contiguous");
  }
  require_offsets("a sparse tensor's compressed indices", offsets, count);
  require_all_between("a sparse tensor's plain indices", plain, 0, extents[1] - 1);
}

// The count of elements from the buffer's start to this component's end; 0 if it is empty.
uint64_t reach_of(std::span<const int64_t> sizes, std::span<const int64_t> strides, int64_t start) {
  if (std::ranges::count(sizes, 0) > 0) return 0;
  auto reach = static_cast<uint64_t>(start) + 1;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    uint64_t step = 0;
    if (c10::mul_overflows(static_cast<uint64_t>(sizes[dim] - 1),
                           static_cast<uint64_t>(strides[dim]), &step) ||
        c10::add_overflows(reach, step, &reach)) {
      return std::numeric_limits<uint64_t>::max();
    }
  }
  return reach;
}

void require_sound_nested(const at::Tensor& nested) {
  const at::native::NestedTensorImpl& impl = *at::native::get_nested_tensor_impl(nested);
  const at::Tensor& sizes = impl.get_nested_sizes();
  if (sizes.dim() == 0 && nested.dim() == 1) return;  // it has no components
  const int64_t count = impl.size(0);
  const int64_t rank = nested.dim() - 1;
  const auto read = [](std::string_view name, const at::Tensor& part, at::IntArrayRef shape) {
    require_part(name, part, shape, at::kLong);
    require(part.is_contiguous(), "{} must be contiguous", name);
    require_all_between(name, part, 0, std::numeric_limits<int64_t>::max());
    return std::span(part.const_data_ptr<int64_t>(), static_cast<size_t>(part.numel()));
  };
  const auto extents = read("a nested tensor's sizes", sizes, {count, rank});
  const auto steps = read("a nested tensor's strides", impl.get_nested_strides(), {count, rank});
  const auto starts = read("a nested tensor's offsets", impl.get_storage_offsets(), {count});
  for (int64_t item = 0; item < count; ++item) {
    const auto own = extents.subspan(item * rank, rank);
    require(reach_of(own, steps.subspan(item * rank, rank), starts[item]) <= impl.get_buffer_size(),
            "component {} of a nested tensor reaches beyond its memory", item);
    for (int64_t dim = 0; dim < rank; ++dim) {
      // LibTorch remembers the sizes that all components had in common.
      require(impl.opt_size(dim + 1).value_or(own[dim]) == own[dim],
              "a nested tensor's sizes have been changed");
    }
  }
}

}  // namespace

void require_sound_structure(const at::Tensor& tensor) {
  if (!tensor.is_cpu()) return;
  const Unobserved unobserved;
  if (tensor.is_sparse()) require_sound_coo(tensor);
  if (tensor::is_compressed(tensor)) require_sound_compressed(tensor);
  if (tensor.is_nested()) require_sound_nested(tensor);
}

bool has_coalesced_indices(const at::Tensor& coo) {
  const at::Tensor held = tensor::coo_of(coo).indices();
  const auto indices = held.accessor<const int64_t, 2>();
  const int64_t dims = indices.size(0);
  for (int64_t item = 1; item < indices.size(1); ++item) {
    int64_t dim = 0;
    while (dim < dims && indices[dim][item - 1] == indices[dim][item]) ++dim;
    if (dim == dims || indices[dim][item - 1] > indices[dim][item]) return false;
  }
  return true;
}

}  // namespace torchc::preconditions
