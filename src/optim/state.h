// One parameter's state: making it, keeping it beside its parameter, and loading it.
#pragma once

#include "optim/traits.h"
#include "runtime/arguments.h"

namespace torchc::optim {

struct Parameter {
  at::Tensor tensor;
  Arguments state;
};

bool is_wanted(const Slot& slot, const Arguments& options);

// Fails unless the state still fits the parameter's shape.
void check_state(const Traits& traits, const Parameter& parameter);

// Makes what is missing, and moves the rest after a parameter that has changed its device, dtype or
// memory format. Counters go to `counters`. Returns whether it made anything.
bool prepare_state(const Traits& traits, const Arguments& options, Parameter& parameter,
                   at::Device counters = at::kCPU);

// A checked copy of a saved state.
Arguments load_state(const Traits& traits, const at::Tensor& parameter, const Value& saved);

// Whether the same element lies at the same offset in both.
bool same_strides(const at::Tensor& first, const at::Tensor& second);

// A copy of `source` with the device, dtype and memory format of `model`.
at::Tensor copy_like(const at::Tensor& model, const at::Tensor& source);

}  // namespace torchc::optim
