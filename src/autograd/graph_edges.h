// The autograd graph as numbers. A host's garbage collector needs it to free a hook that refers to
// the tensors which keep that hook alive.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

namespace torchc::autograd {

int64_t graph_node(const at::Tensor& self);
std::optional<std::vector<int64_t>> graph_edges(at::TensorList tensors);

}  // namespace torchc::autograd
