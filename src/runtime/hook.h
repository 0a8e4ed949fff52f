#pragma once

#include <functional>

#include "runtime/object.h"

namespace torchc {

// What registering a hook returns, on a tensor or on a module.
class Hook : public Object {
 public:
  static constexpr std::string_view kTypeName = "hook";

  explicit Hook(std::function<void()> removal) : Object(kTypeName), removal_(std::move(removal)) {}

  void remove() const { removal_(); }

 private:
  std::function<void()> removal_;
};

}  // namespace torchc
