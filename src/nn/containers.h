// A module's children as a list, as Sequential and ModuleList have them.
#pragma once

#include "nn/module.h"

namespace torchc::nn {

int64_t length(const ModulePtr& self);
ModulePtr child_at(const ModulePtr& self, int64_t index);
void set_child_at(const ModulePtr& self, int64_t index, const ModulePtr& module);
void append(const ModulePtr& self, const ModulePtr& module);
void insert(const ModulePtr& self, int64_t index, const ModulePtr& module);
ModulePtr pop(const ModulePtr& self, int64_t index);
ModulePtr slice(const ModulePtr& self, int64_t start, std::optional<int64_t> stop);
void append_parameter(const ModulePtr& self, const at::Tensor& parameter);

}  // namespace torchc::nn
