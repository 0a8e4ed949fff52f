#include "model/serialized.h"

#include <ATen/ATen.h>

#include <unordered_map>

namespace torchc::model {
namespace {

template <class Enum>
Enum read_enum(const Value& json, std::string_view what, int64_t first,
               std::initializer_list<Enum> values) {
  const int64_t number = json.to_int();
  if (number < first || number >= first + std::ssize(values)) {
    fail(ErrorKind::NotImplemented, "the {} number {} is unknown", what, number);
  }
  return values.begin()[number - first];
}

double read_float(const Value& json) {
  if (json == Value("Infinity")) return std::numeric_limits<double>::infinity();
  if (json == Value("-Infinity")) return -std::numeric_limits<double>::infinity();
  return json == Value("NaN") ? std::numeric_limits<double>::quiet_NaN() : json.to_float();
}

bool wraps_a_choice(std::string_view tag) {
  return tag == "as_sym_int" || tag == "as_sym_float" || tag == "as_sym_bool" ||
         tag == "as_optional_tensor";
}

// As they were for the example inputs. Nothing if one depends on data.
std::optional<std::vector<int64_t>> read_examples(const Value& sizes) {
  std::vector<int64_t> examples;
  for (const Value& size : sizes.items()) {
    const Choice choice(size);
    const Value& known = choice.tag == "as_expr" ? choice.content.at("hint") : size;
    if (known.is_none()) return std::nullopt;
    examples.push_back(Choice(known).content.to_int());
  }
  return examples;
}

graph::SlotType::Order read_order(const Value& meta) {
  const auto sizes = read_examples(meta.at("sizes"));
  const auto strides = read_examples(meta.at("strides"));
  if (!sizes || !strides || sizes->size() != strides->size()) return graph::SlotType::Order::Other;
  return graph::SlotType::order_of(*sizes, *strides);
}

}  // namespace

Choice::Choice(const Value& json)
    : Choice(json.entries().at(0).first.to_string(), json.entries().at(0).second) {}

Value optional_field(const Value& json, std::string_view name) {
  const Value* field = json.find(name);
  return field != nullptr ? *field : Value();
}

at::ScalarType read_dtype(const Value& json) {
  using enum at::ScalarType;
  constexpr int64_t kFirstLateDtype = 28;
  if (json.to_int() >= kFirstLateDtype) {
    return read_enum(json, "dtype", kFirstLateDtype,
                     {UInt16, Float8_e4m3fn, Float8_e5m2, Float8_e4m3fnuz, Float8_e5m2fnuz,
                      Float8_e8m0fnu, UInt32, UInt64});
  }
  return read_enum(json, "dtype", 1,
                   {Byte, Char, Short, Int, Long, Half, Float, Double, ComplexHalf, ComplexFloat,
                    ComplexDouble, Bool, BFloat16});
}

at::Layout read_layout(const Value& json) {
  using enum at::Layout;
  return read_enum(json, "layout", 1,
                   {Sparse, SparseCsr, SparseCsc, SparseBsr, SparseBsc, Mkldnn, Strided});
}

at::Device read_device(const Value& json) {
  const std::string& type = json.at("type").to_string();
  const Value& index = json.at("index");
  return parse_device(index.is_none() ? type : fmt::format("{}:{}", type, index.to_int()));
}

Value read_constant(const Choice& argument) {
  const auto& [tag, content] = argument;
  if (wraps_a_choice(tag)) return read_constant(Choice(content));
  if (tag == "as_none") return {};
  if (tag == "as_bool") return content.to_bool();
  if (tag == "as_int") return content.kind() == Value::Kind::UInt ? content : content.to_int();
  if (tag == "as_float") return read_float(content);
  if (tag == "as_string") return content.to_string();
  if (tag == "as_scalar_type") return read_dtype(content);
  if (tag == "as_layout") return read_layout(content);
  if (tag == "as_device") return read_device(content);
  if (tag == "as_memory_format") {
    using enum at::MemoryFormat;
    return read_enum(content, "memory format", 1,
                     {Contiguous, ChannelsLast, ChannelsLast3d, Preserve});
  }
  if (tag == "as_complex") {
    return at::Scalar(
        c10::complex<double>(read_float(content.at("real")), read_float(content.at("imag"))));
  }
  if (tag == "as_custom_obj") {
    fail(ErrorKind::NotImplemented, "an object of the class {} is not supported",
         content.at("class_fqn").to_string());
  }
  fail(ErrorKind::NotImplemented, "an argument of the kind {} is not supported here", tag);
}

const Value* read_name(const Choice& argument) {
  if (wraps_a_choice(argument.tag)) return read_name(Choice(argument.content));
  if (argument.tag == "as_tensor") return &argument.content.at("name");
  return argument.tag == "as_name" ? &argument.content : nullptr;
}

std::optional<std::vector<Choice>> read_items(const Choice& argument) {
  static const std::unordered_map<std::string_view, std::string_view> kItemTags = {
      {"as_bools", "as_bool"},
      {"as_float_lists", "as_floats"},
      {"as_floats", "as_float"},
      {"as_int_lists", "as_ints"},
      {"as_ints", "as_int"},
      {"as_nested_tensors", "as_tensors"},
      {"as_optional_tensors", "as_optional_tensor"},
      {"as_strings", "as_string"},
      {"as_sym_bools", "as_sym_bool"},
      {"as_sym_floats", "as_sym_float"},
      {"as_sym_ints", "as_sym_int"},
      {"as_tensors", "as_tensor"}};
  const auto item_tag = kItemTags.find(argument.tag);
  if (item_tag == kItemTags.end()) return std::nullopt;
  std::vector<Choice> items;
  for (const Value& item : argument.content.items()) items.emplace_back(item_tag->second, item);
  return items;
}

graph::SlotType read_tensor_type(const Value& meta) {
  return {.is_tensor = true,
          .dtype = read_dtype(meta.at("dtype")),
          .rank = std::ssize(meta.at("sizes").items()),
          .order = read_order(meta)};
}

}  // namespace torchc::model
