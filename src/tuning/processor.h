// What this processor and the TORCHC_KERNELS variable allow.
#pragma once

#include <optional>

#include "runtime/error.h"
#include "tuning/simd/routines.h"

namespace torchc::tuning {

// The processors on which a kernel has been measured to beat LibTorch's. AMD's need AVX2.
enum class Wins : uint8_t { Everywhere, OnAmd };

// Never true in a build without Highway.
bool is_used_here(Wins wins);

// Only for kernels that are used here.
const simd::Routines& routines();

// What is wrong with the variable, if anything. The words that it knows still hold.
const std::optional<Error>& bad_setting();

// `avx512`, `avx2`, `baseline`, or `none` in a build without Highway.
const char* instruction_set();

}  // namespace torchc::tuning
