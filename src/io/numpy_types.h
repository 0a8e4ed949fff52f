// numpy's dtypes and arrays, as both .npy files and pickles describe them.
#pragma once

#include "io/limits.h"
#include "io/storages.h"
#include "runtime/value.h"

namespace torchc::io {

struct NumpyType {
  enum class Kind : uint8_t { Number, Text, Bytes, Object };

  // From a description such as "<f4" or "|S10".
  static NumpyType parse(std::string_view description);

  Kind kind = Kind::Number;
  at::ScalarType dtype = at::kByte;  // of a number
  uint64_t size = 0;                 // of an element, in bytes
  bool big_endian = false;
};

// "<f4" for float32, if numpy has the dtype.
std::optional<std::string> numpy_description(at::ScalarType dtype);

struct NumpyArray {
  NumpyType type;
  std::vector<int64_t> shape;
  bool fortran_order = false;

  // Fails unless `size` bytes hold the elements.
  void require_data(uint64_t size) const;

  // An array of numbers becomes a tensor.
  [[nodiscard]] Block block(const Extent& extent, uint64_t header_size) const;
  [[nodiscard]] at::Tensor tensor(const at::Storage& storage) const;

  // Any other becomes nested lists, or its only element if it has no dimensions.
  [[nodiscard]] Value strings(std::string_view data, Budget& budget) const;
  [[nodiscard]] Value nest(const Value::Items& row_major, Budget& budget) const;
};

}  // namespace torchc::io
