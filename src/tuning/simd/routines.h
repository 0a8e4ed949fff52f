// The vector code. It is written once, on Highway, and compiled for each instruction set.
#pragma once

#include "tuning/simd/matrix.h"

namespace torchc::tuning::simd {

// Baseline is what every processor of the architecture has: SSE2 or NEON.
enum class InstructionSet : uint8_t { Baseline, Avx2, Avx512 };

struct Product {
  Matrix left;
  Matrix right;
  Matrix result;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  bool accumulates = false;
  const float* bias = nullptr;  // one row, added last
};

struct Moments {
  double mean;
  double variance;
};

// relu(image * scale + shift + residual), where a null part is left out.
struct Epilogue {
  const float* scale;  // for each channel
  const float* shift;  // comes with the scale
  const float* residual;
  bool rectifies;
};

struct Routines {
  InstructionSet instruction_set;

  void (*multiply)(const Product& product);
  // `right` holds the transpose.
  void (*multiply_transposed)(const Product& product);
  // The sizes are those of `from`.
  void (*transpose)(Matrix from, Matrix to, int64_t rows, int64_t columns);
  void (*copy)(Matrix from, Matrix to, int64_t rows, int64_t columns);

  bool (*is_finite)(const float* row, int64_t count);
  // to = from * scale + shift
  void (*rescale)(const float* from, float* to, int64_t count, float scale, float shift);
  Moments (*moments)(const float* row, int64_t count);
  // to = (from - mean) * scale * weight + bias
  void (*normalize)(const float* from, float* to, int64_t count, float mean, float scale,
                    const float* weight, const float* bias);
  // In place, on a channels-last image.
  void (*finish)(float* image, int64_t pixels, int64_t channels, const Epilogue& epilogue);

  // Gives whether every result is finite.
  bool (*gelu)(const float* from, float* to, int64_t count, bool by_tanh);
  // row = row * scale + mask, or + addend if the mask is null. Gives the largest result.
  float (*scale_scores)(float* row, int64_t count, float scale, const float* mask, float addend);
  // row = exp(row - shift), with NaN for what would overflow. Gives the sum.
  float (*exponentiate)(float* row, int64_t count, float shift);
  // gradient = (gradient - shift) * probabilities
  void (*softmax_gradient)(float* gradient, const float* probabilities, int64_t count, float shift);
};

// The widest that this processor runs, up to `most`. Null in a build without Highway.
const Routines* find_routines(InstructionSet most);

}  // namespace torchc::tuning::simd
