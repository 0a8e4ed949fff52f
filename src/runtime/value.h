#pragma once

#include <ATen/core/Tensor.h>

#include <complex>
#include <string>
#include <variant>
#include <vector>

#include "runtime/error.h"
#include "runtime/object.h"

namespace torchc {

// Nested data as Python has it. Values never change, so copies are cheap and cycles impossible.
// Each `to_` accessor fails with a type error that names what it found.
class Value {
 public:
  static constexpr std::string_view kTypeName = "value";
  // Deeper nesting is refused, so that code which walks a value may recurse.
  static constexpr int kMaxDepth = 200;

  enum class Kind : uint8_t {
    None,
    Bool,
    Int,
    UInt,  // only for numbers from 2^63
    Float,
    Complex,
    String,
    Bytes,
    Tensor,
    Dtype,
    Layout,
    MemoryFormat,
    Device,
    List,
    Tuple,
    Dict,
    Object,
  };

  using Items = std::vector<Value>;
  using Entry = std::pair<Value, Value>;
  using Entries = std::vector<Entry>;

  Value() = default;
  Value(std::nullopt_t /*none*/) {}
  Value(bool flag) : kind_(Kind::Bool), data_(int64_t{flag}) {}
  Value(int number) : Value(int64_t{number}) {}
  Value(int64_t number) : kind_(Kind::Int), data_(number) {}
  Value(uint64_t number);
  Value(double number) : kind_(Kind::Float), data_(number) {}
  Value(const at::Scalar& number);
  Value(std::string text);
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(at::Tensor tensor);  // None if undefined
  Value(at::ScalarType dtype) : kind_(Kind::Dtype), data_(static_cast<int64_t>(dtype)) {}
  Value(at::Layout layout) : kind_(Kind::Layout), data_(static_cast<int64_t>(layout)) {}
  Value(at::MemoryFormat format) : kind_(Kind::MemoryFormat), data_(static_cast<int64_t>(format)) {}
  Value(at::Device device) : Value(device.str()) { kind_ = Kind::Device; }
  template <std::derived_from<Object> Derived>
  Value(std::shared_ptr<Derived> object)  // None if null
      : kind_(object ? Kind::Object : Kind::None),
        data_(std::shared_ptr<Object>(std::move(object))) {}
  template <class Present>
  Value(const std::optional<Present>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  static Value bytes(std::string data);
  static Value list(Items items);
  static Value tuple(Items items);
  // Keeps the order. A repeated key keeps its first place and its last value.
  static Value dict(Entries entries);
  // A dict that Python knows as a collections.Counter.
  static Value counter(Entries entries);
  // From decimal digits. Past 64 bits it is a string of them, whose origin is "int".
  static Value integer(std::string_view digits);
  template <class Range>
  static Value list_of(const Range& range) {
    return list(Items(range.begin(), range.end()));
  }
  template <class Range>
  static Value tuple_of(const Range& range) {
    return tuple(Items(range.begin(), range.end()));
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  // `int`, `dict`, `module`
  [[nodiscard]] std::string_view type_name() const;
  [[nodiscard]] bool is_none() const { return kind_ == Kind::None; }
  [[nodiscard]] bool is_tensor() const { return kind_ == Kind::Tensor; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::String; }
  [[nodiscard]] bool is_dict() const { return kind_ == Kind::Dict; }
  [[nodiscard]] bool is_counter() const;
  [[nodiscard]] bool is_wide_integer() const;
  [[nodiscard]] bool is_sequence() const { return kind_ == Kind::List || kind_ == Kind::Tuple; }
  [[nodiscard]] bool is_number() const { return kind_ >= Kind::Bool && kind_ <= Kind::Complex; }

  [[nodiscard]] bool to_bool() const;
  [[nodiscard]] int64_t to_int() const;   // also of a bool
  [[nodiscard]] double to_float() const;  // also of a bool or an int
  [[nodiscard]] at::Scalar to_scalar() const;
  [[nodiscard]] const std::string& to_string() const;  // also of bytes or a device
  [[nodiscard]] const at::Tensor& to_tensor() const;
  [[nodiscard]] at::Tensor to_optional_tensor() const;  // undefined for None
  [[nodiscard]] at::ScalarType to_dtype() const;
  [[nodiscard]] at::Layout to_layout() const;
  [[nodiscard]] at::MemoryFormat to_memory_format() const;
  [[nodiscard]] at::Device to_device() const;  // also of a string
  [[nodiscard]] const std::shared_ptr<Object>& to_object() const;
  template <class Derived>
  [[nodiscard]] std::shared_ptr<Derived> to_object() const {
    auto object = kind_ == Kind::Object ? std::dynamic_pointer_cast<Derived>(to_object()) : nullptr;
    if (!object) fail_as_not(Derived::kTypeName);
    return object;
  }
  // A single int counts as `fill` of them.
  [[nodiscard]] std::vector<int64_t> to_ints(size_t fill = 1) const;
  [[nodiscard]] std::vector<double> to_floats(size_t fill = 1) const;
  [[nodiscard]] std::vector<at::Tensor> to_tensors() const;

  [[nodiscard]] const Items& items() const;  // of a list or tuple
  [[nodiscard]] const Entries& entries() const;
  [[nodiscard]] const Value* find(const Value& key) const;  // null if the dict lacks it
  [[nodiscard]] const Value& at(const Value& key) const;

  // What Python knew of a value beyond its kind and contents, so that a file can have it again: a
  // dict with its "type", such as "torch.Size", and whatever else that type has. None if nothing.
  [[nodiscard]] Value origin() const { return origin_ ? *origin_ : Value(); }
  [[nodiscard]] std::string_view origin_type() const;  // empty if there is none
  [[nodiscard]] Value with_origin(Value origin) const;

  // As Python compares keys; tensors and objects are equal only to themselves.
  bool operator==(const Value& other) const;
  [[nodiscard]] size_t hash() const;

 private:
  struct Sequence;
  struct Mapping;

  static Value sequence(Kind kind, Items items);
  [[nodiscard]] int depth() const;
  [[noreturn]] void fail_as_not(std::string_view expected) const;
  void expect(Kind kind, std::string_view name) const;
  template <class Shared>
  [[nodiscard]] const Shared& shared() const {
    return *static_cast<const Shared*>(std::get<std::shared_ptr<const void>>(data_).get());
  }

  Kind kind_ = Kind::None;
  std::variant<int64_t, double, std::complex<double>, at::Tensor, std::shared_ptr<const void>,
               std::shared_ptr<Object>>
      data_;
  std::shared_ptr<const Value> origin_;
};

// Parses text such as "cuda:1", or fails with a value error.
at::Device parse_device(std::string_view text);

}  // namespace torchc
