// Each reader adds one kind of input to the model.
#pragma once

#include "model.h"

namespace torchc::generator {

// The functions, structs and callback types of a hand-written public header.
void read_header(const SourceFile& header, Model& model);

void read_schema_files(const std::vector<SourceFile>& files, Model& model);

// The lock decides which operators are stable and their C signatures; `native_functions` decides
// how each is called, if it can be.
void read_operators(const SourceFile& native_functions, const SourceFile& lock, Model& model);

}  // namespace torchc::generator
