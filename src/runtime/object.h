#pragma once

#include <ATen/core/Generator.h>
#include <c10/core/Storage.h>
#include <c10/core/Stream.h>

#include <memory>
#include <string_view>

namespace torchc {

// The base of everything, other than a tensor, that a handle or a value can hold. A class that has
// a handle type names itself with `static constexpr std::string_view kTypeName`.
class Object {
 public:
  explicit Object(std::string_view type_name) : type_name_(type_name) {}
  virtual ~Object() = default;

  [[nodiscard]] std::string_view type_name() const { return type_name_; }
  // Equal for two Objects that stand for the same thing.
  [[nodiscard]] virtual const void* identity() const { return this; }
  // While a step is recorded: makes the recording depend on what the step can learn from this.
  virtual void note_use() const {}

 private:
  std::string_view type_name_;
};

template <class Held>
inline constexpr std::string_view kHeldName = Held::kTypeName;
template <>
inline constexpr std::string_view kHeldName<at::Generator> = "generator";
template <>
inline constexpr std::string_view kHeldName<c10::Storage> = "storage";
template <>
inline constexpr std::string_view kHeldName<c10::Stream> = "stream";

// Makes an Object of a type that is passed by value.
template <class Held>
struct Boxed final : Object {
  static constexpr std::string_view kTypeName = kHeldName<Held>;

  explicit Boxed(Held value) : Object(kTypeName), held(std::move(value)) {}

  [[nodiscard]] const void* identity() const override {
    if constexpr (std::is_same_v<Held, at::Generator>) return held.unsafeGetGeneratorImpl();
    if constexpr (std::is_same_v<Held, c10::Storage>) return held.unsafeGetStorageImpl();
    return this;
  }

  Held held;
};

template <class Held>
std::shared_ptr<Object> box(Held value) {
  return std::make_shared<Boxed<Held>>(std::move(value));
}

}  // namespace torchc
