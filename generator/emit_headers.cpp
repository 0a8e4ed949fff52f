#include <fmt/format.h>

#include <algorithm>

#include "emitters.h"
#include "text.h"
#include "types.h"

namespace torchc::generator {
namespace {

std::string comment(const std::vector<std::string>& paragraphs) {
  std::string lines;
  for (std::string paragraph : paragraphs) {
    // Text must not end the comment or open another.
    for (const char* marker : {"*/", "/*"}) {
      for (size_t at = 0; (at = paragraph.find(marker)) != std::string::npos;) {
        paragraph.insert(at + 1, " ");
      }
    }
    lines += wrap(paragraph, " * ");
  }
  lines.replace(0, 1, "/").pop_back();
  return lines + " */\n";
}

SourceFile header(const std::string& name, const std::string& doc, const std::string& includes,
                  const std::string& body) {
  return {fmt::format("include/torchc/{}.h", name),
          fmt::format("{0}#ifndef TORCHC_{1}_H\n#define TORCHC_{1}_H\n\n{2}\n"
                      "TORCHC_BEGIN_DECLARATIONS\n\n{3}TORCHC_END_DECLARATIONS\n\n#endif\n",
                      comment({doc, std::string(kGeneratedNotice)}), upper(name), includes, body)};
}

std::string include(const std::string& name) {
  return fmt::format("#include \"torchc/{}.h\"\n", name);
}

// The operators need only the basic types, so a new kind of object does not compile them again.
std::string type_declarations(const Model& model, bool basic) {
  std::string text;
  for (const auto& [name, type] : model.types) {
    if ((type.group == "types") != basic) continue;
    if (type.passing == TypeInfo::Passing::Handle) {
      text += fmt::format("{0}typedef struct {1} {{\n  uint64_t id;\n}} {1};\n\n",
                          comment({type.doc}), type.c_type);
    } else if (type.passing == TypeInfo::Passing::Enum) {
      text += fmt::format("{}typedef int32_t {};\nenum {{\n", comment({type.doc}), type.c_type);
      for (const Enumerator& enumerator : type.enumerators) {
        text += fmt::format("  {} = {},\n", c_enumerator(type, enumerator), enumerator.value);
      }
      text += "};\n\n";
    }
  }
  return text;
}

// Lines break only between parameters.
std::string declaration(const Function& function) {
  std::string text = fmt::format("TORCHC_API {};", c_prototype(function.symbol, function.c));
  constexpr char kUnbreakable = '~';
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == ' ' && text[at - 1] != ',') text[at] = kUnbreakable;
  }
  text = trim(wrap(text, "    "));
  std::ranges::replace(text, kUnbreakable, ' ');
  return text;
}

SourceFile group_header(const Model& model, const Group& group, const std::string& types) {
  std::string body;
  for (const Function& function : model.functions) {
    if (function.group != group.name || function.kind == Function::Kind::Primitive) continue;
    body += fmt::format("{}{}\n\n", comment({function.schema.text, function.doc}),
                        declaration(function));
  }
  return header(group.name, group.doc, include("scalar") + include(types), body);
}

}  // namespace

Files emit_headers(const Model& model) {
  const std::string unstable = "Internal operators of LibTorch " + model.libtorch_version + ".";
  Files files = {
      header("types", "The basic handles and enums.", include("base"),
             type_declarations(model, true)),
      header("objects", "The other handles.", include("types"), type_declarations(model, false)),
      group_header(model, {"operators", "PyTorch's public operators."}, "types"),
      group_header(model, {"operators_unstable", unstable}, "types")};
  std::string includes = include("operators");
  for (const Group& group : model.groups) {
    if (group.name == "types") continue;
    files.push_back(group_header(model, group, "objects"));
    includes += include(group.name);
  }
  includes += fmt::format("#ifdef TORCHC_UNSTABLE\n{}#endif\n", include("operators_unstable"));
  files.push_back(header("generated", "Every function that has a schema.", includes,
                         fmt::format("#define TORCHC_VERSION {}\n\n", quote(model.version))));
  return files;
}

}  // namespace torchc::generator
