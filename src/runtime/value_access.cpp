#include "runtime/value_access.h"

namespace torchc::values {
namespace {

size_t position(const Value& self, int64_t index) {
  const int64_t count = length(self);
  if (index < -count || index >= count) {
    fail(ErrorKind::Index, "index {} is out of range for a {} of {} items", index, self.type_name(),
         count);
  }
  return static_cast<size_t>(index < 0 ? index + count : index);
}

}  // namespace

Value list(c10::ArrayRef<Value> items) { return Value::list(items.vec()); }

Value tuple(c10::ArrayRef<Value> items) { return Value::tuple(items.vec()); }

Value dict(c10::ArrayRef<Value> keys, c10::ArrayRef<Value> items) {
  if (keys.size() != items.size())
    fail(ErrorKind::Value, "{} keys for {} items", keys.size(), items.size());
  Value::Entries entries;
  entries.reserve(keys.size());
  for (size_t index = 0; index < keys.size(); ++index)
    entries.emplace_back(keys[index], items[index]);
  return Value::dict(std::move(entries));
}

Value from_tensors(at::TensorList tensors) { return Value::list_of(tensors); }

int64_t length(const Value& self) {
  return static_cast<int64_t>(self.is_dict() ? self.entries().size() : self.items().size());
}

Value item_at(const Value& self, int64_t index) {
  const size_t place = position(self, index);
  return self.is_dict() ? self.entries()[place].second : self.items()[place];
}

Value key_at(const Value& self, int64_t index) {
  return self.entries()[position(self, index)].first;
}

std::optional<Value> find(const Value& self, const Value& key) {
  const Value* found = self.find(key);
  if (found == nullptr) return std::nullopt;
  return *found;
}

Value get(const Value& self, std::string_view key) { return self.at(key); }

Value with(const Value& self, std::string_view key, const Value& item) {
  Value::Entries entries = self.entries();
  entries.emplace_back(key, item);
  return Value::dict(std::move(entries)).with_origin(self.origin());
}

std::optional<Value> origin(const Value& self) {
  if (self.origin_type().empty()) return std::nullopt;
  return self.origin();
}

Value with_origin(const Value& self, const std::optional<Value>& origin) {
  return self.with_origin(origin.value_or(Value()));
}

}  // namespace torchc::values
