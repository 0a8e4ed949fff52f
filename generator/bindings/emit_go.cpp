#include <fmt/format.h>

#include "bindings/go_function.h"
#include "bindings/go_text.h"
#include "bindings/languages.h"
#include "text.h"

namespace torchc::generator {
namespace {

// Go refuses an unused import, so each depends on a use outside the comments.
std::string imports(const std::string& body) {
  std::string code;
  for (const std::string& line : split(body, '\n')) code += line.substr(0, line.find("//")) + "\n";
  std::string text;
  for (const std::string_view path :
       {"cmp", "math", "unsafe", "torchc", "torchc/internal/abi", "torchc/internal/core"}) {
    if (code.find(fmt::format("{}.", path.substr(path.rfind('/') + 1))) != std::string::npos) {
      text += quote(path) + "\n";
    }
  }
  return "import (\n" + text + ")\n";
}

std::string package_name(std::string package) {
  std::erase(package, '_');
  if (package == "init") return "nninit";  // Go keeps that name for functions
  return package.empty() ? "torchc" : package;
}

SourceFile file(const std::string& package, const std::string& stem, const std::string& body,
                const std::string& doc = "") {
  return {
      fmt::format("go/{}{}_generated.go", package.empty() ? "" : package_name(package) + "/", stem),
      fmt::format("{}{}package {}\n\n{}{}", kGoNotice, doc, package_name(package), imports(body),
                  body)};
}

std::string handle_type(const TypeInfo& type, Names& names) {
  const std::string name = type_name(type);
  for (const std::string suffix : {"", ".Free", ".Keep", ".IsNone"})
    names.claim(name + suffix, "the type " + type.name);
  std::string text =
      fmt::format(R"(
{1}type {0} core.Handle

// Free releases the handle now. It is never needed, and a second call is harmless.
func (h {0}) Free() {{ core.Handle(h).Free() }}

// Keep returns a second handle to the same object, which outlives every scope.
func (h {0}) Keep(c *Context) {0} {{ return {0}(core.Handle(h).Keep((*core.Context)(c))) }}

// IsNone reports whether this is the zero {0}, which stands for None.
func (h {0}) IsNone() bool {{ return core.ID(h) == 0 }}
)",
                  name, wrap(fmt::format("{} is a handle. {}", name, type.doc), "// "));
  // A value has ToTensor from its schema.
  if (name == "Value" || name == "Tensor") return text;
  names.claim("Value.To" + name, "the type " + type.name);
  return text + fmt::format(R"(
// To{0} returns the {0} that the value holds.
func (v Value) To{0}(c *Context) {0} {{ return {0}(core.Handle(v).Unwrap((*core.Context)(c))) }}
)",
                            name);
}

std::string enum_type(const TypeInfo& type, Names& names) {
  const std::string name = type_name(type);
  names.claim(name, "the type " + type.name);
  std::string constants;
  std::string cases;
  for (const Enumerator& enumerator : type.enumerators) {
    const std::string constant = go_constant(type, enumerator.name);
    names.claim(constant, "a value of " + type.name);
    constants += fmt::format("{} {} = {}\n", constant, name, enumerator.value);
    cases += fmt::format("case {}:\nreturn {}\n", constant, quote(enumerator.name));
  }
  return fmt::format(
      "\n{1}type {0} int32\n\n// The values of {0}.\nconst (\n{2})\n\n"
      "// String returns the value's name.\n"
      "func (e {0}) String() string {{\nswitch e {{\n{3}}}\nreturn \"invalid {0}\"\n}}\n",
      name, wrap(fmt::format("{} is an enum. {}", name, type.doc), "// "), constants, cases);
}

}  // namespace

Files emit_go(const Model& model) {
  std::map<std::string, Names> names;
  std::string types;
  for (const TypeInfo* type : public_types(model, TypeInfo::Passing::Handle)) {
    types += handle_type(*type, names[""]);
  }
  for (const TypeInfo* type : public_types(model, TypeInfo::Passing::Enum)) {
    types += enum_type(*type, names[""]);
  }

  // The root has a file for each schema file, and any other package has one.
  std::map<std::string, std::string> root = {{"types", types}};
  std::map<std::string, std::string> packages;
  for (const Wrapper& wrapper : plan_wrappers(model)) {
    (wrapper.package.empty() ? root[wrapper.function->group] : packages[wrapper.package]) +=
        go_function(wrapper, model, names[package_name(wrapper.package)]);
  }
  Files files;
  for (const auto& [group, body] : root) files.push_back(file("", group, body));
  for (const auto& [package, body] : packages) {
    const std::string doc =
        fmt::format("Package {} is torchc's name space {}. {}", package_name(package), package,
                    package_doc(model, package));
    files.push_back(file(package, package, body, wrap(doc, "// ")));
  }
  return files;
}

}  // namespace torchc::generator
