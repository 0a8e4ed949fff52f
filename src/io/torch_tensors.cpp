#include "io/torch_tensors.h"

#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>

#include <algorithm>
#include <array>

#include "io/storages.h"
#include "runtime/names.h"

namespace torchc::io {
namespace {

struct StorageClass {
  std::string_view name;
  at::ScalarType dtype;
};

constexpr auto kStorageClasses = std::to_array<StorageClass>({
    {"BoolStorage", at::kBool},
    {"ByteStorage", at::kByte},
    {"CharStorage", at::kChar},
    {"ShortStorage", at::kShort},
    {"IntStorage", at::kInt},
    {"LongStorage", at::kLong},
    {"HalfStorage", at::kHalf},
    {"BFloat16Storage", at::kBFloat16},
    {"FloatStorage", at::kFloat},
    {"DoubleStorage", at::kDouble},
    {"ComplexFloatStorage", at::kComplexFloat},
    {"ComplexDoubleStorage", at::kComplexDouble},
    {"QInt8Storage", at::kQInt8},
    {"QUInt8Storage", at::kQUInt8},
    {"QInt32Storage", at::kQInt32},
    {"QUInt4x2Storage", at::kQUInt4x2},
    {"QUInt2x4Storage", at::kQUInt2x4},
});

void require_items(const Value::Items& items, size_t count, std::string_view what) {
  if (items.size() < count) fail(ErrorKind::Value, "it is corrupt: {} lacks a part", what);
}

at::Tensor empty_quantized(const TypedStorage& typed, at::IntArrayRef shape,
                           const Value::Items& quantizer) {
  const auto options = at::dtype(typed.dtype).device(typed.storage.device());
  require_items(quantizer, 3, "a quantized tensor");
  if (quantizer[0] == "per_tensor_affine") {
    return at::_empty_affine_quantized({0}, options, quantizer[1].to_float(),
                                       quantizer[2].to_int());
  }
  require_items(quantizer, 4, "a quantized tensor");
  const int64_t axis = quantizer[3].to_int();
  for (const Value& each : {quantizer[1], quantizer[2]}) {
    const at::Tensor& tensor = each.to_tensor();
    if (axis < 0 || std::cmp_greater_equal(axis, shape.size()) || tensor.layout() != at::kStrided ||
        tensor.dim() != 1 || tensor.numel() != shape[axis] || !tensor.is_contiguous()) {
      fail(ErrorKind::Value, "it is corrupt: a quantized tensor needs a scale for each channel");
    }
  }
  return at::_empty_per_channel_affine_quantized({0}, quantizer[1].to_tensor(),
                                                 quantizer[2].to_tensor(), axis, options);
}

const at::Tensor& sparse_part(const Value& part) {
  const at::Tensor& tensor = part.to_tensor();
  if (tensor.layout() != at::kStrided || tensor.is_quantized()) {
    fail(ErrorKind::Value, "it is corrupt: a sparse tensor's parts must be dense");
  }
  return tensor;
}

}  // namespace

std::optional<std::string> storage_class(at::ScalarType dtype) {
  const auto* found = std::ranges::find(kStorageClasses, dtype, &StorageClass::dtype);
  if (found == kStorageClasses.end()) return std::nullopt;
  return fmt::format("torch.{}", found->name);
}

at::ScalarType dtype_of_storage_class(std::string_view name) {
  if (name == kUntypedStorage) return at::kByte;
  // Old releases wrote torch.cuda.FloatStorage.
  const auto* found =
      std::ranges::find(kStorageClasses, name.substr(name.rfind('.') + 1), &StorageClass::name);
  if (found == kStorageClasses.end()) fail(ErrorKind::Value, "'{}' is not a storage class", name);
  return found->dtype;
}

at::Tensor dense_tensor(const TypedStorage& typed, std::span<const Value, 3> geometry) {
  int64_t offset = 0;
  if (__builtin_add_overflow(typed.offset, geometry[0].to_int(), &offset)) offset = -1;
  return view_of(typed.storage, typed.dtype, geometry[1].to_ints(), geometry[2].to_ints(), offset);
}

at::Tensor quantized_tensor(const TypedStorage& typed, std::span<const Value, 3> geometry,
                            const Value::Items& quantizer) {
  if (typed.dtype != at::kQInt8 && typed.dtype != at::kQUInt8 && typed.dtype != at::kQInt32) {
    fail(ErrorKind::Value, "a quantized tensor of {} cannot be loaded; save tensor.dequantize()",
         name_of(typed.dtype));
  }
  const at::Tensor integers =
      dense_tensor({typed.storage, c10::toUnderlying(typed.dtype)}, geometry);
  // The meta device has no quantizers, so there the tensor has only its dtype and shape.
  if (integers.is_meta()) {
    return at::detail::empty_strided_meta(integers.sizes(), integers.strides(), typed.dtype);
  }
  return empty_quantized(typed, integers.sizes(), quantizer)
      .set_(typed.storage, integers.storage_offset(), integers.sizes(), integers.strides());
}

// Indices out of range would crash later operators. They are checked on the CPU, because a failed
// check on a GPU leaves that GPU unusable.
at::Tensor sparse_tensor(at::Layout layout, const Value::Items& parts) {
  const size_t index_count = layout == at::kSparse ? 1 : 2;
  require_items(parts, index_count + 2, "a sparse tensor");
  const at::Tensor& first = sparse_part(parts[0]);
  const at::Tensor& values = sparse_part(parts[index_count]);
  const std::vector<int64_t> shape = parts[index_count + 1].to_ints();
  const auto options = values.options().layout(layout);
  if (layout == at::kSparse) {
    const bool is_coalesced = parts.size() > 3 && parts[3] == true;
    if (!values.is_meta()) {
      at::_validate_sparse_coo_tensor_args(first.cpu(), values.cpu(), shape, is_coalesced);
    }
    return at::_sparse_coo_tensor_unsafe(first, values, shape, options, is_coalesced);
  }
  const at::Tensor& second = sparse_part(parts[1]);
  if (values.is_meta()) {
    // There, a compressed tensor may have no entries.
    return at::_sparse_compressed_tensor_unsafe(
        first, second.narrow(-1, 0, 0), values.narrow(second.dim() - 1, 0, 0), shape, options);
  }
  at::_validate_sparse_compressed_tensor_args(first.cpu(), second.cpu(), values.cpu(), shape,
                                              layout);
  return at::_sparse_compressed_tensor_unsafe(first, second, values, shape, options);
}

}  // namespace torchc::io
