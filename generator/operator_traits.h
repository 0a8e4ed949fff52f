// What an operator's entry says of its work.
#pragma once

#include "model.h"

namespace torchc::generator {

// Whether it writes an argument, or may give one back.
bool returns_alias(const Function& function);

// Whether, of strided tensors, it only makes views, and never copies or waits for a device.
bool is_view(const Function& function);

// Whether its time and its results' sizes are bounded by those of its tensors.
bool is_brief_if_tiny(const Function& function);

// Whether it may draw random numbers.
bool is_random(const Function& function);

// Whether autograd only passes the call on, when no argument is being differentiated.
bool can_bypass_autograd(const Function& function);

// One tensor that is passed to take a result.
bool is_out(const Argument& argument);
// Whether this input goes through tensor::Outs.
bool is_kept_apart_from_outs(const Function& function, const Argument& argument);

}  // namespace torchc::generator
