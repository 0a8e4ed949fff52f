#include <fmt/format.h>

#include <set>

#include "bindings/languages.h"
#include "bindings/rust_function.h"
#include "text.h"

namespace torchc::generator {
namespace {

// These cannot reach a tensor, and either never change or have a lock. Any other type, and so any
// new one, stays on its thread.
const std::set<std::string> kThreadSafe = {"Generator", "Profiler", "Spelling", "Stream"};

struct Module {
  std::map<std::string, std::string> functions;  // by the type of their `impl`; "" for none
  std::string options;

  [[nodiscard]] std::string text() const {
    std::string all = "use crate::prelude::*;\n";
    for (const auto& [type, items] : functions) {
      all += type.empty() ? items : fmt::format("\nimpl {} {{{}}}\n", type, items);
    }
    return all + options;
  }
};

SourceFile file(const std::string& stem, const std::string& text) {
  return {fmt::format("rust/torchc/src/generated/{}.rs", stem),
          fmt::format("// {}\n\n{}", kGeneratedNotice, text)};
}

std::string types(const Model& model, Names& names) {
  std::string text;
  for (const TypeInfo* type : public_types(model, TypeInfo::Passing::Handle)) {
    const std::string name = type_name(*type);
    names.claim(name, "the type " + type->name);
    text += fmt::format("\nhandle! {{\n{}    {}: {}\n}}\n", wrap(type->doc, "    /// "), name,
                        type->c_type);
    if (name == "Value") continue;
    if (name != "Tensor" && name != "Module") text += fmt::format("opaque!({});\n", name);
    text += fmt::format("{}!({});\n", kThreadSafe.contains(name) ? "thread_safe" : "thread_bound",
                        name);
  }
  for (const TypeInfo* type : public_types(model, TypeInfo::Passing::Enum)) {
    names.claim(type_name(*type), "the type " + type->name);
    std::string values;
    for (const Enumerator& enumerator : type->enumerators) {
      values += fmt::format("        {} = {} as {},\n", pascal_case(enumerator.name),
                            enumerator.value, quote(enumerator.name));
    }
    text += fmt::format("\nenumeration! {{\n{}    {} {{\n{}    }}\n}}\n",
                        wrap(type->doc, "    /// "), type_name(*type), values);
  }
  return text;
}

}  // namespace

Files emit_rust(const Model& model) {
  std::map<std::string, Names> names;
  // The root has a file for each schema file, and any other module has one.
  std::map<std::string, Module> root;
  std::map<std::string, Module> packages;
  root["types"].options = types(model, names[""]);
  for (const Wrapper& wrapper : plan_wrappers(model)) {
    Module& module =
        wrapper.package.empty() ? root[wrapper.function->group] : packages[wrapper.package];
    const bool in_impl = wrapper.owner != nullptr && wrapper.owner->name != "Context";
    const RustItems items = rust_function(wrapper, model, names[wrapper.package]);
    module.functions[in_impl ? type_name(*wrapper.owner) : ""] += items.functions;
    module.options += items.options;
  }

  Files files;
  std::string index;
  for (const auto& [group, module] : root) {
    files.push_back(file("root_" + group, module.text()));
    index += fmt::format("mod root_{0};\npub use root_{0}::*;\n", group);
  }
  for (const auto& [package, module] : packages) {
    files.push_back(file(package, module.text()));
    index += fmt::format(
        "{}pub mod {};\n",
        wrap(fmt::format("The name space `{}`. {}", package, package_doc(model, package)), "/// "),
        package);
  }
  files.push_back(file("mod", index));
  return files;
}

}  // namespace torchc::generator
