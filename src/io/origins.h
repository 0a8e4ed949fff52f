// The types that Value::origin names, and the other keys of each. docs/files.md lists them.
#pragma once

#include "runtime/value.h"

namespace torchc::io::origin {

inline constexpr std::string_view kDict = "dict";  // "metadata", from a safetensors header
inline constexpr std::string_view kSet = "set";
inline constexpr std::string_view kFrozenSet = "frozenset";
inline constexpr std::string_view kByteArray = "bytearray";
inline constexpr std::string_view kCounter = "collections.Counter";
inline constexpr std::string_view kOrderedDict = "collections.OrderedDict";  // "attributes"
inline constexpr std::string_view kDefaultDict = "collections.defaultdict";  // "factory"
inline constexpr std::string_view kDeque = "collections.deque";              // "maxlen"
inline constexpr std::string_view kSize = "torch.Size";
inline constexpr std::string_view kQScheme = "torch.qscheme";
inline constexpr std::string_view kStorage = "torch.Storage";
inline constexpr std::string_view kTensor = "torch.Tensor";           // "attributes"
inline constexpr std::string_view kParameter = "torch.nn.Parameter";  // "attributes"
inline constexpr std::string_view kNumpyScalar = "numpy.generic";     // "dtype"
// Unless it holds numbers: "dtype", "shape", and with no dimensions its element's origin as "item".
inline constexpr std::string_view kNumpyArray = "numpy.ndarray";

// Any origin may have this key, which says what could not be loaded. It is then not saved.
inline constexpr std::string_view kLost = "lost";

// Details that are None are left out.
inline Value mark(const Value& value, std::string_view type, Value::Entries details = {}) {
  std::erase_if(details, [](const Value::Entry& detail) { return detail.second.is_none(); });
  details.emplace(details.begin(), "type", type);
  return value.with_origin(Value::dict(std::move(details)));
}

// None if the value's origin lacks it.
inline Value detail(const Value& value, std::string_view key) {
  const Value all = value.origin();
  const Value* found = all.is_none() ? nullptr : all.find(key);
  return found == nullptr ? Value() : *found;
}

}  // namespace torchc::io::origin
