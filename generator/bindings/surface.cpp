#include "bindings/surface.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "bindings/names.h"
#include "text.h"

namespace torchc::generator {
namespace {

using Words = std::set<std::string>;

// Python has these name spaces' functions in `torch` itself.
const Words kRootNameSpaces = {"aten", "io", "random", "runtime"};

// An operator's usual overload goes by the bare name. No name depends on which siblings exist, so
// the operators whose unnamed overload has taken the bare name are listed.
const Words kUsualOverloads = {"Tensor", "Tensor_Tensor", "input",     "int",
                               "self",   "src",           "using_ints"};
const Words kBareNameTaken = {
    "clamp", "clamp_",   "clamp_max",       "clamp_max_", "clamp_min",    "clamp_min_", "clip",
    "clip_", "linspace", "miopen_ctc_loss", "logspace",   "randint_like", "narrow",     "where"};

std::string wrapper_name(const Function& function) {
  const Schema& schema = function.schema;
  const bool bare = function.kind == Function::Kind::Operator &&
                    (kUsualOverloads.contains(schema.overload) || schema.name == "empty") &&
                    !kBareNameTaken.contains(schema.name) && schema.overload != "out";
  const bool in_place = (schema.name.ends_with('_') && !schema.name.ends_with("__")) ||
                        schema.overload.ends_with('_');
  return fmt::format("{}{}",
                     fmt::join(split(schema.name + "_" + (bare ? "" : schema.overload), '_'), "_"),
                     in_place ? "_" : "");
}

const TypeInfo* owner_of(const Function& function, const Model& model) {
  if (function.kind == Function::Kind::Operator) {
    const bool on_tensor = !function.arguments.empty() &&
                           function.arguments[0].type.base == "Tensor" &&
                           !function.arguments[0].type.list && !function.arguments[0].type.optional;
    return on_tensor ? &model.types.at("Tensor") : nullptr;
  }
  for (const auto& [name, type] : model.types) {
    if (type.passing == TypeInfo::Passing::Handle &&
        short_name(type) == function.schema.name_space) {
      return &type;
    }
  }
  return nullptr;
}

Wrapper plan(const Function& function, const Model& model) {
  Wrapper wrapper{
      .function = &function, .owner = owner_of(function, model), .name = wrapper_name(function)};
  if (wrapper.owner == nullptr && !kRootNameSpaces.contains(function.schema.name_space)) {
    wrapper.package = function.schema.name_space;
  }
  for (const Argument& argument : function.arguments) {
    const bool first = &argument == function.arguments.data();
    // A container is written with its items, though they have a default.
    const bool items = first && function.kind == Function::Kind::Constructor &&
                       argument.type.list && function.arguments.size() == 1 &&
                       argument.type.size == 0;
    if (first && wrapper.owner != nullptr &&
        (argument.name == "self" || function.kind == Function::Kind::Operator)) {
      wrapper.receiver = &argument;
    } else if (argument.name == "arguments" && argument.type.base == "Value") {
      // Nearly every call has some, and the language's None is a value too.
      wrapper.required.emplace_back(argument).default_value.reset();
      wrapper.required.back().type.optional = false;
    } else if (argument.default_value && !items) {
      wrapper.defaulted.push_back(argument);
    } else {
      wrapper.required.emplace_back(argument).default_value.reset();
    }
  }
  return wrapper;
}

// Options are a struct in both languages, and a shape is quicker to read from a tensor's info.
bool is_written_by_hand(const Function& function) {
  return function.kind == Function::Kind::Primitive || function.schema.name_space == "options" ||
         function.symbol == "torchc_tensor_shape";
}

}  // namespace

std::string Wrapper::origin() const {
  return fmt::format("{}::{} ({})", function->schema.name_space, function->schema.overload_name(),
                     function->origin);
}

bool Wrapper::takes_plain_options() const {
  return defaulted.size() == 1 && defaulted[0].type.base == "Options";
}

std::string Wrapper::options_name() const {
  const bool qualified = owner != nullptr && owner->name != "Tensor";
  std::string text = (qualified ? type_name(*owner) : "") + pascal_case(name);
  if (text.ends_with('_')) text.replace(text.size() - 1, 1, "InPlace");
  return text + "Options";
}

std::vector<Wrapper> plan_wrappers(const Model& model) {
  std::vector<Wrapper> wrappers;
  for (const Function& function : model.functions) {
    if (function.stable && !is_written_by_hand(function)) wrappers.push_back(plan(function, model));
  }
  return wrappers;
}

std::string package_doc(const Model& model, const std::string& package) {
  std::vector<std::string> docs;
  for (const Group& group : model.groups) {
    if (std::ranges::any_of(model.functions, [&](const Function& function) {
          return function.schema.name_space == package && function.group == group.name &&
                 group.name.starts_with(package);
        })) {
      docs.push_back(group.doc);
    }
  }
  return fmt::to_string(fmt::join(docs, " "));
}

std::string short_name(const TypeInfo& type) {
  return type.c_type.substr(std::string_view("torchc_").size());
}

std::string type_name(const TypeInfo& type) { return pascal_case(short_name(type)); }

std::vector<const TypeInfo*> public_types(const Model& model, TypeInfo::Passing passing) {
  static const Words kHidden = {"Context", "IndexKind", "Options", "ScalarKind"};
  std::vector<const TypeInfo*> types;
  for (const auto& [name, type] : model.types) {
    if (type.passing == passing && !kHidden.contains(name)) types.push_back(&type);
  }
  return types;
}

std::vector<Literal> items_of(const Literal& literal) {
  return literal.kind == Literal::Kind::List ? literal.items : std::vector{literal};
}

}  // namespace torchc::generator
