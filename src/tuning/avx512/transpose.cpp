#include "tuning/avx512/transpose.h"

#include "tuning/avx512/vector.h"

namespace torchc::tuning::avx512 {
namespace {

[[gnu::always_inline]] inline void transpose_square(const float* from, int64_t from_step, float* to,
                                                    int64_t to_step, int64_t rows,
                                                    int64_t columns) {
  Vector square[kLanes];
#pragma GCC unroll 16
  for (int row = 0; row < kLanes; ++row) {
    square[row] = row < rows ? load(from + row * from_step, columns) : Vector{};
  }
  transpose(square);
#pragma GCC unroll 16
  for (int column = 0; column < kLanes; ++column) {
    if (column < columns) store(to + column * to_step, square[column], rows);
  }
}

}  // namespace

void transpose(const float* from, int64_t from_step, float* to, int64_t to_step, int64_t rows,
               int64_t columns) {
  for (int64_t column = 0; column < columns; column += kLanes) {
    const int64_t width = columns - column < kLanes ? columns - column : kLanes;
    for (int64_t row = 0; row < rows; row += kLanes) {
      const int64_t height = rows - row < kLanes ? rows - row : kLanes;
      const float* const source = from + row * from_step + column;
      float* const target = to + column * to_step + row;
      if (width == kLanes && height == kLanes) {
        transpose_square(source, from_step, target, to_step, kLanes, kLanes);
      } else {
        transpose_square(source, from_step, target, to_step, height, width);
      }
    }
  }
}

}  // namespace torchc::tuning::avx512
