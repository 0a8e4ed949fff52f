#pragma once

#include <utility>

#include "torchc/callback.h"

namespace torchc::capi {

// The host's user data, whose destructor runs exactly once wherever this ends up.
class HostData {
 public:
  HostData(void* user_data, torchc_destructor destructor)
      : user_data_(user_data), destructor_(destructor) {}
  HostData(HostData&& other) noexcept
      : user_data_(other.user_data_), destructor_(std::exchange(other.destructor_, nullptr)) {}
  HostData& operator=(HostData&&) = delete;
  ~HostData() {
    if (destructor_ != nullptr) destructor_(user_data_);
  }

  [[nodiscard]] void* get() const { return user_data_; }

 private:
  void* user_data_;
  torchc_destructor destructor_;
};

}  // namespace torchc::capi
