// C arguments to C++. Each converter takes the argument's name, for its error message.
#pragma once

#include <ATen/core/List.h>
#include <c10/util/OptionalArrayRef.h>
#include <c10/util/SmallVector.h>

#include <span>

#include "enum_table.h"
#include "handle_table.h"
#include "runtime/options.h"
#include "runtime/value.h"
#include "scalars.h"
#include "tensor/shape_guard.h"

namespace torchc::capi {

template <class C>
concept Handle = requires(C handle) { uint64_t{handle.id}; } && sizeof(C) == sizeof(uint64_t);

template <class T>
concept SharedObject = requires { typename T::element_type; };

[[noreturn]] void fail_on_handle(uint64_t id, std::string_view expected, const char* argument);
[[noreturn]] void fail_on_null(const char* argument);

template <class Pointer>
void require_pointer(Pointer pointer, const char* argument) {
  if (pointer == nullptr) fail_on_null(argument);
}

// Lends a handle's own tensor, without touching its reference count.
class BorrowedTensor {
 public:
  BorrowedTensor(torchc_tensor handle, const char* argument);
  [[nodiscard]] const at::Tensor& get() const { return pin_->payload.tensor; }

 private:
  Pin pin_;
};

// For operators that take `Tensor&`, and so could rebind it. If the call fails, it keeps its shape.
class WrittenTensor {
 public:
  WrittenTensor(torchc_tensor handle, const char* argument);
  ~WrittenTensor();
  at::Tensor& get() { return tensor_; }

 private:
  at::Tensor tensor_;
  tensor::ShapeGuard shape_;
};

// Likewise for a list, which must outlive this.
class WrittenTensors {
 public:
  explicit WrittenTensors(at::TensorList tensors);
  ~WrittenTensors();
  [[nodiscard]] at::TensorList get() const { return tensors_; }

 private:
  at::TensorList tensors_;
  tensor::ShapeGuards shapes_;
};

Value value_in(uint64_t id, const char* argument);
std::shared_ptr<Object> object_in(uint64_t id, std::string_view expected, const char* argument);
c10::DeviceIndex device_index_in(int64_t index, const char* argument);
Options options_in(torchc_options options);

template <class Class>
std::shared_ptr<Class> instance_in(uint64_t id, const char* argument) {
  auto instance = std::dynamic_pointer_cast<Class>(object_in(id, Class::kTypeName, argument));
  if (!instance) fail_on_handle(id, Class::kTypeName, argument);
  return instance;
}

template <class T, class C>
T in(const C& value, const char* argument) {
  if constexpr (std::is_same_v<T, at::Tensor>) {
    return BorrowedTensor(value, argument).get();
  } else if constexpr (std::is_same_v<T, Value>) {
    return value_in(value.id, argument);
  } else if constexpr (SharedObject<T>) {
    return instance_in<typename T::element_type>(value.id, argument);
  } else if constexpr (Handle<C>) {
    return instance_in<Boxed<T>>(value.id, argument)->held;
  } else if constexpr (std::is_enum_v<T>) {
    return enum_from_c<T>(value, argument);
  } else if constexpr (std::is_same_v<C, torchc_scalar>) {
    return scalar_from_c(value, argument);
  } else if constexpr (std::is_same_v<T, c10::DeviceIndex>) {
    return device_index_in(value, argument);
  } else if constexpr (std::is_pointer_v<C>) {
    require_pointer(value, argument);
    if constexpr (std::is_same_v<T, at::Scalar>) {
      return scalar_from_c(*value, argument);
    } else if constexpr (std::is_same_v<T, at::Device>) {
      return parse_device(value);
    } else {
      return T(value);
    }
  } else {
    return T(value);
  }
}

// An absent object is a null pointer; anything else absent is an empty optional.
template <class T, class C>
[[gnu::noinline]] auto optional_in(C value, const char* argument)
    -> std::conditional_t<SharedObject<T>, T, std::optional<T>> {
  if constexpr (Handle<C>) {
    if (value.id == 0) return {};
    return in<T>(value, argument);
  } else {
    if (value == nullptr) return std::nullopt;
    if constexpr (std::is_same_v<C, const char*>) {
      return in<T>(value, argument);
    } else {
      return in<T>(*value, argument);
    }
  }
}

template <class T, class C>
T defaulted_in(const C* value, const char* argument, T fallback) {
  return value == nullptr ? std::move(fallback) : in<T>(value, argument);
}

// Checks a list's pointer and length.
size_t list_length(const void* items, int64_t length, const char* argument);

template <class C>
std::span<const C> span_in(const C* items, int64_t length, const char* argument) {
  return {items, list_length(items, length, argument)};
}

template <class T>
using List = c10::SmallVector<T, 6>;

// A single item is repeated to make `size` of them.
template <class T, class C>
[[gnu::noinline]] List<T> filled_list(std::span<const C> items, size_t size, const char* argument) {
  List<T> list;
  list.reserve(items.size());
  for (const C& item : items) {
    if constexpr (std::is_same_v<C, T>) {
      list.push_back(item);
    } else {
      list.push_back(in<T>(item, argument));
    }
  }
  while (items.size() == 1 && list.size() < size) list.push_back(T(list.front()));
  return list;
}

template <class T, class C>
[[gnu::noinline]] List<T> list_in(const C* items, int64_t length, const char* argument,
                                  size_t size) {
  return filled_list<T>(span_in(items, length, argument), size, argument);
}

template <class T, class C>
[[gnu::noinline]] List<T> list_in(const C* items, int64_t length, const char* argument, size_t size,
                                  std::initializer_list<T> fallback) {
  if (length != TORCHC_DEFAULT_LENGTH) return list_in<T>(items, length, argument, size);
  return filled_list<T>(std::span<const T>(fallback), size, argument);
}

// LibTorch spells an optional list in two ways.
template <class T>
struct OptionalList {
  std::optional<List<T>> list;

