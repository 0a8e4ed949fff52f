// Heads are strided views of the projections, [batch, head, place, feature], so unlike Python's
// this copies nothing to rearrange them.
#include "nn/functional/attention.h"

namespace torchc::functional {
namespace {

using Heads = std::array<Tensor, 3>;

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// Neighbours among query, key and value that are one tensor share one matrix product.
Heads project(const Heads& inputs, const Attention& attention) {
  const int64_t width = attention.embed_dim;
  const bool packed = attention.in_weight.defined();
  if (packed) require_shape("in_proj_weight", attention.in_weight, {3 * width, width});
  if (attention.in_bias.defined()) require_shape("in_proj_bias", attention.in_bias, 3 * width);
  Heads heads;
  for (int64_t first = 0, count = 0; first < 3; first += count) {
    count = 1;
    while (packed && first + count < 3 && inputs[first + count].is_same(inputs[first])) ++count;
    const auto rows = [&](const Tensor& all) {
      return !all.defined() || count == 3 ? all : all.narrow(0, first * width, count * width);
    };
    const Tensor weight = packed ? rows(attention.in_weight) : attention.separate_weights[first];
    if (!weight.defined()) fail(ErrorKind::Value, "a weight of the input projection is missing");
    Tensor projected = at::linear(inputs[first], weight, rows(attention.in_bias));
    if (projected.dim() == 2) projected = projected.unsqueeze(attention.batch_first ? 0 : 1);
    const std::vector<Tensor> parts =
        projected.unflatten(2, {count, attention.num_heads, width / attention.num_heads}).unbind(2);
    for (int64_t part = 0; part < count; ++part) {
      heads[first + part] =
          attention.batch_first ? parts[part].transpose(1, 2) : parts[part].permute({1, 2, 0, 3});
    }
  }
  return heads;
}

Tensor additive(std::string_view name, const Tensor& mask, const Tensor& query) {
  if (mask.is_floating_point()) return mask;
  if (mask.scalar_type() != at::kBool) {
    fail(ErrorKind::Type, "{} must be bool or floating point", name);
  }
  return at::zeros(mask.sizes(), query.options()).masked_fill_(mask, kMasked);
}

// Both masks as one that is added to the scores. `extra` keys at the end are never masked.
Tensor merged_mask(const Attention& attention, const Tensor& query, const Heads& heads,
                   int64_t extra) {
  const int64_t batch = heads[0].size(0);
  const int64_t queries = heads[0].size(2);
  const int64_t keys = heads[1].size(2) - extra;
  Tensor mask;
  if (const Tensor& given = attention.attn_mask; given.defined()) {
    const Ints shape = {batch * attention.num_heads, queries, keys};
    require_shape("attn_mask", given, IntArrayRef(shape).slice(given.dim() == 2 ? 1 : 0));
    mask = additive("attn_mask", given, query);
    mask = given.dim() == 2 ? mask.unsqueeze(0).unsqueeze(0)
                            : mask.unflatten(0, {batch, attention.num_heads});
  }
  if (const Tensor& given = attention.key_padding_mask; given.defined()) {
    const Ints shape = {batch, keys};
    require_shape("key_padding_mask", given, IntArrayRef(shape).slice(3 - query.dim()));
    const Tensor padding = additive("key_padding_mask", given, query).reshape({batch, 1, 1, keys});
    mask = mask.defined() ? mask + padding : padding;
  }
  return mask.defined() && extra > 0 ? at::constant_pad_nd(mask, {0, extra}) : mask;
}

// Puts a static tensor in the place of the keys or the values, and appends the bias and the zero.
Tensor extended(Tensor heads, const Tensor& fixed, const Tensor& bias, bool add_zero) {
  const int64_t batch = heads.size(0);
  const int64_t count = heads.size(1);
  const int64_t features = heads.size(3);
  if (fixed.defined()) {
    if (bias.defined()) fail(ErrorKind::Value, "a bias cannot be added to static keys or values");
    require_shape("static_k or static_v", fixed, {batch * count, fixed.size(1), features});
    heads = fixed.unflatten(0, {batch, count});
  }
  if (bias.defined()) {
    heads = at::cat({heads, bias.reshape({1, count, 1, features}).expand({batch, -1, -1, -1})}, 2);
  }
  return add_zero ? at::constant_pad_nd(heads, {0, 0, 0, 1}) : heads;
}

void check(const Tensor& query, const Tensor& key, const Tensor& value,
           const Attention& attention) {
  require_rank("query", query, 2, 3);
  require_rank("key", key, query.dim(), query.dim());
  Ints shape(key.sizes().begin(), key.sizes().end());
  shape.back() = value.size(-1);
  require_shape("value", value, shape);
  const int64_t batch_dim = attention.batch_first ? 0 : 1;
  if (query.dim() == 3 && query.size(batch_dim) != key.size(batch_dim)) {
    fail(ErrorKind::Value, "query has a batch of {}, but key of {}", query.size(batch_dim),
         key.size(batch_dim));
  }
  if (query.size(-1) != attention.embed_dim) {
    fail(ErrorKind::Value, "query must have {} features, not {}", attention.embed_dim,
         query.size(-1));
  }
  if (attention.num_heads <= 0 || attention.embed_dim % attention.num_heads != 0) {
    fail(ErrorKind::Value, "embed_dim must be divisible by num_heads");
  }
  if (attention.bias_k.defined() != attention.bias_v.defined()) {
    fail(ErrorKind::Value, "give both bias_k and bias_v, or neither");
  }
  if (attention.is_causal && !attention.attn_mask.defined()) {
    fail(ErrorKind::Value, "is_causal is a hint about attn_mask, which is missing");
  }
}

}  // namespace

TensorPair attend(const Tensor& query, const Tensor& key, const Tensor& value,
                  Attention attention) {
  check(query, key, value, attention);
  const bool causal =
      attention.is_causal && !attention.key_padding_mask.defined() && !attention.need_weights;
  if (causal) attention.attn_mask.reset();
  Heads heads = project({query, key, value}, attention);
  auto& [q, k, v] = heads;
  k = extended(k, attention.static_k, attention.bias_k, attention.add_zero_attn);
  v = extended(v, attention.static_v, attention.bias_v, attention.add_zero_attn);
  require_shape("the projected values", v, k.sizes());
  const Tensor mask = merged_mask(attention, query, heads,
                                  int{attention.bias_k.defined()} + int{attention.add_zero_attn});
  const double dropout = attention.training ? attention.dropout : 0;

  Tensor mixed;
  Tensor weights;
  if (attention.need_weights) {
    const Tensor scores = (q * std::sqrt(1 / static_cast<double>(q.size(3)))).matmul(k.mT());
    weights = at::dropout((mask.defined() ? scores.add_(mask) : scores).softmax(-1), dropout, true);
    mixed = weights.matmul(v);
    if (attention.average_weights) weights = weights.mean(1);
    if (query.dim() == 2) weights = weights.squeeze(0);
  } else {
    mixed = at::scaled_dot_product_attention(q, k, v, mask.defined() ? mask : MaybeTensor(),
                                             dropout, causal);
  }

  // Dropout draws in memory order, so training keeps Python's: the sequence first.
  const bool batch_major = attention.batch_first && !attention.training;
  mixed = (batch_major ? mixed.transpose(1, 2) : mixed.permute({2, 0, 1, 3})).flatten(2);
  Tensor output = at::linear(mixed.contiguous(), attention.out_weight, attention.out_bias);
  if (batch_major != attention.batch_first) output = output.transpose(0, 1);
  return {query.dim() == 2 ? output.squeeze(attention.batch_first ? 0 : 1) : output, weights};
}

TensorPair multi_head_attention_forward(
    const Tensor& query, const Tensor& key, const Tensor& value, int64_t embed_dim_to_check,
    int64_t num_heads, const MaybeTensor& in_proj_weight, const MaybeTensor& in_proj_bias,
    const MaybeTensor& bias_k, const MaybeTensor& bias_v, bool add_zero_attn, double dropout_p,
    const Tensor& out_proj_weight, const MaybeTensor& out_proj_bias, bool training,
    const MaybeTensor& key_padding_mask, bool need_weights, const MaybeTensor& attn_mask,
    bool use_separate_proj_weight, const MaybeTensor& q_proj_weight,
    const MaybeTensor& k_proj_weight, const MaybeTensor& v_proj_weight, const MaybeTensor& static_k,
    const MaybeTensor& static_v, bool average_attn_weights, bool is_causal) {
  const auto bare = [](const MaybeTensor& tensor) { return tensor.value_or(Tensor()); };
  return attend(
      query, key, value,
      {.embed_dim = embed_dim_to_check,
       .num_heads = num_heads,
       .in_weight = use_separate_proj_weight ? Tensor() : bare(in_proj_weight),
       .separate_weights = {bare(q_proj_weight), bare(k_proj_weight), bare(v_proj_weight)},
       .in_bias = bare(in_proj_bias),
       .bias_k = bare(bias_k),
       .bias_v = bare(bias_v),
       .out_weight = out_proj_weight,
       .out_bias = bare(out_proj_bias),
       .static_k = bare(static_k),
       .static_v = bare(static_v),
       .key_padding_mask = bare(key_padding_mask),
       .attn_mask = bare(attn_mask),
       .dropout = dropout_p,
       .add_zero_attn = add_zero_attn,
       .batch_first = false,
       .training = training,
       .need_weights = need_weights,
       .average_weights = average_attn_weights,
       .is_causal = is_causal});
}

Tensor generate_square_subsequent_mask(int64_t size, std::optional<at::Device> device,
                                       std::optional<at::ScalarType> dtype) {
  return at::full({size, size}, kMasked, at::TensorOptions().device(device).dtype(dtype)).triu(1);
}

}  // namespace torchc::functional
