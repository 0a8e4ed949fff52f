// CUDA through LibTorch's device-neutral interfaces, so that every build compiles it.
#pragma once

#include "runtime/value.h"

namespace torchc::cuda {

std::optional<std::string> unavailable_reason();
bool is_available();
int64_t device_count();

// LibTorch has many ways to say that there is no CUDA. This makes each of them one, with the
// reason.
Error explained(const Error& error);

// Starts CUDA and gives the device with its index; absent, the current one. Fails, with the reason,
// if there is no such device.
at::Device resolve(std::optional<at::Device> device);

std::string device_name(std::optional<at::Device> device);
void synchronize(std::optional<at::Device> device);
void manual_seed(int64_t seed);
void manual_seed_all(int64_t seed);

Value memory_stats(std::optional<at::Device> device);
void reset_peak_memory_stats(std::optional<at::Device> device);
void empty_cache();
// On all devices. It never starts CUDA.
int64_t allocated_bytes() noexcept;

}  // namespace torchc::cuda
