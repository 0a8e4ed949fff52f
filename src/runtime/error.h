#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace torchc {

enum class ErrorKind : uint8_t {
  None,
  Runtime,
  Value,
  Index,
  Key,
  Type,
  Handle,
  OutOfMemory,
  Unavailable,
  NotImplemented,
  Io,
  Linalg,
  Distributed,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, uint64_t tag = 0)
      : std::runtime_error(message), kind_(kind), tag_(tag) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }
  // Set by a host callback, to recognise its own error when it comes back.
  [[nodiscard]] uint64_t tag() const { return tag_; }

 private:
  ErrorKind kind_;
  uint64_t tag_;
};

// Call in a catch block: whatever was thrown, as an Error with a short message.
Error current_error();

[[noreturn]] void throw_error(ErrorKind kind, const std::string& message);

template <class... Values>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Values...> format, Values&&... values) {
  throw_error(kind, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace torchc
