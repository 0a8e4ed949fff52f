#include "io/numpy_pickles.h"

#include <ATen/ATen.h>

#include <bit>

#include "io/json.h"
#include "io/numpy_types.h"
#include "io/origins.h"
#include "runtime/names.h"

namespace torchc::io {
namespace {

using Kind = NumpyType::Kind;

constexpr uint64_t kCharacterBytes = sizeof(uint32_t);

std::string utf32_of(std::string_view utf8) {
  require_utf8(utf8);
  std::vector<uint32_t> points;
  for (const uint8_t byte : utf8) {
    const int ones = std::countl_one(byte);
    if (ones != 1) points.push_back(0);
    points.back() = points.back() << 6 | (byte & 0x7f >> ones);
  }
  return {reinterpret_cast<const char*>(points.data()), points.size() * kCharacterBytes};
}

std::string element_of(const Value& string, const NumpyType& type) {
  return type.kind == Kind::Text ? utf32_of(string.to_string()) : string.to_string();
}

void write_dtype(const NumpyType& type, PickleOutput& output) {
  // The flags are numpy's own for these kinds.
  const auto write = [&](std::string_view description, Value size, int alignment, int flags) {
    output.call("numpy.dtype", {description.substr(1), false, true});
    output.set_state(
        Value::tuple({3, description.substr(0, 1), {}, {}, {}, std::move(size), alignment, flags}));
  };
  switch (type.kind) {
    case Kind::Text:
      return write(fmt::format("<U{}", type.size / kCharacterBytes), type.size, 4, 8);
    case Kind::Bytes: return write(fmt::format("|S{}", type.size), type.size, 1, 0);
    case Kind::Object: return write("|O8", -1, -1, 63);
    case Kind::Number: break;
  }
  const std::optional<std::string> description = numpy_description(type.dtype);
  if (!description) fail(ErrorKind::Type, "numpy has no array of {}", name_of(type.dtype));
  write(*description, -1, -1, 0);
}

void write_array(const NumpyArray& array, const Value& elements, PickleOutput& output) {
  output.call_with("numpy._core.multiarray._reconstruct", [&] {
    output.global("numpy.ndarray");
    output.values({Value::tuple({0}), Value::bytes("b")});
  });
  output.tuple([&] {
    output.values({1, Value::tuple_of(array.shape)});
    write_dtype(array.type, output);
    output.values({array.fortran_order, elements});
  });
  output.put(Opcode::Build);
}

void write_numbers(const at::Tensor& tensor, PickleOutput& output) {
  require_dense(tensor, "an array", "numpy");
  std::vector<int64_t> reversed;
  for (int64_t axis = tensor.dim(); axis-- > 0;) reversed.push_back(axis);
  const at::Tensor transposed = tensor.detach().permute(reversed);
  const bool fortran_order = !tensor.is_contiguous() && transposed.is_contiguous();
  write_array({{.dtype = tensor.scalar_type()}, tensor.sizes().vec(), fortran_order},
              Value::bytes(std::string(bytes_of(packed(fortran_order ? transposed : tensor)))),
              output);
}

void flatten(const Value& rows, at::IntArrayRef shape, Value::Items& elements) {
  if (shape.empty()) return elements.push_back(rows);
  if (!rows.is_sequence() || std::cmp_not_equal(rows.items().size(), shape[0])) {
    fail(ErrorKind::Value, "the rows of a numpy.ndarray no longer have its shape");
  }
  for (const Value& row : rows.items()) flatten(row, shape.slice(1), elements);
}

// Widens `type` if some string has grown.
Value padded_strings(const Value::Items& strings, NumpyType& type) {
  std::vector<std::string> elements;
  for (const Value& string : strings) {
    type.size =
        std::max<uint64_t>(type.size, elements.emplace_back(element_of(string, type)).size());
  }
  std::string bytes;
  for (const std::string& element : elements) {
    bytes.append(element).append(type.size - element.size(), '\0');
  }
  return Value::bytes(std::move(bytes));
}

}  // namespace

void write_numpy_scalar(const Value& data, PickleOutput& output) {
  NumpyType type = NumpyType::parse(origin::detail(data, "dtype").to_string());
  if (type.kind == Kind::Object) fail(ErrorKind::Value, "numpy has no scalar of objects");
  const std::string bytes =
      type.kind == Kind::Number
          ? std::string(bytes_of(at::scalar_tensor(data.to_scalar(), type.dtype)))
          : element_of(data, type);
  type.size = bytes.size();
  output.call_with("numpy._core.multiarray.scalar", [&] {
    write_dtype(type, output);
    output.byte_string(bytes);
  });
}

void write_numpy_array(const Value& data, PickleOutput& output) {
  const Value dtype = origin::detail(data, "dtype");
  if (dtype.is_none()) return write_numbers(data.to_tensor(), output);
  NumpyArray array{NumpyType::parse(dtype.to_string()), origin::detail(data, "shape").to_ints()};
  if (array.type.kind == Kind::Number) fail(ErrorKind::Type, "an array of numbers is a tensor");
  // Rows may have been added or removed.
  if (!array.shape.empty()) array.shape[0] = std::ssize(data.items());
  Value::Items elements;
  flatten(data.with_origin(origin::detail(data, "item")), array.shape, elements);
  const Value contents = array.type.kind == Kind::Object ? Value::list(std::move(elements))
                                                         : padded_strings(elements, array.type);
  write_array(array, contents, output);
}

}  // namespace torchc::io
