#pragma once

#include <cstdint>

namespace torchc::tuning {

// Row-major.
struct Matrix {
  float* operator[](int64_t row) const { return data + row * step; }
  [[nodiscard]] Matrix from(int64_t row, int64_t column = 0) const {
    return {data + row * step + column, step};
  }

  float* data;
  int64_t step;
};

}  // namespace torchc::tuning
