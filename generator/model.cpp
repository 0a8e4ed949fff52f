#include "model.h"

#include <fmt/format.h>

#include "readers.h"
#include "types.h"

namespace torchc::generator {
namespace {

// C has one name space for functions and types.
void check_collisions(const Model& model) {
  std::map<std::string, std::string> owners;
  for (const auto& [name, type] : model.types) owners.emplace(type.c_type, "the type " + name);
  for (const CStruct& record : model.structs) owners.emplace(record.name, "a struct");
  for (const CCallbackType& type : model.callback_types) owners.emplace(type.name, "a typedef");
  for (const Function& function : model.functions) {
    const std::string owner =
        fmt::format("{} ({})", function.schema.overload_name(), function.origin);
    const auto [existing, added] = owners.emplace(function.symbol, owner);
    if (!added) {
      throw InputError(fmt::format("{}: {} collides with {} over the name {}", function.origin,
                                   function.schema.overload_name(), existing->second,
                                   function.symbol));
    }
  }
}

}  // namespace

Model build_model(const Inputs& inputs) {
  Model model{.version = inputs.version,
              .libtorch_version = inputs.libtorch_version,
              .types = builtin_types()};
  for (const SourceFile& header : inputs.headers) read_header(header, model);
  read_schema_files(inputs.schemas, model);
  read_operators(inputs.native_functions, inputs.lock, model);
  check_collisions(model);
  return model;
}

}  // namespace torchc::generator
