#include "tensor/properties.h"

#include <ATen/ATen.h>

#include "runtime/recording.h"

namespace torchc::tensor {
namespace {

// The shape that the first item at each depth implies.
std::vector<int64_t> implied_shape(const Value& data) {
  std::vector<int64_t> shape;
  const Value* first = &data;
  for (; first->is_sequence(); first = &first->items().front()) {
    shape.push_back(static_cast<int64_t>(first->items().size()));
    if (first->items().empty()) break;
  }
  return shape;
}

void flatten(const Value& data, at::IntArrayRef shape, size_t dim,
             std::vector<at::Scalar>& numbers) {
  const bool deeper = dim < shape.size();
  if (deeper != data.is_sequence() ||
      (deeper && std::cmp_not_equal(data.items().size(), shape[dim]))) {
    fail(ErrorKind::Value, "Inconsistent dimensions: expected {} at dimension {}, but got {}",
         deeper ? fmt::format("{} items", shape[dim]) : "a number", dim,
         data.is_sequence() ? fmt::format("{} items", data.items().size())
                            : std::string(data.type_name()));
  }
  if (!deeper) {
    numbers.push_back(data.is_tensor() ? data.to_tensor().item() : data.to_scalar());
    return;
  }
  for (const Value& item : data.items()) flatten(item, shape, dim + 1, numbers);
}

// As Python infers it: each number stands for its kind's default, and a tensor for its own dtype.
std::optional<at::ScalarType> inferred_dtype(const Value& data) {
  if (data.is_tensor()) return data.to_tensor().scalar_type();
  if (data.kind() == Value::Kind::Float) return at::get_default_dtype_as_scalartype();
  if (data.kind() == Value::Kind::Complex)
    return c10::typeMetaToScalarType(at::get_default_complex_dtype());
  if (data.is_number()) return data.kind() == Value::Kind::Bool ? at::kBool : at::kLong;
  std::optional<at::ScalarType> dtype;
  for (const Value& item : data.items()) {
    if (const auto next = inferred_dtype(item))
      dtype = dtype ? c10::promoteTypes(*dtype, *next) : *next;
  }
  return dtype;
}

template <class Element>
at::Tensor filled(const std::vector<at::Scalar>& numbers) {
  at::Tensor tensor =
      at::empty(static_cast<int64_t>(numbers.size()), c10::CppTypeToScalarType<Element>::value);
  std::ranges::transform(numbers, static_cast<Element*>(tensor.data_ptr()),
                         [](const at::Scalar& number) { return number.to<Element>(); });
  return tensor;
}

// The narrow integers are converted one by one, so that a number out of range is an error.
at::Tensor filled(const std::vector<at::Scalar>& numbers, at::ScalarType dtype) {
  switch (dtype) {
    case at::kBool: return filled<bool>(numbers);
    case at::kByte: return filled<uint8_t>(numbers);
    case at::kChar: return filled<int8_t>(numbers);
    case at::kShort: return filled<int16_t>(numbers);
    case at::kUInt16: return filled<uint16_t>(numbers);
    case at::kInt: return filled<int32_t>(numbers);
    case at::kUInt32: return filled<uint32_t>(numbers);
    case at::kLong: return filled<int64_t>(numbers);
    case at::kUInt64: return filled<uint64_t>(numbers);
    default:
      return c10::isComplexType(dtype) ? filled<c10::complex<double>>(numbers)
                                       : filled<double>(numbers);
  }
}

template <class Element>
Value nested(const Element*& next, at::IntArrayRef shape) {
  if (shape.empty()) return at::Scalar(*next++);
  Value::Items items;
  items.reserve(shape.front());
  for (int64_t index = 0; index < shape.front(); ++index)
    items.push_back(nested(next, shape.slice(1)));
  return Value::list(std::move(items));
}

template <class Element>
Value nested(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.to(at::kCPU, c10::CppTypeToScalarType<Element>::value)
                               .resolve_conj()
                               .resolve_neg()
                               .contiguous();
  const auto* next = static_cast<const Element*>(plain.const_data_ptr());
  return nested(next, plain.sizes());
}

}  // namespace

at::Tensor from_value(const Value& data, const std::optional<Options>& options) {
  recording::forbid("making a tensor from host data");
  const Options chosen = options.value_or(Options());
  const std::vector<int64_t> shape = implied_shape(data);
  std::vector<at::Scalar> numbers;
  flatten(data, shape, 0, numbers);
  const at::ScalarType dtype =
      chosen.dtype ? *chosen.dtype
                   : inferred_dtype(data).value_or(at::get_default_dtype_as_scalartype());
  at::Tensor tensor =
      filled(numbers, dtype).resize_(shape).to(chosen.device.value_or(at::kCPU), dtype);
  return chosen.finish(chosen.pin_memory.value_or(false) ? tensor.pin_memory() : tensor);
}

Value to_value(const at::Tensor& self) {
  recording::forbid("reading a tensor on the host");
  if (self.dim() > Value::kMaxDepth)
    fail(ErrorKind::Value, "the tensor has too many dimensions for a value");
  const at::Tensor dense = self.is_quantized() ? self.dequantize() : self.detach().to_dense();
  if (dense.is_complex()) return nested<c10::complex<double>>(dense);
  if (dense.is_floating_point()) return nested<double>(dense);
  if (dense.scalar_type() == at::kUInt64) return nested<uint64_t>(dense);
  return dense.scalar_type() == at::kBool ? nested<bool>(dense) : nested<int64_t>(dense);
}

}  // namespace torchc::tensor
