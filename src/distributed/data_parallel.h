#pragma once

#include "distributed/process_group.h"
#include "nn/module.h"

namespace torchc::distributed {

// Whether backward averages gradients; off, they only accumulate, as under Python's no_sync.
void set_gradient_sync(const nn::ModulePtr& module, bool enabled);

}  // namespace torchc::distributed
