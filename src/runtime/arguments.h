#pragma once

#include "runtime/value.h"

namespace torchc {

// What a constructor was called with, by name and in its schema's order. Lists arrive as tuples,
// except that a single item for an `int[2]` arrives bare, as Python keeps `kernel_size=3`.
class Arguments {
 public:
  using Named = std::vector<std::pair<std::string, Value>>;

  Arguments() = default;
  Arguments(std::string constructor, Named named)
      : constructor_(std::move(constructor)), named_(std::move(named)) {}

  // `Conv2d`
  [[nodiscard]] const std::string& constructor() const { return constructor_; }
  [[nodiscard]] const Named& named() const { return named_; }
  [[nodiscard]] const Value* find(std::string_view name) const;
  const Value& operator[](std::string_view name) const;
  // Replaces the argument, or adds it at the end.
  void set(std::string_view name, Value value);

 private:
  std::string constructor_;
  Named named_;
};

}  // namespace torchc
