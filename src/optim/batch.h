// Sorts a group's parameters into batches that take the same step in the same way.
#pragma once

#include "optim/rules.h"
#include "optim/state.h"

namespace torchc::optim {

enum class Route : uint8_t {
  Kernel,   // ours, for float32 and float64 on the CPU
  Fused,    // LibTorch's fused operators, which count steps on the device
  Foreach,  // plain operators, with the step's numbers worked out on the host
  Device,   // plain operators, with the step's numbers worked out on the device
};

struct Batch {
  Route route;
  bool new_state = false;
  std::vector<Parameter*> members;
  // Real views of the members' tensors; for a sparse gradient, copies of the rows that it holds.
  std::vector<at::Tensor> params;
  std::vector<at::Tensor> grads;
  rules::Buffers<std::vector<at::Tensor>> state;
  at::Tensor rows;

  // After the step, puts copied rows back.
  void finish(const Traits& traits) const;
};

// Also prepares each parameter's state. `has_fused` is whether LibTorch has a fused operator.
std::vector<Batch> make_batches(const Traits& traits, bool has_fused, const Arguments& options,
                                std::span<Parameter* const> stepping);

// Reads or writes a counter that is on the host.
double read_counter(const Parameter& parameter, std::string_view name);
void write_counter(Parameter& parameter, std::string_view name, double number);

}  // namespace torchc::optim
