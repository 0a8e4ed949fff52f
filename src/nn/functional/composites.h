// The functions of `torch` that Python writes in Python.
#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

Tensor stft(const Tensor& input, int64_t n_fft, std::optional<int64_t> hop_length,
            std::optional<int64_t> win_length, const MaybeTensor& window, bool center,
            std::string_view pad_mode, bool normalized, std::optional<bool> onesided,
            std::optional<bool> return_complex, std::optional<bool> align_to_window);
Value unique(const Tensor& input, bool sorted, bool return_inverse, bool return_counts,
             std::optional<int64_t> dim);
Value unique_consecutive(const Tensor& input, bool return_inverse, bool return_counts,
                         std::optional<int64_t> dim);
Tensor norm(const Tensor& input, std::optional<double> p, MaybeInts dim, bool keepdim,
            std::optional<at::ScalarType> dtype);
Tensor norm(const Tensor& input, std::string_view p, MaybeInts dim, bool keepdim,
            std::optional<at::ScalarType> dtype);
Tensor tensordot(const Tensor& a, const Tensor& b, int64_t dims);
Tensor tensordot(const Tensor& a, const Tensor& b, const Value& dims);
Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::string_view compute_mode);
std::vector<int64_t> broadcast_shapes(c10::ArrayRef<Value> shapes);
std::vector<Tensor> unravel_index(const Tensor& indices, IntArrayRef shape);
Tensor grouped_mm(const Tensor& mat_a, const Tensor& mat_b, const MaybeTensor& offs,
                  const MaybeTensor& bias, std::optional<at::ScalarType> out_dtype);

}  // namespace torchc::functional
