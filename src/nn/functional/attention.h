#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

// One run of multi-head attention. What is absent is an undefined tensor.
struct Attention {
  int64_t embed_dim;
  int64_t num_heads;
  Tensor in_weight;                        // of all three projections, or else...
  std::array<Tensor, 3> separate_weights;  // ...of the query's, the key's and the value's
  Tensor in_bias;
  Tensor bias_k, bias_v;
  Tensor out_weight, out_bias;
  Tensor static_k, static_v;
  Tensor key_padding_mask, attn_mask;
  double dropout;
  bool add_zero_attn;
  bool batch_first;
  bool training;
  bool need_weights;
  bool average_weights;
  bool is_causal;
};

// The output, and the weights if they are needed.
TensorPair attend(const Tensor& query, const Tensor& key, const Tensor& value, Attention attention);

TensorPair multi_head_attention_forward(
    const Tensor& query, const Tensor& key, const Tensor& value, int64_t embed_dim_to_check,
    int64_t num_heads, const MaybeTensor& in_proj_weight, const MaybeTensor& in_proj_bias,
    const MaybeTensor& bias_k, const MaybeTensor& bias_v, bool add_zero_attn, double dropout_p,
    const Tensor& out_proj_weight, const MaybeTensor& out_proj_bias, bool training,
    const MaybeTensor& key_padding_mask, bool need_weights, const MaybeTensor& attn_mask,
    bool use_separate_proj_weight, const MaybeTensor& q_proj_weight,
    const MaybeTensor& k_proj_weight, const MaybeTensor& v_proj_weight, const MaybeTensor& static_k,
    const MaybeTensor& static_v, bool average_attn_weights, bool is_causal);

// Minus infinity above the diagonal, and 0 elsewhere.
Tensor generate_square_subsequent_mask(int64_t size, std::optional<at::Device> device,
                                       std::optional<at::ScalarType> dtype);

}  // namespace torchc::functional
