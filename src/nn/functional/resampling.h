// Resizing, sampling and patches of images.
#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

// Fails on options that no input could suit.
void check_interpolation(bool has_size, bool has_scale_factor, std::string_view mode,
                         bool has_align_corners, bool recompute_scale_factor);

Tensor interpolate(const Tensor& input, MaybeInts size, MaybeFloats scale_factor,
                   std::string_view mode, std::optional<bool> align_corners,
                   std::optional<bool> recompute_scale_factor, bool antialias);
Tensor grid_sample(const Tensor& input, const Tensor& grid, std::string_view mode,
                   std::string_view padding_mode, std::optional<bool> align_corners);
Tensor affine_grid(const Tensor& theta, IntArrayRef size, std::optional<bool> align_corners);
Tensor unfold(const Tensor& input, IntArrayRef kernel_size, IntArrayRef dilation,
              IntArrayRef padding, IntArrayRef stride);
Tensor fold(const Tensor& input, IntArrayRef output_size, IntArrayRef kernel_size,
            IntArrayRef dilation, IntArrayRef padding, IntArrayRef stride);

}  // namespace torchc::functional
