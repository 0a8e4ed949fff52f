// Calls with a tuple of arguments and a dict of keywords.
#pragma once

#include "nn/module.h"
#include "runtime/hook.h"

namespace torchc::nn {

Value call(const ModulePtr& self, const std::optional<Value>& arguments,
           const std::optional<Value>& keywords);
Value call_builtin(const ModulePtr& self, const std::optional<Value>& arguments,
                   const std::optional<Value>& keywords);
Value call_method(const ModulePtr& self, std::string_view name,
                  const std::optional<Value>& arguments, const std::optional<Value>& keywords);
std::vector<std::string> method_names(const ModulePtr& self);

std::shared_ptr<Hook> register_forward_pre_hook(const ModulePtr& self,
                                                std::shared_ptr<Callback> hook, bool prepend);
std::shared_ptr<Hook> register_forward_hook(const ModulePtr& self, std::shared_ptr<Callback> hook,
                                            bool prepend);

ModulePtr host_module(std::string_view class_name, std::shared_ptr<Callback> forward);

}  // namespace torchc::nn
