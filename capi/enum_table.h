#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>

#include "runtime/error.h"

namespace torchc::capi {

template <class Enum>
struct EnumRow {
  int32_t number;
  const char* name;
  std::optional<Enum> value;  // absent if this LibTorch lacks it
};

// The generator specialises this for each `enum:` of the schema files.
template <class Enum>
struct EnumTable;

template <class Enum>
[[gnu::noinline]] Enum enum_from_c(int32_t number, const char* argument) {
  for (const EnumRow<Enum>& row : EnumTable<Enum>::kRows) {
    if (row.number != number) continue;
    if (row.value) return *row.value;
    fail(ErrorKind::Unavailable, "{}: this LibTorch has no {}", argument, row.name);
  }
  fail(ErrorKind::Value, "{}: {} is not a {}", argument, number, EnumTable<Enum>::kName);
}

template <class Enum>
[[gnu::noinline]] int32_t enum_to_c(Enum value) {
  for (const EnumRow<Enum>& row : EnumTable<Enum>::kRows) {
    if (row.value == value) return row.number;
  }
  fail(ErrorKind::Unavailable, "{} has no value for LibTorch's number {}", EnumTable<Enum>::kName,
       static_cast<int>(value));
}

}  // namespace torchc::capi
