// torch.nn.utils.
#pragma once

#include "nn/module.h"

namespace torchc::nn {

at::Tensor parameters_to_vector(at::TensorList parameters);
void vector_to_parameters(const at::Tensor& vector, at::TensorList parameters);

void weight_norm(const ModulePtr& module, std::string_view name, std::optional<int64_t> dim);
void remove_weight_norm(const ModulePtr& module, std::string_view name);
void spectral_norm(const ModulePtr& module, std::string_view name, int64_t iterations, double eps,
                   std::optional<int64_t> dim);
void remove_spectral_norm(const ModulePtr& module, std::string_view name);

}  // namespace torchc::nn
