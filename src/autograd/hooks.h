#pragma once

#include <mutex>

#include "runtime/callback.h"

namespace torchc::autograd {

// A callback that can be switched off, even while a backward pass runs.
class Hook : public Object {
 public:
  static constexpr std::string_view kTypeName = "hook";

  explicit Hook(std::shared_ptr<Callback> callback)
      : Object(kTypeName), callback_(std::move(callback)) {}

  // None once it is removed.
  Value call(const at::Tensor& tensor) const;
  void remove();

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<Callback> callback_;
};

std::shared_ptr<Hook> register_hook(const at::Tensor& self, std::shared_ptr<Callback> callback);
std::shared_ptr<Hook> register_post_accumulate_grad_hook(const at::Tensor& self,
                                                         std::shared_ptr<Callback> callback);

}  // namespace torchc::autograd
