#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

// `padding_idx` as a row from 0, or a value error.
int64_t padding_row(int64_t padding_idx, int64_t rows);
// The number that LibTorch has for a bag's mode, or a value error.
int64_t bag_mode(std::string_view mode, bool scale_grad_by_freq, bool sparse);

Tensor embedding(const Tensor& input, const Tensor& weight, std::optional<int64_t> padding_idx,
                 std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq,
                 bool sparse);
Tensor embedding_bag(const Tensor& input, const Tensor& weight, const MaybeTensor& offsets,
                     std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq,
                     std::string_view mode, bool sparse, const MaybeTensor& per_sample_weights,
                     bool include_last_offset, std::optional<int64_t> padding_idx);

}  // namespace torchc::functional
