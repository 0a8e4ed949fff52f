// Building and reading values, as hosts do.
#pragma once

#include "runtime/value.h"

namespace torchc::values {

inline Value none() { return {}; }

template <class Held>
Value of(const Held& held) {
  return Value(held);
}

Value list(c10::ArrayRef<Value> items);
Value tuple(c10::ArrayRef<Value> items);
Value dict(c10::ArrayRef<Value> keys, c10::ArrayRef<Value> items);
inline Value to_counter(const Value& self) { return Value::counter(self.entries()); }
Value from_tensors(at::TensorList tensors);

int64_t length(const Value& self);
// For a dict, the item or key at that place.
Value item_at(const Value& self, int64_t index);
Value key_at(const Value& self, int64_t index);
std::optional<Value> find(const Value& self, const Value& key);
Value get(const Value& self, std::string_view key);
Value with(const Value& self, std::string_view key, const Value& item);
std::optional<Value> origin(const Value& self);
Value with_origin(const Value& self, const std::optional<Value>& origin);

}  // namespace torchc::values
