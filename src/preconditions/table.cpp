#include "preconditions/table.h"

#include "preconditions/checks.h"

namespace torchc::preconditions {

constexpr std::string_view kUpsampling =
    "upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_nearest1d_backward "
    "upsample_nearest2d_backward upsample_nearest3d_backward _upsample_nearest_exact1d "
    "_upsample_nearest_exact2d _upsample_nearest_exact3d upsample_linear1d upsample_bilinear2d "
    "upsample_bicubic2d upsample_trilinear3d upsample_linear1d_backward "
    "upsample_bilinear2d_backward upsample_bicubic2d_backward upsample_trilinear3d_backward "
    "_upsample_bilinear2d_aa _upsample_bicubic2d_aa";

constexpr std::string_view kWindowGradients =
    "adaptive_avg_pool3d_backward adaptive_max_pool2d_backward adaptive_max_pool3d_backward "
    "avg_pool2d_backward avg_pool3d_backward fractional_max_pool2d_backward "
    "fractional_max_pool3d_backward max_pool2d_with_indices_backward "
    "max_pool3d_with_indices_backward reflection_pad1d_backward reflection_pad2d_backward "
    "reflection_pad3d_backward replication_pad1d_backward replication_pad2d_backward "
    "replication_pad3d_backward";

std::vector<Row> table() {
  using enum c10::DispatchKey;
  return {
      // Integer arithmetic that traps, and loops that never end.
      {"div", "self other rounding_mode", quotient_fits},
      {"lcm", "self other", common_multiple_fits},
      {"avg_pool2d avg_pool3d", "self divisor_override", average_fits},
      {"range arange", "start end step out", range_is_countable},
      {"range", "step out", range_step_is_whole},
      {"matrix_power linalg_matrix_power", "n", power_is_negatable},
      {"binomial", "count", count_is_a_number},
      {"random", "self from to", random_start_fits},
      {"combinations", "r", combination_is_short},
      {"choose_qparams_optimized", "n_bins ratio", quantization_search_ends},
      {"choose_qparams_optimized", "input", are_finite},
      {"linalg_eigvals _linalg_eigvals", "self", are_finite},

      // Copy-on-write needs the hook by which a storage is watched.
      {"=_lazy_clone", "self", no_longer_watched},

      // Memory that a kernel takes to be there.
      {"=set_", "result", fits_its_storage},
      {"median nanmedian", "self dim", median_input_is_dense},
      {"_ctc_loss _ctc_loss_backward", "targets", made_contiguous},
      {"choose_qparams_optimized", "input", made_contiguous},
      {"addmv", "mat vec", matrix_fits_vector, SparseCsrCPU},
      {"segment_reduce _segment_reduce_backward", "data lengths offsets axis", segments_fit},
      {"unfold_backward", "grad_in input_sizes dim size step", unfolded_gradient_fits},
      {"=copy", "self", are_strided},
      {"=cat", "out", has_no_zero_stride, CPU},
      {"_pdist_backward", "self", has_rows},
      {"cat", "tensors", have_elements, QuantizedCPU},
      {"index_add index_copy index_reduce scatter scatter_add scatter_reduce gather",
       "self index source|src? out?", are_strided, MkldnnCPU},
      {"fbgemm_linear_quantize_weight fbgemm_pack_gemm_matrix_fp16 fbgemm_pack_quantized_matrix",
       "input", have_elements},
      {"_fused_moving_avg_obs_fq_helper",
       "self per_row_fake_quant ch_axis running_min running_max scale zero_point",
       observer_state_fits},
      {"zero", "self", are_float32, MkldnnCPU},
      {"view", "self dtype", view_is_not_quantized},
      {"cummaxmin_backward", "grad input", are_plain},
      {"sparse_coo_tensor sparse_compressed_tensor sparse_csr_tensor sparse_csc_tensor "
       "sparse_bsr_tensor sparse_bsc_tensor",
       "result", sparse_invariants_hold},
      {"_validate_sparse_compressed_tensor_args", "compressed_indices plain_indices",
       offsets_are_in_order},

      // Pooling, padding and convolution.
      {"max_pool1d quantized_max_pool1d quantized_max_pool2d quantized_max_pool3d",
       "kernel_size dilation", are_modest},
      {"col2im im2col", "kernel_size dilation padding", are_modest},
      {"adaptive_max_pool2d adaptive_max_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d "
       "adaptive_avg_pool3d",
       "output_size", empty_output_is_modest},
      {"slow_conv3d_forward _slow_conv2d_forward slow_conv_transpose2d slow_conv_transpose3d",
       "weight kernel_size", kernel_size_matches_weight},
      {"_adaptive_avg_pool2d_backward adaptive_max_pool2d_backward fractional_max_pool2d_backward "
       "max_pool2d_with_indices_backward avg_pool2d_backward",
       "grad_output self indices? dilation? output_size?", over<spatial_gradient_fits, 2>},
      {"adaptive_avg_pool3d_backward _adaptive_avg_pool3d_backward adaptive_max_pool3d_backward "
       "fractional_max_pool3d_backward max_pool3d_with_indices_backward avg_pool3d_backward",
       "grad_output self indices? dilation? output_size?", over<spatial_gradient_fits, 3>},
      {"adaptive_max_pool3d_backward fractional_max_pool2d_backward fractional_max_pool3d_backward",
       "indices", made_contiguous},
      {"replication_pad1d replication_pad2d replication_pad3d", "padding", sums_fit},
      {kUpsampling, "scales|scales_h scales_w? scales_d?", scales_are_invertible},
      {"mkldnn_reorder_conv2d_weight mkldnn_reorder_conv3d_weight", "stride dilation groups",
       are_positive, MkldnnCPU},
      {"mkldnn_max_pool2d mkldnn_max_pool3d avg_pool2d avg_pool3d",
       "self kernel_size stride padding ceil_mode", onednn_window_fits, MkldnnCPU},
      {"adaptive_avg_pool3d _adaptive_avg_pool3d", "output_size", over<one_size_a_dimension, 3>,
       QuantizedCPU},
      {"adaptive_avg_pool2d _adaptive_avg_pool2d", "output_size", over<one_size_a_dimension, 2>,
       QuantizedCPU},
      {kWindowGradients, "grad_input", do_not_overlap},
      {"reflection_pad1d_backward replication_pad1d_backward", "grad_output self padding",
       over<padded_gradient_fits, 1>},
      {"reflection_pad2d_backward replication_pad2d_backward", "grad_output self padding",
       over<padded_gradient_fits, 2>},
      {"reflection_pad3d_backward replication_pad3d_backward", "grad_output self padding",
       over<padded_gradient_fits, 3>},

      // Layers and losses.
      {"native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training "
       "_batch_norm_with_update _batch_norm_no_update batch_norm_update_stats",
       "input training? running_mean running_var weight? bias?", batch_norm_fits},
      {"native_batch_norm_backward batch_norm_backward",
       "grad_out input train|update weight running_mean running_var save_mean save_invstd|save_var",
       batch_norm_gradient_fits},
      {"native_layer_norm_backward", "grad_out input normalized_shape mean rstd",
       layer_norm_gradient_fits},
      {"_embedding_bag _embedding_bag_forward_only", "indices offsets mode include_last_offset",
       bag_offsets_fit},
      {"embedding_dense_backward", "indices num_weights scale_grad_by_freq", counted_indices_fit},
      {"_embedding_bag_dense_backward", "grad indices offset2bag bag_size num_weights mode",
       bag_gradient_fits},
      {"_embedding_bag_per_sample_weights_backward", "grad indices offset2bag weight offsets",
       bag_weights_gradient_fits},
      {"_ctc_loss_backward", "log_alpha targets input_lengths target_lengths", ctc_lengths_fit},
      {"_ctc_loss _ctc_loss_backward", "log_probs targets target_lengths", ctc_targets_fit},
      {"nll_loss_backward nll_loss2d_backward", "self target ignore_index", class_targets_fit},
      {"multi_margin_loss_backward multilabel_margin_loss_backward", "grad_output self reduction",
       loss_gradient_is_there},
      {"nll_loss_backward", "self target", unbatched_target_is_there},
      {"smooth_l1_loss_backward", "grad_output self target", loss_is_not_integral},
      {"log_sigmoid_forward", "output buffer", do_not_overlap},
      {"rrelu_with_noise", "self noise training out?", rrelu_has_room},
      {"lstm gru rnn_tanh rnn_relu",
       "params num_layers has_biases bidirectional batch_sizes? input|data hx",
       recurrent_stack_fits},
      {"mkldnn_linear", "weight self bias", onednn_linear_fits, MkldnnCPU},
      {"mkldnn_linear_backward mkldnn_linear_backward_input mkldnn_linear_backward_weights",
       "weight self|input|input_size grad_output", onednn_linear_gradient_fits, MkldnnCPU},
      {"quantized_lstm_cell", "hx", state_is_a_pair},
      {"mkldnn_rnn_layer",
       "input mode hidden_size has_biases weight0 weight1 weight2 weight3 hx_ cx_",
       onednn_lstm_fits},
      {"mkldnn_rnn_layer_backward",
       "input mode hidden_size has_biases weight1 weight2 weight3 weight4 hx_ cx_tmp",
       onednn_lstm_fits},

      // Gradients, which a hook can resize on their way to an internal operator.
      {"_softmax_backward_data _log_softmax_backward_data _segment_reduce_backward",
       "grad_output|grad output", have_one_shape},
      {"_cdist_backward _pdist_backward _ctc_loss_backward _weight_norm_interface_backward "
       "_scaled_dot_product_flash_attention_for_cpu_backward",
       "grad_output|grad|grad_w|grad_out cdist|pdist|neg_log_likelihood|saved_v|out",
       have_one_shape},

      // Changes through another tensor.
      {"=set_data", "self new_data", new_shape_counts_as_a_write},
      {kWindowGradients, "indices grad_input", first_is_not_written},
      {"nll_loss_backward nll_loss2d_backward multi_margin_loss_backward "
       "multilabel_margin_loss_backward multilabel_margin_loss_forward",
       "target grad_input|output is_target?", first_is_not_written},
      {"linalg_lu_solve linalg_ldl_solve", "pivots out", first_is_not_written},
      {"lu_unpack", "LU_pivots P L U", first_is_not_written},
      {"searchsorted", "sorter out", first_is_not_written},
      {"quantize_per_channel _make_per_channel_quantized_tensor "
       "_empty_per_channel_affine_quantized",
       "scales|scale zero_points|zero_point", given_own_shape},
      {"q_per_channel_scales q_per_channel_zero_points", "result", given_own_shape},
      {"clone", "result", given_own_scales, QuantizedCPU},
      {"clone", "result", given_own_scales, QuantizedCUDA},
  };
}

}  // namespace torchc::preconditions
