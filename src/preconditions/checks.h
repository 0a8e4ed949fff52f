// The checks that table.cpp names. The table shows which arguments each one gets.
#pragma once

#include "preconditions/call.h"

namespace torchc::preconditions {

// general_checks.cpp: each of these applies to every argument that it is given.
void have_elements(Call call);
void has_rows(Call call);
void has_no_zero_stride(Call call);
void have_one_shape(Call call);
void are_strided(Call call);
void are_plain(Call call);
void are_float32(Call call);
void do_not_overlap(Call call);
void are_finite(Call call);
void are_modest(Call call);
void are_positive(Call call);
void sums_fit(Call call);
void made_contiguous(Call call);
void no_longer_watched(Call call);

// alias_checks.cpp
void first_is_not_written(Call call);
void fits_its_storage(Call call);
void new_shape_counts_as_a_write(Call call);
void given_own_shape(Call call);
void given_own_scales(Call call);

// arithmetic_checks.cpp
void quotient_fits(Call call);
void common_multiple_fits(Call call);
void average_fits(Call call);
void range_is_countable(Call call);
void range_step_is_whole(Call call);
void power_is_negatable(Call call);
void count_is_a_number(Call call);
void random_start_fits(Call call);
void combination_is_short(Call call);
void median_input_is_dense(Call call);
void matrix_fits_vector(Call call);
void view_is_not_quantized(Call call);
void segments_fit(Call call);
void unfolded_gradient_fits(Call call);
void quantization_search_ends(Call call);
void observer_state_fits(Call call);

// sparse_checks.cpp
void offsets_are_in_order(Call call);
void sparse_invariants_hold(Call call);

// window_checks.cpp: pooling, padding and convolution over 1, 2 or 3 spatial dimensions.
void empty_output_is_modest(Call call);
void kernel_size_matches_weight(Call call);
void scales_are_invertible(Call call);
void onednn_window_fits(Call call);
void one_size_a_dimension(Call call, int64_t spatial);
void spatial_gradient_fits(Call call, int64_t spatial);
void padded_gradient_fits(Call call, int64_t spatial);

template <void (*Check)(Call, int64_t), int64_t Spatial>
void over(Call call) {
  Check(call, Spatial);
}

// layer_checks.cpp
void batch_norm_fits(Call call);
void batch_norm_gradient_fits(Call call);
void layer_norm_gradient_fits(Call call);
void bag_offsets_fit(Call call);
void counted_indices_fit(Call call);
void bag_gradient_fits(Call call);
void bag_weights_gradient_fits(Call call);
void ctc_targets_fit(Call call);
void ctc_lengths_fit(Call call);
void class_targets_fit(Call call);
void loss_gradient_is_there(Call call);
void unbatched_target_is_there(Call call);
void loss_is_not_integral(Call call);
void rrelu_has_room(Call call);
void recurrent_stack_fits(Call call);
void state_is_a_pair(Call call);
void onednn_linear_fits(Call call);
void onednn_linear_gradient_fits(Call call);
void onednn_lstm_fits(Call call);

}  // namespace torchc::preconditions
