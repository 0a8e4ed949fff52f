// Calling any operator in LibTorch's dispatcher by its name.
#pragma once

#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

#include "dispatch/ivalue.h"

namespace torchc::dispatch {

Value call(std::string_view name, const std::optional<Value>& arguments,
           const std::optional<Value>& keywords);

std::vector<std::string> schemas(std::string_view name);

void load_library(std::string_view path);

// Binds arguments to a schema as Python does, adding defaults. What `stack` holds already counts
// as the first arguments.
void bind_arguments(const c10::FunctionSchema& schema, const Value::Items& arguments,
                    const Value::Entries& keywords, torch::jit::Stack& stack,
                    Numbers numbers = Numbers::Strict);

}  // namespace torchc::dispatch
