#include <algorithm>
#include <filesystem>

#include "readers.h"
#include "text.h"
#include "types.h"
#include "yaml.h"

namespace torchc::generator {
namespace {

std::vector<int> version_numbers(const std::string& version) {
  std::vector<int> numbers;
  for (const std::string& part : split(version, '.')) numbers.push_back(std::stoi(part));
  return numbers;
}

void check_keys(const YAML::Node& entry, const std::vector<std::string>& known) {
  for (const auto& field : entry) {
    if (std::ranges::count(known, field.first.Scalar()) == 0) {
      throw InputError(fmt::format("unknown key '{}'", field.first.Scalar()));
    }
  }
}

void add_type(TypeInfo type, const YAML::Node& entry, Model& model) {
  type.c_type = "torchc_" + required_text(entry, "c_name");
  type.doc = squeeze(required_text(entry, "doc"));
  type.group = model.groups.back().name;
  type.include = optional_text(entry, "include");
  if (!model.types.emplace(type.name, type).second) {
    throw InputError(fmt::format("the type {} is declared twice", type.name));
  }
}

void read_handle(const YAML::Node& entry, Model& model) {
  check_keys(entry, {"handle", "c_name", "cpp", "include", "doc"});
  add_type({.name = required_text(entry, "handle"),
            .cpp_type = required_text(entry, "cpp"),
            .passing = TypeInfo::Passing::Handle},
           entry, model);
}

// Each value is `name: [number, C++]`, then the first LibTorch that has it, if some lack it.
void read_enum(const YAML::Node& entry, Model& model) {
  check_keys(entry, {"enum", "c_name", "cpp", "include", "doc", "values"});
  TypeInfo type{.name = required_text(entry, "enum"),
                .cpp_type = required_text(entry, "cpp"),
                .passing = TypeInfo::Passing::Enum};
  for (const auto& field : entry["values"]) {
    const YAML::Node& row = field.second;
    const bool present = row.size() < 3 || version_numbers(model.libtorch_version) >=
                                               version_numbers(row[2].Scalar());
    const Enumerator value{.name = field.first.Scalar(),
                           .value = row[0].as<int>(),
                           .cpp = present ? type.cpp_type + "::" + row[1].as<std::string>() : ""};
    if (std::ranges::count(type.enumerators, value.value, &Enumerator::value) > 0) {
      throw InputError(fmt::format("{} has the value {} twice", type.name, value.value));
    }
    type.enumerators.push_back(value);
  }
  add_type(std::move(type), entry, model);
}

const TypeInfo* handle_named(const Model& model, const std::string& c_name) {
  for (const auto& [name, type] : model.types) {
    if (type.passing == TypeInfo::Passing::Handle && type.c_type == "torchc_" + c_name)
      return &type;
  }
  return nullptr;
}

// `func:` is a function. A handle's name, as in `module:`, is a constructor of that handle.
Function read_function(const YAML::Node& entry, const YAML::Node& file, const Model& model) {
  if (entry.size() == 0) throw InputError("the entry is empty");
  const std::string key = entry.begin()->first.Scalar();
  const TypeInfo* constructed = handle_named(model, key);
  if (key != "func" && constructed == nullptr) {
    throw InputError(
        fmt::format("an entry starts with func, enum, handle or a handle's name, "
                    "not '{}'",
                    key));
  }
  check_keys(entry, {key, "doc", "call", "modes", "variants"});
  Function function{.kind = key == "func" ? Function::Kind::Function : Function::Kind::Constructor,
                    .doc = squeeze(optional_text(entry, "doc")),
                    .variants = split(optional_text(entry, "variants"), ',')};
  Schema& schema = function.schema;
  schema = parse_schema(squeeze(required_text(entry, key)),
                        key == "func" ? Returns::Required : Returns::Absent);
  if (schema.name_space.empty()) {
    schema.name_space = required_text(file, "namespace");
    schema.text = schema.name_space + "::" + schema.text;
  }
  if (constructed != nullptr) {
    schema.returns = {{.type = {.base = constructed->name}}};
    schema.text += " -> " + constructed->name;
  }
  function.takes_modes = entry["modes"] && entry["modes"].as<bool>();
  function.callee = optional_text(entry, "call");
  if (function.callee.empty()) function.callee = optional_text(file, "call");
  if (function.callee.empty()) {
    function.callee = required_text(file, "implemented_in") + "::" + schema.name;
  }
  return function;
}

bool declares_type(const YAML::Node& entry) { return entry["handle"] || entry["enum"]; }

}  // namespace

void read_schema_files(const std::vector<SourceFile>& files, Model& model) {
  // Types first, so that a file can use those of any other.
  std::vector<YAML::Node> documents;
  for (const SourceFile& file : files) {
    const YAML::Node& document = documents.emplace_back(load_yaml(file));
    located(file.path + ":1", [&] {
      if (!document.IsMap()) throw InputError("expected a mapping with 'doc' and 'entries'");
      check_keys(document, {"doc", "namespace", "implemented_in", "call", "includes", "entries"});
      model.groups.push_back({.name = std::filesystem::path(file.path).stem(),
                              .doc = squeeze(required_text(document, "doc")),
                              .includes = document["includes"].as<std::vector<std::string>>(
                                  std::vector<std::string>{})});
    });
    for_each_entry(file, document["entries"], [&](const YAML::Node& entry, const std::string&) {
      if (entry["handle"]) read_handle(entry, model);
      if (entry["enum"]) read_enum(entry, model);
    });
  }
  for (size_t index = 0; index < files.size(); ++index) {
    const YAML::Node& document = documents[index];
    for_each_entry(files[index], document["entries"],
                   [&](const YAML::Node& entry, const std::string& origin) {
                     if (declares_type(entry)) return;
                     Function function = read_function(entry, document, model);
                     function.origin = origin;
                     function.group = model.groups[index].name;
                     lower_to_c(function, model);
                     model.functions.push_back(std::move(function));
                   });
  }
}

}  // namespace torchc::generator
