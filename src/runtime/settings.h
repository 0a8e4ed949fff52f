// Versions, and the switches that hold for the whole process.
#pragma once

#include "runtime/value.h"

namespace torchc::settings {

std::string version();
std::string libtorch_version();
Value build_info();
std::string libtorch_config();
std::string parallel_info();

at::ScalarType default_dtype();
void set_default_dtype(at::ScalarType dtype);

bool is_deterministic();
void set_deterministic(bool enabled, bool warn_only);

bool is_matmul_tf32_allowed();
bool is_cudnn_tf32_allowed();
void set_tf32_allowed(bool matmul, bool cudnn);

}  // namespace torchc::settings
