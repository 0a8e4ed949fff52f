// The transforms of Winograd's F(4x4, 3x3), which makes a convolution 36 matrix products with a
// quarter of its multiplications. Counts of channels are multiples of 16.
#pragma once

#include "tuning/avx512/range.h"

namespace torchc::tuning::avx512 {

inline constexpr int64_t kTileSide = 4;
inline constexpr int64_t kPlanes = 36;

// 36 row-major matrices.
struct Planes {
  float* data;
  int64_t row_step;
  int64_t plane_step;
};

// A batch of channels-last images, and the tiles that lie over each.
struct Images {
  float* data;
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t tiles_down;
  int64_t tiles_across;
};

// Each filter is nine adjacent numbers.
struct Filters {
  float* data;
  int64_t row_step;
  int64_t column_step;
  bool flipped;
};

// What is done to a convolution's result, in this order. Each pointer may be null.
struct Epilogue {
  const float* scale;
  const float* bias;
  const float* residual;  // laid out as the result
  bool rectifies;
};

// The planes get a row for each tile and a column for each channel.
void transform_input(const Images& input, int64_t padding, Range tiles, const Planes& into);
void transform_output_gradient(const Images& gradient, Range tiles, Range channels,
                               const Planes& into);
void transform_filters(const Filters& filters, Range rows, Range columns, const Planes& into);

// These two return whether all that they made from the planes was finite.
bool restore_output(const Planes& from, Range tiles, Range channels, const Epilogue& epilogue,
                    const Images& output);
bool restore_filter_gradient(const Planes& from, Range rows, Range columns, bool accumulates,
                             const Filters& gradient);

}  // namespace torchc::tuning::avx512
