// Makes a layer's forward out of a function, by naming what to pass to it.
#pragma once

#include "nn/layer.h"

namespace torchc::nn {

// What a name stands for in a call, kept alive for a function's parameter. Besides the call's own
// names there are `None`, and `dims` for the 2 of `MaxPool2d`.
class Operand {
 public:
  Operand(const Call& call, std::string_view name);

  template <class Type>
  [[gnu::noinline]] Type as() {
    if constexpr (requires { Type().has_value(); }) {
      return value_.is_none() ? Type() : Type(as<typename Type::value_type>());
    } else if constexpr (std::is_same_v<Type, Tensor>) {
      return value_.is_tensor() ? value_.to_tensor() : call_.tensor(name_);
    } else if constexpr (std::is_same_v<Type, bool>) {
      return value_.to_bool();
    } else if constexpr (std::is_integral_v<Type>) {
      return value_.to_int();
    } else if constexpr (std::is_same_v<Type, double>) {
      return value_.to_float();
    } else if constexpr (std::is_same_v<Type, at::Scalar>) {
      return value_.to_scalar();
    } else if constexpr (std::is_same_v<Type, at::ScalarType>) {
      return value_.to_dtype();
    } else if constexpr (std::is_same_v<Type, std::string_view>) {
      return value_.to_string();
    } else if constexpr (std::is_same_v<Type, at::IntArrayRef>) {
      return ints_ = ints_of(value_);
    } else if constexpr (std::is_same_v<Type, c10::ArrayRef<double>>) {
      return floats_ = value_.to_floats();
    } else {
      return Type(value_);
    }
  }

 private:
  const Call& call_;
  std::string_view name_;
  Value value_;
  Ints ints_;
  std::vector<double> floats_;
};

// applying(at::gelu, "input approximate")
template <class Result, class... Parameters>
Forward applying(Result (*function)(Parameters...), std::string_view names) {
  return [function, operands = words(names)](const Call& call) {
    return [&]<size_t... Places>(std::index_sequence<Places...>) {
      return Value(function(
          Operand(call, operands.at(Places)).template as<std::remove_cvref_t<Parameters>>()...));
    }(std::index_sequence_for<Parameters...>());
  };
}

}  // namespace torchc::nn
