#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <optional>

// Seeds cross the ABI as the bits of a uint64.
namespace torchc::random {

at::Generator make(at::Device device);
at::Generator default_generator(at::Device device);
void manual_seed_all(int64_t seed);

void manual_seed(at::Generator self, int64_t seed);
int64_t seed(at::Generator self);
int64_t initial_seed(at::Generator self);
at::Tensor get_state(at::Generator self);
void set_state(at::Generator self, const at::Tensor& state);

}  // namespace torchc::random