  operator c10::OptionalArrayRef<T>() const { return c10::OptionalArrayRef<T>(view()); }
  operator std::optional<c10::ArrayRef<T>>() const { return view(); }

  [[nodiscard]] std::optional<c10::ArrayRef<T>> view() const {
    if (!list) return std::nullopt;
    return std::optional<c10::ArrayRef<T>>(std::in_place, *list);
  }
};

template <class T, class C>
[[gnu::noinline]] OptionalList<T> optional_list_in(const C* items, int64_t length,
                                                   const char* argument, size_t size) {
  if (length == TORCHC_NONE_LENGTH || length == TORCHC_DEFAULT_LENGTH) return {};
  return {list_in<T>(items, length, argument, size)};
}

template <class T, class C>
OptionalList<T> optional_list_in(const C* items, int64_t length, const char* argument, size_t size,
                                 std::initializer_list<T> fallback) {
  if (length == TORCHC_NONE_LENGTH) return {};
  return {list_in<T>(items, length, argument, size, fallback)};
}

c10::List<std::optional<at::Tensor>> optional_tensors_in(const torchc_tensor* items, int64_t length,
                                                         const char* argument,
                                                         bool empty_by_default);

template <size_t Size>
std::array<bool, Size> mask_in(const bool* items, int64_t length, const char* argument) {
  const List<bool> list = list_in<bool>(items, length, argument, Size);
  if (list.size() != Size)
    fail(ErrorKind::Value, "{}: expected {} items, not {}", argument, Size, length);
  std::array<bool, Size> mask{};
  std::ranges::copy(list, mask.begin());
  return mask;
}

// The receiver of a `call: .member`.
template <class T>
decltype(auto) object(const T& converted) {
  if constexpr (SharedObject<T>) {
    return *converted;
  } else {
    return (converted);
  }
}

}  // namespace torchc::capi
