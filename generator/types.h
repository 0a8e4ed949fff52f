// The type table, and the rules that turn a schema into a C signature.
#pragma once

#include "model.h"

namespace torchc::generator {

// Enums and handles join these from the schema files.
std::map<std::string, TypeInfo> builtin_types();

const TypeInfo& type_info(const Model& model, const Type& type);

std::string symbol_of(const Schema& schema);

bool names_dimensions(const Schema& schema);

// Fills in the symbol, the arguments and results as C sees them, and the C signature.
void lower_to_c(Function& function, const Model& model);

// The name of an argument in C, where some words are taken.
std::string c_name(const std::string& argument_name);

// One C parameter for an argument, or two for a list.
std::vector<CParameter> c_parameters(const Argument& argument, const Model& model);

// Lists and text come back as a value handle; anything else as its own type.
const TypeInfo& result_type(const Model& model, const Type& type);

// Whether `function` takes one options handle in place of the schema's argument `name`.
bool is_folded_into_options(const Function& function, const std::string& name);

// An argument's default with its names resolved: `Mean` is 1, `long` is the enumerator `int64`.
Literal resolved_default(const Argument& argument, const Model& model);

// `TORCHC_DTYPE_FLOAT32`
std::string c_enumerator(const TypeInfo& type, const Enumerator& enumerator);

// `torchc_tensor torchc_relu(torchc_context ctx, torchc_tensor self)`
std::string c_prototype(const std::string& name, const CSignature& signature);

}  // namespace torchc::generator
