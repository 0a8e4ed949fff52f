#include "runtime/arguments.h"

namespace torchc {

const Value* Arguments::find(std::string_view name) const {
  for (const auto& [known, value] : named_) {
    if (known == name) return &value;
  }
  return nullptr;
}

const Value& Arguments::operator[](std::string_view name) const {
  if (const Value* value = find(name)) return *value;
  fail(ErrorKind::Key, "{} has no option '{}'", constructor_, name);
}

void Arguments::set(std::string_view name, Value value) {
  for (auto& [known, current] : named_) {
    if (known == name) {
      current = std::move(value);
      return;
    }
  }
  named_.emplace_back(name, std::move(value));
}

}  // namespace torchc
