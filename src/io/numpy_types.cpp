#include "io/numpy_types.h"

#include <c10/util/strides.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace torchc::io {
namespace {

struct Code {
  std::string_view text;
  at::ScalarType dtype;
};

constexpr auto kCodes = std::to_array<Code>({
    {"b1", at::kBool},
    {"u1", at::kByte},
    {"u2", at::kUInt16},
    {"u4", at::kUInt32},
    {"u8", at::kUInt64},
    {"i1", at::kChar},
    {"i2", at::kShort},
    {"i4", at::kInt},
    {"i8", at::kLong},
    {"f2", at::kHalf},
    {"f4", at::kFloat},
    {"f8", at::kDouble},
    {"c8", at::kComplexFloat},
    {"c16", at::kComplexDouble},
});

std::vector<int64_t> strides_of(const NumpyArray& array) {
  std::vector<int64_t> shape = array.shape;
  if (array.fortran_order) std::ranges::reverse(shape);
  const auto row_major = c10::contiguous_strides(shape);
  std::vector<int64_t> strides(row_major.begin(), row_major.end());
  if (array.fortran_order) std::ranges::reverse(strides);
  return strides;
}

void append_utf8(std::string& text, uint32_t point) {
  if (point > 0x10ffff) fail(ErrorKind::Value, "an array of strings is corrupt");
  const int trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  constexpr std::array<uint32_t, 4> kLeading = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeading.at(trailing) | point >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3f));
}

Value string_from(std::string_view element, const NumpyType& type) {
  const auto unpadded = [](std::string_view text) {
    return std::string(text.substr(0, text.find_last_not_of('\0') + 1));
  };
  if (type.kind == NumpyType::Kind::Bytes) return Value::bytes(unpadded(element));
  std::string text;
  for (size_t at = 0; at < element.size(); at += sizeof(uint32_t)) {
    uint32_t point = 0;
    std::memcpy(&point, element.data() + at, sizeof point);
    append_utf8(text, type.big_endian ? __builtin_bswap32(point) : point);
  }
  return unpadded(text);
}

Value nested(at::IntArrayRef shape, at::IntArrayRef strides, int64_t position,
             c10::function_ref<Value(int64_t)> element) {
  if (shape.empty()) return element(position);
  Value::Items rows;
  for (int64_t row = 0; row < shape[0]; ++row) {
    rows.push_back(nested(shape.slice(1), strides.slice(1), position + row * strides[0], element));
  }
  return Value::list(std::move(rows));
}

void spend_on_lists(at::IntArrayRef shape, Budget& budget) {
  uint64_t count = 1;
  for (const int64_t size : shape) budget.spend(count *= size);
}

}  // namespace

NumpyType NumpyType::parse(std::string_view description) {
  NumpyType type{.big_endian = description.starts_with('>')};
  std::string_view code = description;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (const auto* found = std::ranges::find(kCodes, code, &Code::text); found != kCodes.end()) {
    type.dtype = found->dtype;
    type.size = c10::elementSize(type.dtype);
    return type;
  }
  if (code.starts_with('O')) return {.kind = Kind::Object};
  uint32_t length = 0;
  const char* end = code.data() + code.size();
  if (code.find_first_of("US") != 0 ||
      std::from_chars(code.data() + 1, end, length) != std::from_chars_result{end, std::errc()}) {
    fail(ErrorKind::Value,
         "numpy's dtype '{:.40}' has no tensor type; in Python, convert it with array.astype(...)",
         description);
  }
  type.kind = code[0] == 'U' ? Kind::Text : Kind::Bytes;
  type.size = length * (type.kind == Kind::Text ? sizeof(uint32_t) : 1);
  return type;
}

std::optional<std::string> numpy_description(at::ScalarType dtype) {
  const auto* found = std::ranges::find(kCodes, dtype, &Code::dtype);
  if (found == kCodes.end()) return std::nullopt;
  return fmt::format("{}{}", c10::elementSize(dtype) == 1 ? '|' : '<', found->text);
}

void NumpyArray::require_data(uint64_t size) const {
  const uint64_t count = byte_count(at::kByte, shape);
  if (type.size > 0 && count > size / type.size) {
    fail(ErrorKind::Value, "it is truncated or corrupt: an array of {} elements has {} bytes",
         count, size);
  }
}

Block NumpyArray::block(const Extent& extent, uint64_t header_size) const {
  require_data(extent.size - header_size);
  return {extent, type.dtype, type.big_endian, header_size};
}

at::Tensor NumpyArray::tensor(const at::Storage& storage) const {
  return view_of(storage, type.dtype, shape, strides_of(*this));
}

Value NumpyArray::strings(std::string_view data, Budget& budget) const {
  require_data(data.size());
  spend_on_lists(shape, budget);
  return nested(shape, strides_of(*this), 0, [&](int64_t position) {
    return string_from(data.substr(position * type.size, type.size), type);
  });
}

Value NumpyArray::nest(const Value::Items& row_major, Budget& budget) const {
  if (byte_count(at::kByte, shape) != row_major.size()) {
    fail(ErrorKind::Value, "it is corrupt: an array of objects does not fit its shape");
  }
  spend_on_lists(shape, budget);
  return nested(shape, c10::contiguous_strides(shape), 0,
                [&](int64_t position) { return row_major[position]; });
}

}  // namespace torchc::io
