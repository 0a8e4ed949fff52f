// What a check sees of a call, and the tools that checks share.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <c10/util/SmallVector.h>

#include <span>

#include "runtime/error.h"

namespace torchc::preconditions {

// One argument on the dispatcher's stack. One that the overload does not have is None.
class Argument {
 public:
  Argument(std::string_view name, c10::IValue* value) : name_(name), value_(value) {}

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] bool given() const;
  [[nodiscard]] const c10::IValue& value() const;
  [[nodiscard]] const at::Tensor& tensor() const;  // undefined for None
  [[nodiscard]] int64_t integer() const { return value().toInt(); }
  [[nodiscard]] bool flag() const { return given() && value().toBool(); }
  // A single int is a list of one.
  [[nodiscard]] at::DimVector integers() const;
  [[nodiscard]] size_t length() const { return value().toListRef().size(); }

  // For input that is valid, but that the kernel mishandles in this form.
  void replace(at::Tensor equivalent) const { *value_ = std::move(equivalent); }

 private:
  std::string_view name_;
  c10::IValue* value_;
};

// The arguments that a row of the table names, in its order.
using Call = std::span<const Argument>;

// As LibTorch's own checks of shapes do, this raises a runtime error.
template <class... Values>
void require(bool holds, fmt::format_string<Values...> format, Values&&... values) {
  if (!holds) fail(ErrorKind::Runtime, format, std::forward<Values>(values)...);
}

void require_shape(std::string_view what, const at::Tensor& tensor, at::IntArrayRef shape);
void require_shape(const Argument& argument, at::IntArrayRef shape);
void require_count(const Argument& argument, int64_t count);
void require_rank(const Argument& argument, int64_t lowest, int64_t highest);
void require_between(std::string_view what, int64_t number, int64_t lowest, int64_t highest);
void require_apart(std::string_view what, const at::Tensor& read, std::string_view name,
                   const at::Tensor& written);

// Keeps a check's own operators out of autograd, autocast and any recording.
class Unobserved {
 public:
  Unobserved();

 private:
  c10::impl::ForceDispatchKeyGuard keys_;
};

// Values are read only where that is cheap and a bad one could kill the process: on the CPU.
bool is_readable(const at::Tensor& tensor);

// A tensor's elements in row-major order; none unless it is readable and integral.
class Integers {
 public:
  explicit Integers(const at::Tensor& tensor);

  [[nodiscard]] std::span<const int64_t> all() const { return all_; }

 private:
  at::Tensor dense_;
  std::span<const int64_t> all_;
};

// A quick look at such elements, after which only a no needs the exact test.
bool are_surely_between(const at::Tensor& tensor, int64_t lowest, int64_t highest);

void require_all_between(std::string_view what, const at::Tensor& tensor, int64_t lowest,
                         int64_t highest);
void require_all_between(const Argument& argument, int64_t lowest, int64_t highest);
// Each row must lead from 0 to `end`, and never go down.
void require_offsets(std::string_view what, const at::Tensor& offsets, int64_t end);

}  // namespace torchc::preconditions
