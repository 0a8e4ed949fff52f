#include <fmt/format.h>

#include "emitters.h"
#include "types.h"

namespace torchc::generator {

Files emit_lock(const Model& model) {
  std::map<std::string, std::string> lines;
  for (const Function& function : model.functions) {
    if (!function.stable) continue;
    lines[function.symbol] = function.kind == Function::Kind::Primitive
                                 ? c_prototype("", function.c)
                                 : function.schema.text;
  }
  for (const Exclusion& exclusion : model.excluded) {
    if (!exclusion.lockable_symbol.empty()) lines[exclusion.lockable_symbol] = exclusion.schema;
  }
  for (const auto& [name, type] : model.types) {
    for (const Enumerator& value : type.enumerators) {
      lines[c_enumerator(type, value)] = fmt::format("= {}", value.value);
    }
  }
  for (const CCallbackType& type : model.callback_types) {
    lines[type.name] = "typedef " + c_prototype("(*)", type.c);
  }
  for (const CStruct& record : model.structs) {
    std::string& line = lines[record.name] = "struct";
    for (const CParameter& field : record.fields) {
      line += fmt::format(" {} {}{};", field.type, field.name,
                          field.array_length > 0 ? fmt::format("[{}]", field.array_length) : "");
    }
  }
  std::string text = "# The stable ABI. Once released, lines are only added. Run `make lock`.\n";
  for (const auto& [name, declaration] : lines) text += fmt::format("{} {}\n", name, declaration);
  return {{"generated/abi.lock", text}};
}

}  // namespace torchc::generator
