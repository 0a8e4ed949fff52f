#include "autograd/gradients.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>

#include "runtime/error.h"
#include "runtime/names.h"
#include "runtime/recording.h"

namespace torchc::autograd {
namespace {

// LibTorch would quietly sum a gradient that is larger than its tensor; Python refuses it.
std::vector<at::Tensor> seeds_for(at::TensorList outputs, const OptionalTensors& gradients) {
  if (outputs.empty()) fail(ErrorKind::Value, "there is no tensor to differentiate");
  if (!gradients.empty() && gradients.size() != outputs.size()) {
    fail(ErrorKind::Value, "got {} tensors and {} gradients", outputs.size(), gradients.size());
  }
  std::vector<at::Tensor> seeds;
  for (size_t index = 0; index < gradients.size(); ++index) {
    const at::Tensor& seed = seeds.emplace_back(gradients.get(index).value_or(at::Tensor()));
    if (seed.defined() && !seed.is_same_size(outputs[index])) {
      fail(ErrorKind::Runtime, "gradient {} has the shape [{}], but its tensor has [{}]", index,
           fmt::join(seed.sizes(), ", "), fmt::join(outputs[index].sizes(), ", "));
    }
  }
  return seeds;
}

// Differentiates once for each row of `seeds`, and stacks the gradients.
std::vector<at::Tensor> batched(
    const OptionalTensors& seeds, size_t input_count,
    c10::function_ref<std::vector<at::Tensor>(const OptionalTensors&, bool)> differentiate) {
  int64_t rows = 0;
  for (const std::optional<at::Tensor>& seed : seeds.vec()) {
    if (!seed || seed->dim() == 0 || seed->size(0) == 0 || (rows > 0 && seed->size(0) != rows)) {
      fail(ErrorKind::Value,
           "with is_grads_batched, all grad_outputs need one first dimension, not empty");
    }
    rows = seed->size(0);
  }
  if (rows == 0) fail(ErrorKind::Value, "is_grads_batched needs grad_outputs");
  std::vector<std::vector<at::Tensor>> parts(input_count);
  for (int64_t row = 0; row < rows; ++row) {
    OptionalTensors slice;
    for (const std::optional<at::Tensor>& seed : seeds.vec()) slice.push_back(seed->select(0, row));
    const std::vector<at::Tensor> gradients = differentiate(slice, row + 1 == rows);
    for (size_t index = 0; index < input_count; ++index) parts[index].push_back(gradients[index]);
  }
  std::vector<at::Tensor> stacked;
  stacked.reserve(input_count);
  for (const auto& part : parts)
    stacked.push_back(part[0].defined() ? at::stack(part) : at::Tensor());
  return stacked;
}

}  // namespace

void backward(at::TensorList tensors, const OptionalTensors& grad_tensors,
              std::optional<bool> retain_graph, bool create_graph,
              std::optional<at::TensorList> inputs) {
  if (inputs && inputs->empty())
    fail(ErrorKind::Value, "inputs cannot be empty; pass None for all leaves");
  torch::autograd::backward(tensors.vec(), seeds_for(tensors, grad_tensors), retain_graph,
                            create_graph, inputs.value_or(at::TensorList()).vec());
}

std::vector<at::Tensor> grad(at::TensorList outputs, at::TensorList inputs,
                             const OptionalTensors& grad_outputs, std::optional<bool> retain_graph,
                             bool create_graph, std::optional<bool> allow_unused,
                             bool is_grads_batched, bool materialize_grads) {
  if (is_grads_batched) {
    return batched(grad_outputs, inputs.size(), [&](const OptionalTensors& seeds, bool is_last) {
      return grad(outputs, inputs, seeds, is_last ? retain_graph : true, create_graph, allow_unused,
                  false, materialize_grads);
    });
  }
  if (inputs.empty()) fail(ErrorKind::Value, "inputs cannot be empty");
  if (materialize_grads && allow_unused == false) {
    fail(ErrorKind::Value, "materialize_grads needs allow_unused to be true or None");
  }
  std::vector<at::Tensor> gradients =
      torch::autograd::grad(outputs.vec(), inputs.vec(), seeds_for(outputs, grad_outputs),
                            retain_graph, create_graph, allow_unused.value_or(materialize_grads));
  for (size_t index = 0; materialize_grads && index < gradients.size(); ++index) {
    if (!gradients[index].defined())
      gradients[index] = at::zeros_like(inputs[index]).requires_grad_(create_graph);
  }
  return gradients;
}

void tensor_backward(const at::Tensor& self, const std::optional<at::Tensor>& gradient,
                     std::optional<bool> retain_graph, bool create_graph,
                     std::optional<at::TensorList> inputs) {
  backward(self, OptionalTensors({gradient}), retain_graph, create_graph, inputs);
}

at::Tensor tensor_grad(const at::Tensor& self) {
  // The plain accessor warns about a tensor that is not a leaf, as Python does.
  return self.is_leaf() ? recording::gradient_of(self) : self.grad();
}

void set_grad(const at::Tensor& self, const std::optional<at::Tensor>& grad) {
  if (!grad) {
    recording::gradient_of(self).reset();
    return;
  }
  if (grad->is_same(self)) fail(ErrorKind::Value, "a tensor cannot be its own gradient");
  if (grad->scalar_type() != self.scalar_type()) {
    fail(ErrorKind::Type, "a gradient of dtype {} cannot be assigned to a tensor of dtype {}",
         name_of(grad->scalar_type()), name_of(self.scalar_type()));
  }
  if (grad->device() != self.device()) {
    fail(ErrorKind::Value, "a gradient on {} cannot be assigned to a tensor on {}",
         grad->device().str(), self.device().str());
  }
  if (grad->layout() != at::kSparse && grad->layout() != self.layout()) {
    fail(ErrorKind::Type, "a gradient of layout {} cannot be assigned to a tensor of layout {}",
         name_of(grad->layout()), name_of(self.layout()));
  }
  if (grad->sizes() != self.sizes()) {
    fail(ErrorKind::Value, "a gradient of shape [{}] cannot be assigned to a tensor of shape [{}]",
         fmt::join(grad->sizes(), ", "), fmt::join(self.sizes(), ", "));
  }
  recording::gradient_of(self) = *grad;
}

std::optional<std::string> grad_fn_name(const at::Tensor& self) {
  if (!self.grad_fn()) return std::nullopt;
  const std::string name = self.grad_fn()->name();
  const size_t name_space = name.rfind("::", name.find('<'));
  return name_space == std::string::npos ? name : name.substr(name_space + 2);
}

}  // namespace torchc::autograd
