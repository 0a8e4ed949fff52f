#pragma once

#include <torch/csrc/autograd/anomaly_mode.h>

namespace torchc::autograd {

inline void set_detect_anomaly(bool enabled, bool check_nan) {
  torch::autograd::AnomalyMode::set_enabled(enabled, check_nan);
}
inline bool is_anomaly_enabled() { return torch::autograd::AnomalyMode::is_enabled(); }
inline bool is_anomaly_check_nan_enabled() {
  return torch::autograd::AnomalyMode::should_check_nan();
}

}  // namespace torchc::autograd
