#include "types.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "text.h"

namespace torchc::generator {
namespace {

using enum TypeInfo::Passing;

constexpr std::array<std::string_view, 4> kTensorOptions = {"dtype", "layout", "device",
                                                            "pin_memory"};

bool has_argument(const std::vector<Argument>& arguments, std::string_view name) {
  return std::ranges::count(arguments, name, &Argument::name) > 0;
}

std::vector<Argument> fold_options(const Function& function) {
  std::vector<Argument> arguments;
  for (const Argument& argument : function.schema.arguments) {
    if (!is_folded_into_options(function, argument.name)) {
      arguments.push_back(argument);
    } else if (argument.name == "dtype") {
      arguments.push_back({.name = "options",
                           .type = {.base = "Options", .optional = true},
                           .default_value = Literal{},
                           .keyword_only = true});
    }
  }
  return arguments;
}

const Argument* written_argument_behind(const Argument& result, const Schema& schema) {
  if (!result.type.written) return nullptr;
  for (const Argument& argument : schema.arguments) {
    if (argument.type.written && argument.type.alias == result.type.alias) return &argument;
  }
  throw InputError(fmt::format("{} returns a tensor that no argument supplies", schema.name));
}

void lower_results(Function& function, const Model& model) {
  const std::vector<Argument>& returns = function.schema.returns;
  function.c.returns = "bool";
  for (size_t index = 0; index < returns.size(); ++index) {
    const TypeInfo& type = result_type(model, returns[index].type);
    const bool returned = returns.size() == 1 && type.passing == Handle;
    if (returned) function.c.returns = type.c_type;
    Result result{.declared = returns[index]};
    if (const Argument* argument = written_argument_behind(returns[index], function.schema)) {
      result.delivery = Result::Delivery::InPlace;
      result.parameter = argument->name;
    } else if (!returned) {
      const std::string numbered = returns.size() == 1 ? "result" : fmt::format("result{}", index);
      result.delivery = Result::Delivery::Written;
      result.parameter = (returns[index].name.empty() ? numbered : returns[index].name) + "_out";
      function.c.parameters.push_back({result.parameter, type.c_type + "*"});
    }
    function.results.push_back(std::move(result));
  }
}

}  // namespace

std::map<std::string, TypeInfo> builtin_types() {
  std::map<std::string, TypeInfo> types;
  for (const TypeInfo& type : std::initializer_list<TypeInfo>{
           {"bool", "bool", "bool", Plain},
           {"SymBool", "bool", "c10::SymBool", Plain},
           {"int", "int64_t", "int64_t", Plain},
           {"SymInt", "int64_t", "c10::SymInt", Plain},
           {"DeviceIndex", "int64_t", "c10::DeviceIndex", Plain},
           {"float", "double", "double", Plain},
           {"str", "char", "std::string_view", Pointer},
           {"Device", "char", "at::Device", Pointer},
           {"Scalar", "torchc_scalar", "at::Scalar", Pointer},
       }) {
    types.emplace(type.name, type);
  }
  return types;
}

const TypeInfo& type_info(const Model& model, const Type& type) {
  const auto found = model.types.find(type.base);
  if (found == model.types.end()) throw InputError(fmt::format("unknown type '{}'", type.base));
  return found->second;
}

const TypeInfo& result_type(const Model& model, const Type& type) {
  const TypeInfo& info = type_info(model, type);
  const bool boxed =
      type.list || info.c_type == "char" || (type.optional && info.passing != Handle);
  return boxed ? type_info(model, {.base = "Value"}) : info;
}

std::string symbol_of(const Schema& schema) {
  return fmt::format("torchc_{}{}{}", schema.name_space == "aten" ? "" : schema.name_space + "_",
                     schema.name, schema.overload.empty() ? "" : "_" + schema.overload);
}

bool names_dimensions(const Schema& schema) {
  return std::ranges::any_of(
      schema.arguments, [](const Argument& argument) { return argument.type.base == "Dimname"; });
}

std::string c_name(const std::string& argument_name) {
  static const std::set<std::string> kTaken = {
      "auto",     "bool",     "char",  "class",  "complex", "const",    "ctx",  "default",
      "delete",   "double",   "float", "I",      "inline",  "int",      "long", "new",
      "operator", "register", "short", "signed", "static",  "template", "this", "unsigned"};
  return kTaken.contains(argument_name) ? argument_name + "_" : argument_name;
}

std::vector<CParameter> c_parameters(const Argument& argument, const Model& model) {
  const Type& type = argument.type;
  const TypeInfo& info = type_info(model, type);
  const std::string name = c_name(argument.name);
  const std::string pointer = fmt::format("const {}*", info.c_type);
  if (type.list) {
    if (type.optional_elements && info.passing != Handle) {
      throw InputError(fmt::format("a list of optional {} has no C form", type.base));
    }
    return {{name, info.c_type == "char" ? "const char* const*" : pointer},
            {argument.name + "_len", "int64_t"}};
  }
  if (info.passing == Pointer) {
    return {{name, pointer, type.optional || argument.default_value.has_value()}};
  }
  return {{name, type.optional && info.passing != Handle ? pointer : info.c_type, type.optional}};
}

bool is_folded_into_options(const Function& function, const std::string& name) {
  return function.kind == Function::Kind::Operator &&
         std::ranges::count(kTensorOptions, name) > 0 &&
         std::ranges::all_of(kTensorOptions, [&](std::string_view option) {
           return has_argument(function.schema.arguments, option);
         });
}

Literal resolved_default(const Argument& argument, const Model& model) {
  static const std::map<std::string, std::string> kAliases = {
      {"long", "int64"}, {"float", "float32"}, {"contiguous_format", "contiguous"}};
  Literal literal = argument.default_value.value_or(Literal{});
  if (literal.kind != Literal::Kind::Name) return literal;
  if (literal.text == "Mean") return {.kind = Literal::Kind::Int, .text = "1"};
  if (literal.text == "inf") return {.kind = Literal::Kind::Float, .text = "inf"};
  if (kAliases.contains(literal.text)) literal.text = kAliases.at(literal.text);
  if (std::ranges::count(type_info(model, argument.type).enumerators, literal.text,
                         &Enumerator::name) == 0) {
    throw InputError(fmt::format("unknown default '{}' for {}", literal.text, argument.name));
  }
  return literal;
}

void lower_to_c(Function& function, const Model& model) {
  try {
    function.symbol = symbol_of(function.schema);
    function.arguments = fold_options(function);
    function.c.parameters = {{"ctx", "torchc_context"}};
    for (const Argument& argument : function.arguments) {
      resolved_default(argument, model);
      for (CParameter& parameter : c_parameters(argument, model)) {
        function.c.parameters.push_back(std::move(parameter));
      }
    }
    lower_results(function, model);
    std::set<std::string> names;
    for (const CParameter& parameter : function.c.parameters) {
      if (!names.insert(parameter.name).second) {
        throw InputError(fmt::format("two C parameters would be named {}", parameter.name));
      }
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", function.schema.overload_name(), error.what()));
  }
}

std::string c_enumerator(const TypeInfo& type, const Enumerator& enumerator) {
  std::string_view prefix = type.c_type;
  if (prefix.ends_with("_kind")) prefix.remove_suffix(std::string_view("_kind").size());
  return upper(fmt::format("{}_{}", prefix, enumerator.name));
}

std::string c_prototype(const std::string& name, const CSignature& signature) {
  std::vector<std::string> parameters;
  parameters.reserve(signature.parameters.size());
  for (const CParameter& parameter : signature.parameters) {
    parameters.push_back(parameter.type + " " + parameter.name);
  }
  if (parameters.empty()) parameters.emplace_back("void");
  return fmt::format("{} {}({})", signature.returns, name, fmt::join(parameters, ", "));
}

}  // namespace torchc::generator
