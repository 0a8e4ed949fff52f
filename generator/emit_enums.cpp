#include <fmt/format.h>

#include <set>

#include "emitters.h"
#include "text.h"

namespace torchc::generator {

Files emit_enums(const Model& model) {
  std::set<std::string> includes;
  std::string tables;
  for (const auto& [name, type] : model.types) {
    if (type.passing != TypeInfo::Passing::Enum) continue;
    if (!type.include.empty()) includes.insert(type.include);
    std::string rows;
    for (const Enumerator& value : type.enumerators) {
      rows += fmt::format("      {{{}, {}, {}}},\n", value.value, quote(value.name),
                          value.cpp.empty() ? "std::nullopt" : value.cpp);
    }
    tables += fmt::format(
        "template <>\nstruct EnumTable<{0}> {{\n  static constexpr const char* kName = {1};\n"
        "  static constexpr EnumRow<{0}> kRows[] = {{\n{2}  }};\n}};\n\n",
        type.cpp_type, quote(type.c_type), rows);
  }
  std::string text =
      fmt::format("// {}\n#pragma once\n\n#include \"enum_table.h\"\n", kGeneratedNotice);
  for (const std::string& include : includes) text += fmt::format("#include {}\n", quote(include));
  return {{"generated/enum_tables.h",
           fmt::format("{}\nnamespace torchc::capi {{\n\n{}}}\n", text, tables)}};
}

}  // namespace torchc::generator
