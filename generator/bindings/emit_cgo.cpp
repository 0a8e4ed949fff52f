// cgo's time grows with the square of the C names that a file can see: a minute for all of
// torchc.h. So Go sees one C function for each shape of signature, which picks the library's
// function by number. They have a package of their own, which changes only with the ABI.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bindings/go_text.h"
#include "bindings/languages.h"

namespace torchc::generator {
namespace {

// How a class of C types crosses.
struct Word {
  char letter;
  const char* go_type;
  const char* c_type;
};

Word word_of(const std::string& c_type, const Model& model) {
  // Not void*, for which cgo adds a check to every call.
  if (c_type.ends_with('*')) return {'p', "unsafe.Pointer", "char*"};
  if (c_type == "bool") return {'b', "bool", "bool"};
  if (c_type == "int64_t") return {'i', "int", "int64_t"};
  if (c_type == "double") return {'f', "float64", "double"};
  for (const auto& [name, type] : model.types) {
    if (type.c_type != c_type) continue;
    if (type.passing == TypeInfo::Passing::Enum) return {'e', "int32", "int32_t"};
    return {'h', "uint64", "uint64_t"};
  }
  throw InputError(fmt::format("the C type {} has no Go form", c_type));
}

struct Shape {
  Word result{};
  std::vector<Word> parameters;
  std::vector<const Function*> functions;

  [[nodiscard]] std::string name() const {
    std::string text = fmt::format("torchc_go_{}_", result.letter);
    for (const Word& word : parameters) text += word.letter;
    return text;
  }

  // Each parameter, in the form that `write` gives for its word and its name.
  template <class Write>
  [[nodiscard]] std::string each(const Write& write) const {
    std::vector<std::string> all;
    all.reserve(parameters.size());
    for (size_t place = 0; place < parameters.size(); ++place) {
      all.push_back(write(parameters[place], fmt::format("p{}", place), place));
    }
    return fmt::to_string(fmt::join(all, ", "));
  }
};

std::string c_prototype(const Shape& shape) {
  return fmt::format("{} {}(int which, bool has_turn, {})", shape.result.c_type, shape.name(),
                     shape.each([](const Word& word, const std::string& name, size_t) {
                       return fmt::format("{} {}", word.c_type, name);
                     }));
}

std::string c_definition(const Shape& shape) {
  std::string cases;
  for (size_t which = 0; which < shape.functions.size(); ++which) {
    const Function& function = *shape.functions[which];
    const auto argument = [&](const Word& word, const std::string& name, size_t place) {
      const std::string& type = function.c.parameters[place].type;
      if (word.letter == 'h') return fmt::format("({}){{{}}}", type, name);
      return word.letter == 'p' ? fmt::format("({}){}", type, name) : name;
    };
    cases += fmt::format("    case {}: return {}({}){};\n", which, function.symbol,
                         shape.each(argument), shape.result.letter == 'h' ? ".id" : "");
  }
  return fmt::format(
      "\n{} {{\n  TORCHC_GO_CALL(has_turn);\n  switch (which) {{\n{}  }}\n  return 0;\n}}\n",
      c_prototype(shape), cases);
}

std::string go_definitions(const Shape& shape) {
  // The first is the context, which also says when the call may begin.
  const std::string parameters =
      shape.each([](const Word& word, const std::string& name, size_t place) {
        return name + " " + (place == 0 ? "Context" : word.go_type);
      });
  const std::string converted =
      shape.each([](const Word& word, const std::string& name, size_t place) {
        if (place == 0) return fmt::format("C.uint64_t({}.ID)", name);
        return word.letter == 'p' ? fmt::format("(*C.char)({})", name)
                                  : fmt::format("C.{}({})", word.c_type, name);
      });
  const std::string passed =
      shape.each([](const Word&, const std::string& name, size_t) { return name; });
  std::string text = fmt::format(
      "\nfunc {0}(which C.int, {1}) {2} {{\nturn := p0.Enter()\ndefer turn.Leave()\n"
      "return {2}(C.{0}(which, C.bool(turn), {3}))\n}}\n",
      shape.name(), parameters, shape.result.go_type, converted);
  for (size_t which = 0; which < shape.functions.size(); ++which) {
    text += fmt::format("\nfunc {}({}) {} {{\nreturn {}({}, {})\n}}\n",
                        abi_name(*shape.functions[which]), parameters, shape.result.go_type,
                        shape.name(), which, passed);
  }
  return text;
}

}  // namespace

Files emit_cgo(const Model& model) {
  std::map<std::string, Shape> shapes;
  for (const Wrapper& wrapper : plan_wrappers(model)) {
    Shape shape{.result = word_of(wrapper.function->c.returns, model)};
    for (const CParameter& parameter : wrapper.function->c.parameters) {
      shape.parameters.push_back(word_of(parameter.type, model));
    }
    shapes.emplace(shape.name(), shape).first->second.functions.push_back(wrapper.function);
  }
  std::string prototypes;
  std::string c_code;
  std::string go_code;
  for (const auto& [name, shape] : shapes) {
    prototypes += c_prototype(shape) + ";\n";
    c_code += c_definition(shape);
    go_code += go_definitions(shape);
  }
  return {{"go/internal/abi/abi_generated.go",
           fmt::format(
               "{}// Package abi has the library's functions under plain Go types.\npackage abi\n\n"
               "/*\n#include <stdbool.h>\n#include <stdint.h>\n\n{}*/\nimport \"C\"\n\nimport "
               "\"unsafe\"\n{}",
               kGoNotice, prototypes, go_code)},
          {"go/internal/abi/dispatch_generated.go",
           fmt::format("{}package abi\n\n/*\n#cgo pkg-config: torchc\n#cgo CFLAGS: -O1 -g0\n"
                       "#include <torchc.h>\n\n#include \"callers.h\"\n{}*/\nimport \"C\"\n",
                       kGoNotice, c_code)}};
}

}  // namespace torchc::generator
