#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <c10/util/accumulate.h>
#include <fmt/ranges.h>

#include "nn/utils.h"

namespace torchc::nn {

at::Tensor parameters_to_vector(at::TensorList parameters) {
  if (parameters.empty()) fail(ErrorKind::Value, "there are no parameters");
  std::vector<at::Tensor> parts;
  for (const at::Tensor& parameter : parameters) parts.push_back(parameter.reshape(-1));
  return at::cat(parts);
}

void vector_to_parameters(const at::Tensor& vector, at::TensorList parameters) {
  std::vector<int64_t> lengths;
  for (const at::Tensor& parameter : parameters) lengths.push_back(parameter.numel());
  const int64_t total = c10::sum_integers(lengths);
  if (vector.dim() != 1 || vector.numel() != total) {
    fail(ErrorKind::Value, "vec must have the shape [{}], not [{}]", total,
         fmt::join(vector.sizes(), ", "));
  }
  const at::NoGradGuard no_grad;
  const std::vector<at::Tensor> parts = vector.split_with_sizes(lengths);
  for (size_t place = 0; place < parts.size(); ++place) {
    parameters[place].copy_(parts[place].view(parameters[place].sizes()));
  }
}

}  // namespace torchc::nn
