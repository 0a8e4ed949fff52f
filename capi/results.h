// C++ results to C.
#pragma once

#include "arguments.h"
#include "context.h"

namespace torchc::capi {

// Each gives the id of a new handle that the context's scope owns, or 0 for what is absent.
uint64_t own(Context& context, at::Tensor tensor);
uint64_t own(Context& context, Value value);
uint64_t own(Context& context, std::vector<at::Tensor> tensors);
uint64_t own_object(Context& context, std::shared_ptr<Object> object);

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;

template <class T>
concept Listed =
    !std::is_constructible_v<std::string_view, T> && requires(T list) { list.begin(); };

// Anything that an argument or a result can be, as a value.
template <class T>
Value to_value(const T& item) {
  if constexpr (Optional<T>) {
    return item ? to_value(*item) : Value();
  } else if constexpr (Listed<T>) {
    Value::Items items;
    items.reserve(item.size());
    for (const auto& element : item) items.push_back(to_value(element));
    return Value::list(std::move(items));
  } else if constexpr (std::is_constructible_v<Value, T>) {
    return Value(item);
  } else {
    return box(item);
  }
}

template <class C, class T>
C out(Context& context, T result) {  // NOLINT(performance-unnecessary-value-param): most move it.
  if constexpr (Optional<T>) {
    return result ? out<C>(context, *std::move(result)) : C{};
  } else if constexpr (std::is_same_v<C, torchc_tensor> ||
                       std::is_same_v<T, std::vector<at::Tensor>>) {
    return {own(context, std::move(result))};
  } else if constexpr (std::is_same_v<C, torchc_value>) {
    return {own(context, to_value(result))};
  } else if constexpr (SharedObject<T>) {
    return {own_object(context, std::move(result))};
  } else if constexpr (Handle<C>) {
    return {own_object(context, box(std::move(result)))};
  } else if constexpr (std::is_enum_v<T>) {
    return enum_to_c(result);
  } else if constexpr (std::is_same_v<C, torchc_scalar>) {
    return scalar_to_c(result);
  } else if constexpr (std::is_same_v<T, c10::SymInt>) {
    return result.expect_int();
  } else if constexpr (std::is_same_v<T, c10::SymBool>) {
    return result.guard_bool(__FILE__, __LINE__);
  } else {
    return static_cast<C>(result);
  }
}

// A constructor's argument, in the form that runtime/arguments.h describes.
template <class T>
[[gnu::noinline]] Value attribute(const T& converted) {
  if constexpr (requires { converted.view(); }) {
    return converted.list ? attribute(*converted.list) : Value();
  } else if constexpr (Listed<T>) {
    return Value::tuple(to_value(converted).items());
  } else {
    return to_value(converted);
  }
}

template <class T>
[[gnu::noinline]] Value sized_attribute(const T& converted) {
  const Value value = attribute(converted);
  return value.is_sequence() && value.items().size() == 1 ? value.items().front() : value;
}

}  // namespace torchc::capi
