#pragma once

#include <ATen/core/List.h>
#include <ATen/core/Tensor.h>

#include <optional>
#include <string>
#include <vector>

namespace torchc::autograd {

using OptionalTensors = c10::List<std::optional<at::Tensor>>;

void backward(at::TensorList tensors, const OptionalTensors& grad_tensors,
              std::optional<bool> retain_graph, bool create_graph,
              std::optional<at::TensorList> inputs);

std::vector<at::Tensor> grad(at::TensorList outputs, at::TensorList inputs,
                             const OptionalTensors& grad_outputs, std::optional<bool> retain_graph,
                             bool create_graph, std::optional<bool> allow_unused,
                             bool is_grads_batched, bool materialize_grads);

void tensor_backward(const at::Tensor& self, const std::optional<at::Tensor>& gradient,
                     std::optional<bool> retain_graph, bool create_graph,
                     std::optional<at::TensorList> inputs);

at::Tensor tensor_grad(const at::Tensor& self);
void set_grad(const at::Tensor& self, const std::optional<at::Tensor>& grad);

std::optional<std::string> grad_fn_name(const at::Tensor& self);

}  // namespace torchc::autograd
