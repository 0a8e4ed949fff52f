#pragma once

#include "nn/module.h"

namespace torchc::nn {

Value state_dict(const ModulePtr& self, bool keep_vars = false);

// Returns {"missing_keys": [...], "unexpected_keys": [...]}. A failure changes nothing.
Value load_state_dict(const ModulePtr& self, const Value& state, bool strict = true,
                      bool assign = false);

}  // namespace torchc::nn
