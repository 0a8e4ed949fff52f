#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "emitters.h"
#include "operator_traits.h"
#include "types.h"

namespace torchc::generator {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const Literal& literal) {
  switch (literal.kind) {
    case Literal::Kind::None: return nullptr;
    case Literal::Kind::Bool: return literal.text == "True";
    case Literal::Kind::Int: return std::stoll(literal.text);
    case Literal::Kind::Float:
      // JSON has no infinity.
      return literal.text.ends_with("inf") ? Json(literal.text) : Json(std::stod(literal.text));
    case Literal::Kind::String:
    case Literal::Kind::Name: return literal.text;
    case Literal::Kind::List: break;
  }
  Json items = Json::array();
  for (const Literal& item : literal.items) items.push_back(describe(item));
  return items;
}

// Flags that are false are left out, which halves the file.
Json describe_type(const Argument& argument) {
  const Type& type = argument.type;
  Json json = {{"name", argument.name}, {"type", type.base}};
  if (type.list) json["list"] = true;
  if (type.size > 0) json["size"] = type.size;
  if (type.optional) json["optional"] = true;
  if (type.optional_elements) json["optional_elements"] = true;
  if (type.written) json["written"] = true;
  if (!type.alias.empty()) json["alias"] = type.alias;
  return json;
}

Json describe(const Argument& argument, const Model& model) {
  Json json = describe_type(argument);
  if (argument.keyword_only) json["keyword_only"] = true;
  if (argument.default_value) json["default"] = describe(resolved_default(argument, model));
  return json;
}

Json describe(const Result& result, const Model& model) {
  Json json = describe_type(result.declared);
  const TypeInfo& type = result_type(model, result.declared.type);
  json["as"] = type.name;
  switch (result.delivery) {
    case Result::Delivery::Returned: json["delivery"] = "returned"; break;
    case Result::Delivery::Written: json["delivery"] = "written"; break;
    case Result::Delivery::InPlace: json["delivery"] = "in_place"; break;
  }
  if (!result.parameter.empty()) json["parameter"] = result.parameter;
  json["owned"] =
      type.passing == TypeInfo::Passing::Handle && result.delivery != Result::Delivery::InPlace;
  return json;
}

Json describe(const std::vector<CParameter>& parameters) {
  Json all = Json::array();
  for (const CParameter& parameter : parameters) {
    Json json = {{"name", parameter.name}, {"type", parameter.type}};
    if (parameter.nullable) json["nullable"] = true;
    if (parameter.array_length > 0) json["length"] = parameter.array_length;
    all.push_back(std::move(json));
  }
  return all;
}

Json describe(const CSignature& signature) {
  return {{"returns", signature.returns}, {"parameters", describe(signature.parameters)}};
}

const char* kind_name(Function::Kind kind) {
  switch (kind) {
    case Function::Kind::Operator: return "operator";
    case Function::Kind::Function: return "function";
    case Function::Kind::Constructor: return "constructor";
    case Function::Kind::Primitive: break;
  }
  return "primitive";
}

Json describe(const Function& function, const Model& model) {
  Json json = {{"symbol", function.symbol},
               {"kind", kind_name(function.kind)},
               {"group", function.group},
               {"stable", function.stable}};
  if (!function.doc.empty()) json["doc"] = function.doc;
  if (function.kind != Function::Kind::Primitive) {
    json["namespace"] = function.schema.name_space;
    json["name"] = function.schema.name;
    json["overload"] = function.schema.overload;
    json["schema"] = function.schema.text;
    if (!function.variants.empty()) json["variants"] = function.variants;
    if (!function.python_module.empty()) json["python_module"] = function.python_module;
    if (!function.unavailable.empty()) json["unavailable"] = function.unavailable;
    if (is_view(function) || is_brief_if_tiny(function)) json["can_be_brief"] = true;
    if (is_random(function)) json["random"] = true;
    json["arguments"] = Json::array();
    for (const Argument& argument : function.arguments) {
      json["arguments"].push_back(describe(argument, model));
    }
    json["results"] = Json::array();
    for (const Result& result : function.results)
      json["results"].push_back(describe(result, model));
  }
  json["c"] = describe(function.c);
  return json;
}

Json describe(const TypeInfo& type) {
  constexpr std::array kPassing = {"plain", "enum", "handle", "pointer"};
  Json json = {{"name", type.name},
               {"c_type", type.c_type},
               {"passing", kPassing.at(static_cast<size_t>(type.passing))}};
  if (!type.doc.empty()) json["doc"] = type.doc;
  for (const Enumerator& value : type.enumerators) json["values"][value.name] = value.value;
  return json;
}

// One item a line, so that the file can be searched and compared as text.
template <class Items, class Describe>
std::string section(std::string_view name, const Items& items, const Describe& describe_item) {
  std::vector<std::string> lines;
  lines.reserve(items.size());
  for (const auto& item : items) lines.push_back(Json(describe_item(item)).dump());
  return fmt::format("\"{}\":[\n{}\n]", name, fmt::join(lines, ",\n"));
}

// `text` has each item of a section on a line of its own, in the model's order.
Json index_of(const std::string& text, const Model& model) {
  size_t line_end = 0;
  const auto enter = [&](std::string_view name) {
    line_end = text.find('\n', text.find(fmt::format("\n\"{}\":[", name)) + 1);
  };
  const auto next_place = [&] {
    const size_t start = line_end + 1;
    line_end = text.find('\n', start);
    return Json::array({start, text.rfind('}', line_end) + 1 - start});
  };
  Json index;
  enter("types");
  for (size_t count = model.types.size(); count > 0; --count)
    index["types"].push_back(next_place());
  enter("functions");
  for (const Function& function : model.functions) {
    const bool primitive = function.kind == Function::Kind::Primitive;
    index["functions"][primitive ? "" : function.schema.name_space][function.schema.name].push_back(
        next_place());
  }
  return index;
}

}  // namespace

Files emit_description(const Model& model) {
  const std::vector<std::string> sections = {
      fmt::format("\"version\":{}", Json(model.version).dump()),
      fmt::format("\"libtorch_version\":{}", Json(model.libtorch_version).dump()),
      section("types", model.types, [](const auto& named) { return describe(named.second); }),
      section("structs", model.structs,
              [](const CStruct& item) {
                return Json{
                    {"name", item.name}, {"doc", item.doc}, {"fields", describe(item.fields)}};
              }),
      section("callback_types", model.callback_types,
              [](const CCallbackType& item) {
                return Json{{"name", item.name}, {"doc", item.doc}, {"c", describe(item.c)}};
              }),
      section("excluded", model.excluded,
              [](const Exclusion& item) {
                return Json{{"schema", item.schema}, {"reason", item.reason}};
              }),
      section("functions", model.functions,
              [&](const Function& function) { return describe(function, model); })};
  const std::string json = fmt::format("{{\n{}\n}}\n", fmt::join(sections, ",\n"));
  return {{"share/torchc/api.json", json},
          {"generated/api_json.cpp",
           fmt::format("// {}\n#include \"torchc/description.h\"\n\n"
                       "const char* torchc_api_json(void) {{ return R\"json({})json\"; }}\n\n"
                       "const char* torchc_api_index(void) {{ return R\"json({})json\"; }}\n",
                       kGeneratedNotice, json, index_of(json, model).dump())}};
}

}  // namespace torchc::generator
