#pragma once

#include "runtime/callback.h"
#include "runtime/hook.h"

namespace torchc::autograd {

std::shared_ptr<Hook> register_hook(const at::Tensor& self, std::shared_ptr<Callback> callback);
std::shared_ptr<Hook> register_post_accumulate_grad_hook(const at::Tensor& self,
                                                         std::shared_ptr<Callback> callback);

size_t hooks_ever_registered(const at::Tensor& tensor);

}  // namespace torchc::autograd
