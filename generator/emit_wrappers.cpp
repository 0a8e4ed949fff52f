// The expressions written here call the converters of capi/arguments.h and capi/results.h.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "emitters.h"
#include "operator_traits.h"
#include "text.h"
#include "types.h"

namespace torchc::generator {
namespace {

// Several files, so that they compile side by side. capi/CMakeLists.txt lists them.
constexpr size_t kOperatorFiles = 4;

std::string cpp_literal(const Literal& literal, const TypeInfo& type) {
  switch (literal.kind) {
    case Literal::Kind::None: return "std::nullopt";
    case Literal::Kind::Bool: return literal.text == "True" ? "true" : "false";
    case Literal::Kind::Int: return literal.text;
    case Literal::Kind::Float:
      return literal.text.ends_with("inf")
                 ? fmt::format("{}HUGE_VAL", literal.text.starts_with('-') ? "-" : "")
                 : literal.text;
    case Literal::Kind::String: return quote(literal.text);
    case Literal::Kind::Name:
      return std::ranges::find(type.enumerators, literal.text, &Enumerator::name)->cpp;
    case Literal::Kind::List: break;
  }
  std::vector<std::string> items;
  items.reserve(literal.items.size());
  for (const Literal& item : literal.items) items.push_back(cpp_literal(item, type));
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

// The default of an argument that C does not pass, because LibTorch gained it after the lock.
std::string gained_default(const Argument& argument, const Model& model) {
  const TypeInfo& type = type_info(model, argument.type);
  Literal literal = resolved_default(argument, model);
  if (!argument.type.list || literal.kind == Literal::Kind::None) return cpp_literal(literal, type);
  if (literal.kind != Literal::Kind::List) {
    literal = {.kind = Literal::Kind::List,
               .items = std::vector<Literal>(std::max(argument.type.size, 1), literal)};
  }
  return fmt::format("List<{}>{}", type.cpp_type, cpp_literal(literal, type));
}

std::string list_expression(const Argument& argument, const Model& model, bool fill) {
  const Type& type = argument.type;
  const TypeInfo& info = type_info(model, type);
  const std::string span =
      fmt::format("{0}, {1}_len, \"{1}\"", c_name(argument.name), argument.name);
  if (type.optional_elements)
    return fmt::format("optional_tensors_in({}, {})", span, argument.default_value.has_value());
  if (type.base == "bool" && type.size > 0 && fill) {
    return fmt::format("mask_in<{}>({})", type.size, span);
  }
  std::string fallback;
  const Literal literal = resolved_default(argument, model);
  if (literal.kind == Literal::Kind::List) {
    fallback = ", " + cpp_literal(literal, info);
  } else if (literal.kind != Literal::Kind::None) {
    fallback = fmt::format(", {{{}}}", cpp_literal(literal, info));
  }
  return fmt::format("{}list_in<{}>({}, {}{})", type.optional ? "optional_" : "", info.cpp_type,
                     span, fill ? type.size : 0, fallback);
}

// With `fill`, a single item stands for all N of an `int[N]`.
std::string argument_expression(const Argument& argument, const Model& model, bool fill = true) {
  if (argument.type.list) {
    const std::string list = list_expression(argument, model, fill);
    return argument.type.written ? fmt::format("WrittenTensors({}).get()", list) : list;
  }
  const TypeInfo& type = type_info(model, argument.type);
  const std::string operands = fmt::format("{}, \"{}\"", c_name(argument.name), argument.name);
  if (argument.type.optional) return fmt::format("optional_in<{}>({})", type.cpp_type, operands);
  if (type.name == "Tensor") {
    return fmt::format("{}Tensor({}).get()", argument.type.written ? "Written" : "Borrowed",
                       operands);
  }
  if (type.passing == TypeInfo::Passing::Pointer && argument.default_value) {
    return fmt::format("defaulted_in<{0}>({1}, {0}({2}))", type.cpp_type, operands,
                       cpp_literal(resolved_default(argument, model), type));
  }
  return fmt::format("capi::in<{}>({})", type.cpp_type, operands);
}

std::string option_expression(const Argument& argument, const Model& model) {
  const Literal literal = resolved_default(argument, model);
  if (literal.kind == Literal::Kind::None) return "options_." + argument.name;
  return fmt::format("options_.{}.value_or({})", argument.name,
                     cpp_literal(literal, type_info(model, argument.type)));
}

std::string operand_expression(const Function& function, const Argument& argument,
                               const Model& model) {
  const std::string expression = argument_expression(argument, model);
  if (is_kept_apart_from_outs(function, argument))
    return fmt::format("outs_.apart({})", expression);
  const Literal literal = resolved_default(argument, model);
  const bool empty_by_default = literal.kind == Literal::Kind::List && literal.items.empty();
  return empty_by_default && !argument.type.optional ? fmt::format("null_if_empty({})", expression)
                                                     : expression;
}

std::string operator_callee(const Function& function) {
  // src/tuning does these without the dispatcher, where that costs more than the work.
  static const std::set<std::string> kTuned = {
      "add.Tensor",   "sub.Tensor", "mul.Tensor",  "div.Tensor",    "select.int",
      "slice.Tensor", "narrow",     "unsqueeze",   "transpose.int", "t",
      "view",         "reshape",    "permute",     "chunk",         "split.Tensor",
      "unbind.int",   "squeeze",    "squeeze.dim", "expand",        "flatten.using_ints"};
  if (kTuned.contains(function.schema.overload_name())) return "tuning::" + function.schema.name;
  const std::string type =
      "at::_ops::" + function.symbol.substr(std::string_view("torchc_").size());
  if (!can_bypass_autograd(function)) return type + "::call";
  if (is_view(function)) return fmt::format("tuning::call_viewing<{}>", type);
  return fmt::format("tuning::call_{}<{}>", returns_alias(function) ? "writing" : "functional",
                     type);
}

std::string operator_call(const Function& function, const Schema& native, const Model& model) {
  std::vector<std::string> arguments;
  for (Argument argument : native.arguments) {
    const auto passed =
        std::ranges::find(function.schema.arguments, argument.name, &Argument::name);
    if (passed == function.schema.arguments.end()) {
      arguments.push_back(gained_default(argument, model));
      continue;
    }
    argument.default_value = passed->default_value;
    arguments.push_back(is_folded_into_options(function, argument.name)
                            ? option_expression(argument, model)
                            : operand_expression(function, argument, model));
  }
  const std::string call =
      fmt::format("{}({})", operator_callee(function), fmt::join(arguments, ", "));
  return is_folded_into_options(function, "dtype") ? fmt::format("options_.finish({})", call)
                                                   : call;
}

// A constructor gets its arguments by name, to keep as attributes.
std::string constructor_call(const Function& function, const Model& model) {
  std::vector<std::string> arguments;
  arguments.reserve(function.arguments.size());
  for (const Argument& argument : function.arguments) {
    arguments.push_back(fmt::format("{{{}, capi::{}({})}}", quote(argument.name),
                                    argument.type.size > 0 ? "sized_attribute" : "attribute",
                                    argument_expression(argument, model, false)));
  }
  return fmt::format("torchc::{}(Arguments({}, {{{}}}))", function.callee,
                     quote(function.schema.name), fmt::join(arguments, ", "));
}

std::string call_expression(const Function& function, const Model& model) {
  if (function.native) return operator_call(function, *function.native, model);
  if (function.kind == Function::Kind::Constructor) return constructor_call(function, model);
  std::vector<std::string> arguments;
  if (function.takes_modes) arguments.emplace_back("context_.modes");
  for (const Argument& argument : function.arguments) {
    arguments.push_back(argument_expression(argument, model));
  }
  if (!function.callee.starts_with('.')) {
    return fmt::format("torchc::{}({})", function.callee, fmt::join(arguments, ", "));
  }
  return fmt::format("capi::object({}){}({})", arguments.at(0), function.callee,
                     fmt::join(arguments.begin() + 1, arguments.end(), ", "));
}

std::string outs_statements(const Function& function) {
  std::string text;
  for (const Argument& argument : function.arguments) {
    if (!function.native || !is_out(argument)) continue;
    text += fmt::format("    outs_.add(BorrowedTensor({0}, \"{1}\").get(), \"{1}\");\n",
                        c_name(argument.name), argument.name);
  }
  return text.empty() ? text : "    tensor::Outs outs_;\n" + text;
}

std::string body(const Function& function, const Model& model) {
  using enum Result::Delivery;
  std::string before;
  std::string after;
  for (size_t index = 0; index < function.results.size(); ++index) {
    const Result& result = function.results[index];
    const std::string value =
        function.results.size() == 1 ? "result_" : fmt::format("std::get<{}>(result_)", index);
    const std::string converted =
        fmt::format("capi::out<{}>(context_, std::move({}))",
                    result_type(model, result.declared.type).c_type, value);
    if (result.delivery == Written) {
      before += fmt::format("    require_pointer({0}, \"{0}\");\n", result.parameter);
      after += fmt::format("    *{} = {};\n", result.parameter, converted);
    } else if (result.delivery == Returned) {
      after += fmt::format("    return {};\n", converted);
    }
  }
  const std::string keep = after.empty() ? "" : "auto result_ = ";
  if (function.results.size() == 1 && function.results[0].delivery == InPlace) {
    after = fmt::format("    return {};\n", c_name(function.results[0].parameter));
  }
  if (is_folded_into_options(function, "dtype")) {
    before += "    const Options options_ = options_in(options);\n";
  }
  before += outs_statements(function);
  return fmt::format("{}    {}{};\n{}", before, keep, call_expression(function, model), after);
}

std::string context_expression(const Function& function) {
  if (!is_view(function) && !is_brief_if_tiny(function)) return "ctx";
  std::vector<std::string> tensors;
  for (const Argument& argument : function.arguments) {
    if (argument.type.base == "Tensor") tensors.push_back(c_name(argument.name));
  }
  return fmt::format("if_{}(ctx, {})", is_view(function) ? "strided" : "tiny",
                     fmt::join(tensors, ", "));
}

std::string definition(const Function& function, const Model& model) {
  const std::string prototype = c_prototype(function.symbol, function.c);
  if (!function.unavailable.empty()) {
    return fmt::format("{} {{\n  report_unavailable(ctx, {});\n  return {{}};\n}}\n\n", prototype,
                       quote(function.unavailable));
  }
  return fmt::format("{} {{\n  return guarded({}, [&](Context& context_) {{\n{}  }});\n}}\n\n",
                     prototype, context_expression(function), body(function, model));
}

SourceFile source(const std::string& name, const std::set<std::string>& includes,
                  const std::string& definitions) {
  std::string text = fmt::format("// {}\n#include \"boundary.h\"\n", kGeneratedNotice);
  for (const std::string& include : includes) text += fmt::format("#include {}\n", quote(include));
  return {fmt::format("generated/{}.cpp", name),
          fmt::format("{}\nusing namespace torchc;\nusing namespace torchc::capi;\n\n{}", text,
                      definitions)};
}

void add_type_includes(const Function& function, const Model& model, std::set<std::string>& all) {
  for (const auto* arguments : {&function.arguments, &function.schema.returns}) {
    for (const Argument& argument : *arguments) all.insert(type_info(model, argument.type).include);
  }
  all.erase("");
}

// Declares, for the core, the C++ function that each constructor's schema promises.
std::string constructor_declaration(const Function& function, const Model& model) {
  const size_t split = function.callee.rfind("::");
  return fmt::format("namespace torchc::{} {{ {} {}(const Arguments& arguments); }}\n",
                     function.callee.substr(0, split),
                     type_info(model, function.schema.returns.at(0).type).cpp_type,
                     function.callee.substr(split + 2));
}

void emit_group(const Model& model, const Group& group, Files& files) {
  std::set<std::string> includes(group.includes.begin(), group.includes.end());
  std::set<std::string> constructors;
  std::set<std::string> constructed = {"runtime/arguments.h"};
  std::string definitions;
  for (const Function& function : model.functions) {
    if (function.group != group.name || function.kind == Function::Kind::Primitive) continue;
    add_type_includes(function, model, includes);
    definitions += definition(function, model);
    if (function.kind == Function::Kind::Constructor) {
      constructors.insert(constructor_declaration(function, model));
      constructed.insert(type_info(model, function.schema.returns.at(0).type).include);
    }
  }
  includes.insert(fmt::format("torchc/{}.h", group.name));
  includes.insert(fmt::format("constructors/{}.h", group.name));
  files.push_back(source(group.name, includes, definitions));
  files.push_back(
      {fmt::format("generated/constructors/{}.h", group.name),
       fmt::format("// {}\n#pragma once\n\n#include \"{}\"\n\n{}", kGeneratedNotice,
                   fmt::join(constructed, "\"\n#include \""), fmt::join(constructors, ""))});
}

}  // namespace

Files emit_wrappers(const Model& model) {
  std::vector<std::string> shards(kOperatorFiles);
  size_t count = 0;
  for (const Function& function : model.functions) {
    if (function.kind != Function::Kind::Operator) continue;
    shards[count++ % kOperatorFiles] += definition(function, model);
  }
  Files files;
  for (size_t index = 0; index < kOperatorFiles; ++index) {
    files.push_back(
        source(fmt::format("operators_{}", index),
               {"empty_list.h", "if_brief.h", "tensor/outs.h", "torchc/operators.h",
                "torchc/operators_unstable.h", "tuning/route.h", "tuning/tiny.h", "tuning/views.h"},
               shards[index]));
  }
  for (const Group& group : model.groups) emit_group(model, group, files);
  return files;
}

}  // namespace torchc::generator
