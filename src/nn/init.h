// torch.nn.init. Each fills its tensor in place, without recording a gradient.
#pragma once

#include <ATen/core/Tensor.h>

namespace torchc::init {

using at::Tensor;
using Source = std::optional<at::Generator>;

double calculate_gain(std::string_view nonlinearity, std::optional<double> param);

void uniform_(const Tensor& tensor, double a, double b, const Source& generator = {});
void normal_(const Tensor& tensor, double mean, double std, const Source& generator = {});
void trunc_normal_(const Tensor& tensor, double mean, double std, double a, double b,
                   const Source& generator);
void constant_(const Tensor& tensor, const at::Scalar& value);
inline void ones_(const Tensor& tensor) { constant_(tensor, 1); }
inline void zeros_(const Tensor& tensor) { constant_(tensor, 0); }
void eye_(const Tensor& tensor);
void dirac_(const Tensor& tensor, int64_t groups);
void xavier_uniform_(const Tensor& tensor, double gain = 1, const Source& generator = {});
void xavier_normal_(const Tensor& tensor, double gain = 1, const Source& generator = {});
void kaiming_uniform_(const Tensor& tensor, double a, std::string_view mode,
                      std::string_view nonlinearity, const Source& generator = {});
void kaiming_normal_(const Tensor& tensor, double a, std::string_view mode,
                     std::string_view nonlinearity, const Source& generator);
void orthogonal_(const Tensor& tensor, double gain, const Source& generator);
void sparse_(const Tensor& tensor, double sparsity, double std, const Source& generator);

// How Linear and the convolutions start. `bias` may be undefined.
void weight_and_bias_(const Tensor& weight, const Tensor& bias);

}  // namespace torchc::init
