// Reading and changing a whole tree of modules.
#pragma once

#include "nn/module.h"

namespace torchc::nn {

// Visits each module before its children, with its path and a final dot: "", "0.", "0.fc.".
void walk(const ModulePtr& root, bool remove_duplicate,
          c10::function_ref<void(const std::string&, const ModulePtr&)> visit);

std::vector<at::Tensor> parameters(const ModulePtr& self, bool recurse = true);
std::vector<at::Tensor> buffers(const ModulePtr& self, bool recurse = true);
std::vector<ModulePtr> children(const ModulePtr& self);
std::vector<ModulePtr> modules(const ModulePtr& self);
// Each is a dict by dotted name.
Value named_parameters(const ModulePtr& self, bool recurse = true, bool remove_duplicate = true);
Value named_buffers(const ModulePtr& self, bool recurse = true, bool remove_duplicate = true);
Value named_children(const ModulePtr& self, bool remove_duplicate = true);
Value named_modules(const ModulePtr& self, bool remove_duplicate = true);
Value options(const ModulePtr& self);

inline void eval(const ModulePtr& self) { self->train(false); }
void zero_grad(const ModulePtr& self, bool set_to_none = true);
void requires_grad_(const ModulePtr& self, bool requires_grad);

void to(const ModulePtr& self, std::optional<at::Device> device,
        std::optional<at::ScalarType> dtype, bool non_blocking = false,
        std::optional<at::MemoryFormat> memory_format = std::nullopt);
void to_empty(const ModulePtr& self, at::Device device);
ModulePtr deep_copy(const ModulePtr& self);

// A leaf that shares `data`'s memory.
at::Tensor Parameter(const at::Tensor& data, bool requires_grad = true);

}  // namespace torchc::nn
