doc: >
  torch.nn.functional. What is not here, such as linear, conv2d, gelu and pad, is the operator of
  the same name.
namespace: functional
implemented_in: functional
includes:
  - nn/functional/activations.h
  - nn/functional/attention.h
  - nn/functional/composites.h
  - nn/functional/embeddings.h
  - nn/functional/losses.h
  - nn/functional/normalization.h
  - nn/functional/pooling.h
  - nn/functional/resampling.h
entries:
  - func: threshold(Tensor input, Scalar threshold, Scalar value, bool inplace=False) -> Tensor
  - func: relu(Tensor input, bool inplace=False) -> Tensor
  - func: relu6(Tensor input, bool inplace=False) -> Tensor
  - func: selu(Tensor input, bool inplace=False) -> Tensor
  - func: silu(Tensor input, bool inplace=False) -> Tensor
  - func: mish(Tensor input, bool inplace=False) -> Tensor
  - func: hardsigmoid(Tensor input, bool inplace=False) -> Tensor
  - func: hardswish(Tensor input, bool inplace=False) -> Tensor
  - func: hardtanh(Tensor input, float min_val=-1.0, float max_val=1.0, bool inplace=False) -> Tensor
  - func: elu(Tensor input, float alpha=1.0, bool inplace=False) -> Tensor
  - func: celu(Tensor input, float alpha=1.0, bool inplace=False) -> Tensor
  - func: leaky_relu(Tensor input, float negative_slope=0.01, bool inplace=False) -> Tensor
  - func: rrelu(Tensor input, float lower=0.125, float upper=0.3333333333333333, bool training=False, bool inplace=False) -> Tensor
  - func: logsigmoid(Tensor input) -> Tensor
  - func: tanhshrink(Tensor input) -> Tensor
  - func: softsign(Tensor input) -> Tensor
  - func: softmax(Tensor input, int? dim=None, *, ScalarType? dtype=None) -> Tensor
  - func: softmin(Tensor input, int? dim=None, *, ScalarType? dtype=None) -> Tensor
  - func: log_softmax(Tensor input, int? dim=None, *, ScalarType? dtype=None) -> Tensor
  - func: gumbel_softmax(Tensor logits, float tau=1.0, bool hard=False, *, int dim=-1) -> Tensor
  - func: dropout(Tensor input, float p=0.5, bool training=True, bool inplace=False) -> Tensor
  - func: dropout1d(Tensor input, float p=0.5, bool training=True, bool inplace=False) -> Tensor
    call: functional::in_dims<1, functional::channel_dropout>
  - func: dropout2d(Tensor input, float p=0.5, bool training=True, bool inplace=False) -> Tensor
    call: functional::in_dims<2, functional::channel_dropout>
  - func: dropout3d(Tensor input, float p=0.5, bool training=True, bool inplace=False) -> Tensor
    call: functional::in_dims<3, functional::channel_dropout>
  - func: alpha_dropout(Tensor input, float p=0.5, bool training=False, bool inplace=False) -> Tensor
  - func: feature_alpha_dropout(Tensor input, float p=0.5, bool training=False, bool inplace=False) -> Tensor

  - func: max_pool1d(Tensor input, int[1] kernel_size, int[1]? stride=None, int[1] padding=0, int[1] dilation=1, bool ceil_mode=False, bool return_indices=False) -> Value
    call: functional::in_dims<1, functional::max_pool>
    doc: Each max pool gives a tensor or, with `return_indices`, a pair.
  - func: max_pool2d(Tensor input, int[2] kernel_size, int[2]? stride=None, int[2] padding=0, int[2] dilation=1, bool ceil_mode=False, bool return_indices=False) -> Value
    call: functional::in_dims<2, functional::max_pool>
  - func: max_pool3d(Tensor input, int[3] kernel_size, int[3]? stride=None, int[3] padding=0, int[3] dilation=1, bool ceil_mode=False, bool return_indices=False) -> Value
    call: functional::in_dims<3, functional::max_pool>
  - func: max_pool1d_with_indices(Tensor input, int[1] kernel_size, int[1]? stride=None, int[1] padding=0, int[1] dilation=1, bool ceil_mode=False) -> (Tensor output, Tensor indices)
    call: functional::in_dims<1, functional::max_pool_with_indices>
  - func: max_pool2d_with_indices(Tensor input, int[2] kernel_size, int[2]? stride=None, int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor output, Tensor indices)
    call: functional::in_dims<2, functional::max_pool_with_indices>
  - func: max_pool3d_with_indices(Tensor input, int[3] kernel_size, int[3]? stride=None, int[3] padding=0, int[3] dilation=1, bool ceil_mode=False) -> (Tensor output, Tensor indices)
    call: functional::in_dims<3, functional::max_pool_with_indices>
  - func: max_unpool1d(Tensor input, Tensor indices, int[1] kernel_size, int[1]? stride=None, int[1] padding=0, int[]? output_size=None) -> Tensor
    call: functional::in_dims<1, functional::max_unpool>
  - func: max_unpool2d(Tensor input, Tensor indices, int[2] kernel_size, int[2]? stride=None, int[2] padding=0, int[]? output_size=None) -> Tensor
    call: functional::in_dims<2, functional::max_unpool>
  - func: max_unpool3d(Tensor input, Tensor indices, int[3] kernel_size, int[3]? stride=None, int[3] padding=0, int[]? output_size=None) -> Tensor
    call: functional::in_dims<3, functional::max_unpool>
  - func: lp_pool1d(Tensor input, float norm_type, int[1] kernel_size, int[1]? stride=None, bool ceil_mode=False) -> Tensor
    call: functional::in_dims<1, functional::lp_pool>
  - func: lp_pool2d(Tensor input, float norm_type, int[2] kernel_size, int[2]? stride=None, bool ceil_mode=False) -> Tensor
    call: functional::in_dims<2, functional::lp_pool>
  - func: lp_pool3d(Tensor input, float norm_type, int[3] kernel_size, int[3]? stride=None, bool ceil_mode=False) -> Tensor
    call: functional::in_dims<3, functional::lp_pool>
  - func: fractional_max_pool2d(Tensor input, int[2] kernel_size, int[2]? output_size=None, float[2]? output_ratio=None, bool return_indices=False, Tensor? _random_samples=None) -> Value
    call: functional::in_dims<2, functional::fractional_max_pool>
  - func: fractional_max_pool3d(Tensor input, int[3] kernel_size, int[3]? output_size=None, float[3]? output_ratio=None, bool return_indices=False, Tensor? _random_samples=None) -> Value
    call: functional::in_dims<3, functional::fractional_max_pool>
  - func: fractional_max_pool2d_with_indices(Tensor input, int[2] kernel_size, int[2]? output_size=None, float[2]? output_ratio=None, *, Tensor? _random_samples=None) -> (Tensor output, Tensor indices)
    call: functional::in_dims<2, functional::fractional_max_pool_with_indices>
  - func: fractional_max_pool3d_with_indices(Tensor input, int[3] kernel_size, int[3]? output_size=None, float[3]? output_ratio=None, *, Tensor? _random_samples=None) -> (Tensor output, Tensor indices)
    call: functional::in_dims<3, functional::fractional_max_pool_with_indices>
  - func: adaptive_max_pool1d(Tensor input, int[1] output_size, bool return_indices=False) -> Value
    call: functional::in_dims<1, functional::adaptive_max_pool>
  - func: adaptive_max_pool2d(Tensor input, int[2] output_size, bool return_indices=False) -> Value
    call: functional::in_dims<2, functional::adaptive_max_pool>
  - func: adaptive_max_pool3d(Tensor input, int[3] output_size, bool return_indices=False) -> Value
    call: functional::in_dims<3, functional::adaptive_max_pool>
  - func: adaptive_max_pool2d.partial(Tensor input, Value[] output_size, bool return_indices=False) -> Value
    call: functional::in_dims<2, functional::adaptive_max_pool>
    doc: In a partial output size, None keeps the input's.
  - func: adaptive_max_pool3d.partial(Tensor input, Value[] output_size, bool return_indices=False) -> Value
    call: functional::in_dims<3, functional::adaptive_max_pool>
  - func: adaptive_max_pool1d_with_indices(Tensor input, int[1] output_size) -> (Tensor output, Tensor indices)
    call: functional::in_dims<1, functional::adaptive_max_pool_with_indices>
  - func: adaptive_max_pool2d_with_indices(Tensor input, int[2] output_size) -> (Tensor output, Tensor indices)
    call: functional::in_dims<2, functional::adaptive_max_pool_with_indices>
  - func: adaptive_max_pool3d_with_indices(Tensor input, int[3] output_size) -> (Tensor output, Tensor indices)
    call: functional::in_dims<3, functional::adaptive_max_pool_with_indices>
  - func: adaptive_avg_pool2d(Tensor input, int[2] output_size) -> Tensor
    call: functional::in_dims<2, functional::adaptive_avg_pool>
  - func: adaptive_avg_pool3d(Tensor input, int[3] output_size) -> Tensor
    call: functional::in_dims<3, functional::adaptive_avg_pool>
  - func: adaptive_avg_pool2d.partial(Tensor input, Value[] output_size) -> Tensor
    call: functional::in_dims<2, functional::adaptive_avg_pool>
  - func: adaptive_avg_pool3d.partial(Tensor input, Value[] output_size) -> Tensor
    call: functional::in_dims<3, functional::adaptive_avg_pool>

  - func: batch_norm(Tensor input, Tensor? running_mean, Tensor? running_var, Tensor? weight=None, Tensor? bias=None, bool training=False, float momentum=0.1, float eps=1e-05) -> Tensor
  - func: instance_norm(Tensor input, Tensor? running_mean=None, Tensor? running_var=None, Tensor? weight=None, Tensor? bias=None, bool use_input_stats=True, float momentum=0.1, float eps=1e-05) -> Tensor
  - func: group_norm(Tensor input, int num_groups, Tensor? weight=None, Tensor? bias=None, float eps=1e-05) -> Tensor
  - func: layer_norm(Tensor input, int[] normalized_shape, Tensor? weight=None, Tensor? bias=None, float eps=1e-05) -> Tensor
  - func: local_response_norm(Tensor input, int size, float alpha=0.0001, float beta=0.75, float k=1.0) -> Tensor
  - func: normalize(Tensor input, float p=2.0, int[1] dim=1, float eps=1e-12) -> Tensor

  - func: embedding(Tensor input, Tensor weight, int? padding_idx=None, float? max_norm=None, float norm_type=2.0, bool scale_grad_by_freq=False, bool sparse=False) -> Tensor
  - func: embedding_bag(Tensor input, Tensor weight, Tensor? offsets=None, float? max_norm=None, float norm_type=2.0, bool scale_grad_by_freq=False, str mode="mean", bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False, int? padding_idx=None) -> Tensor
  - func: interpolate(Tensor input, int[1]? size=None, float[1]? scale_factor=None, str mode="nearest", bool? align_corners=None, bool? recompute_scale_factor=None, bool antialias=False) -> Tensor
  - func: grid_sample(Tensor input, Tensor grid, str mode="bilinear", str padding_mode="zeros", bool? align_corners=None) -> Tensor
  - func: affine_grid(Tensor theta, int[] size, bool? align_corners=None) -> Tensor
  - func: unfold(Tensor input, int[2] kernel_size, int[2] dilation=1, int[2] padding=0, int[2] stride=1) -> Tensor
  - func: fold(Tensor input, int[2] output_size, int[2] kernel_size, int[2] dilation=1, int[2] padding=0, int[2] stride=1) -> Tensor
  - func: grouped_mm(Tensor mat_a, Tensor mat_b, *, Tensor? offs=None, Tensor? bias=None, ScalarType? out_dtype=None) -> Tensor
  - func: multi_head_attention_forward(Tensor query, Tensor key, Tensor value, int embed_dim_to_check, int num_heads, Tensor? in_proj_weight, Tensor? in_proj_bias, Tensor? bias_k, Tensor? bias_v, bool add_zero_attn, float dropout_p, Tensor out_proj_weight, Tensor? out_proj_bias, bool training=True, Tensor? key_padding_mask=None, bool need_weights=True, Tensor? attn_mask=None, bool use_separate_proj_weight=False, Tensor? q_proj_weight=None, Tensor? k_proj_weight=None, Tensor? v_proj_weight=None, Tensor? static_k=None, Tensor? static_v=None, bool average_attn_weights=True, bool is_causal=False) -> (Tensor output, Tensor? weights)
  - func: nn::generate_square_subsequent_mask(int sz, Device? device=None, ScalarType? dtype=None) -> Tensor
    doc: The causal mask for a transformer.

  - func: l1_loss(Tensor input, Tensor target, *, str reduction="mean", Tensor? weight=None) -> Tensor
  - func: mse_loss(Tensor input, Tensor target, *, str reduction="mean", Tensor? weight=None) -> Tensor
  - func: smooth_l1_loss(Tensor input, Tensor target, *, str reduction="mean", float beta=1.0) -> Tensor
  - func: huber_loss(Tensor input, Tensor target, str reduction="mean", float delta=1.0, Tensor? weight=None) -> Tensor
  - func: nll_loss(Tensor input, Tensor target, Tensor? weight=None, *, int ignore_index=-100, str reduction="mean") -> Tensor
  - func: cross_entropy(Tensor input, Tensor target, Tensor? weight=None, *, int ignore_index=-100, str reduction="mean", float label_smoothing=0.0) -> Tensor
  - func: binary_cross_entropy(Tensor input, Tensor target, Tensor? weight=None, *, str reduction="mean") -> Tensor
  - func: binary_cross_entropy_with_logits(Tensor input, Tensor target, Tensor? weight=None, *, str reduction="mean", Tensor? pos_weight=None) -> Tensor
  - func: poisson_nll_loss(Tensor input, Tensor target, bool log_input=True, bool full=False, *, float eps=1e-08, str reduction="mean") -> Tensor
  - func: gaussian_nll_loss(Tensor input, Tensor target, Tensor var, bool full=False, float eps=1e-06, str reduction="mean") -> Tensor
  - func: gaussian_nll_loss.float(Tensor input, Tensor target, float var, bool full=False, float eps=1e-06, str reduction="mean") -> Tensor
  - func: kl_div(Tensor input, Tensor target, *, str reduction="mean", bool log_target=False) -> Tensor
  - func: ctc_loss(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor target_lengths, int blank=0, str reduction="mean", bool zero_infinity=False) -> Tensor
  - func: ctc_loss.IntList(Tensor log_probs, Tensor targets, int[] input_lengths, int[] target_lengths, int blank=0, str reduction="mean", bool zero_infinity=False) -> Tensor
    call: functional::ctc_loss_of_lists
  - func: hinge_embedding_loss(Tensor input, Tensor target, float margin=1.0, *, str reduction="mean") -> Tensor
  - func: soft_margin_loss(Tensor input, Tensor target, *, str reduction="mean") -> Tensor
  - func: multilabel_margin_loss(Tensor input, Tensor target, *, str reduction="mean") -> Tensor
  - func: multilabel_soft_margin_loss(Tensor input, Tensor target, Tensor? weight=None, *, str reduction="mean") -> Tensor
  - func: multi_margin_loss(Tensor input, Tensor target, int p=1, float margin=1.0, Tensor? weight=None, *, str reduction="mean") -> Tensor
  - func: margin_ranking_loss(Tensor input1, Tensor input2, Tensor target, float margin=0.0, *, str reduction="mean") -> Tensor
  - func: cosine_embedding_loss(Tensor input1, Tensor input2, Tensor target, float margin=0.0, *, str reduction="mean") -> Tensor
  - func: triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1.0, float p=2.0, float eps=1e-06, bool swap=False, *, str reduction="mean") -> Tensor
  - func: triplet_margin_with_distance_loss(Tensor anchor, Tensor positive, Tensor negative, *, Callback? distance_function=None, float margin=1.0, bool swap=False, str reduction="mean") -> Tensor
  - func: linear_cross_entropy(Tensor input, Tensor linear_weight, Tensor target, *, Tensor? linear_bias=None, Tensor? weight=None, str reduction="mean", int? ignore_index=None, float label_smoothing=0.0) -> Tensor
