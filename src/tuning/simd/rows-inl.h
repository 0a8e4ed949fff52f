// Work that passes over memory once.

// For a row, memcpy spends too long choosing its method.
HWY_FLATTEN void copy(Matrix from, Matrix to, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    for_each_vector(columns, [&](int64_t at, auto lanes) HWY_ATTR {
      lanes.store(lanes.load(from[row] + at), to[row] + at);
      HWY_FENCE;  // or the compiler makes the loop a memcpy
    });
  }
}

// Interleaving the upper rows with the lower ones, once for each bit of the side, transposes it.
template <class Across, class Down>
HWY_INLINE void transpose_square(Matrix from, Matrix to, int64_t rows, int64_t columns,
                                 Across across, Down down) {
  Vector square[kLanes];
#pragma GCC unroll 16
  for (int row = 0; row < kLanes; ++row) square[row] = row < rows ? across.load(from[row]) : all(0);
#pragma GCC unroll 4
  for (int bit = 1; bit < kLanes; bit *= 2) {
    Vector mixed[kLanes];
#pragma GCC unroll 8
    for (int64_t row = 0; row < kLanes / 2; ++row) {
      mixed[2 * row] = hn::InterleaveWholeLower(kFloats, square[row], square[row + kLanes / 2]);
      mixed[2 * row + 1] = hn::InterleaveWholeUpper(kFloats, square[row], square[row + kLanes / 2]);
    }
#pragma GCC unroll 16
    for (int row = 0; row < kLanes; ++row) square[row] = mixed[row];
  }
#pragma GCC unroll 16
  for (int column = 0; column < kLanes; ++column) {
    if (column < columns) down.store(square[column], to[column]);
  }
}

// It reads along the rows, since `from` is the one that may be far from the caches.
void transpose(Matrix from, Matrix to, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; row += kLanes) {
    const int64_t height = std::min(kLanes, rows - row);
    for (int64_t column = 0; column < columns; column += kLanes) {
      const int64_t width = std::min(kLanes, columns - column);
      const Matrix source = from.from(row, column);
      const Matrix target{to[column] + row, to.step};
      if (width == kLanes && height == kLanes) {
        transpose_square(source, target, kLanes, kLanes, Whole(), Whole());
      } else {
        transpose_square(source, target, height, width, Part{width}, Part{height});
      }
    }
  }
}

HWY_FLATTEN bool is_finite(const float* row, int64_t count) {
  FiniteCheck finite;
  for_each_vector(count,
                  [&](int64_t at, auto lanes) HWY_ATTR { finite.add(lanes.load(row + at)); });
  return finite.holds();
}

HWY_FLATTEN void rescale(const float* from, float* to, int64_t count, float scale, float shift) {
  for_each_vector(count, [&](int64_t at, auto lanes) HWY_ATTR {
    lanes.store(hn::MulAdd(lanes.load(from + at), all(scale), all(shift)), to + at);
  });
}

// In float64, and about the first element. That one adds 1/count of its own distance from the mean,
// squared, to the variance, so the last subtraction loses no more than a factor of `count`.
HWY_FLATTEN Moments moments(const float* row, int64_t count) {
  constexpr hn::ScalableTag<double> kDoubles;
  const auto origin = hn::Set(kDoubles, row[0]);
  auto sums = hn::Zero(kDoubles);
  auto low_squares = sums;
  auto high_squares = sums;
  for_each_vector(count, [&](int64_t at, auto lanes) HWY_ATTR {
    const Vector x = lanes.padded(lanes.load(row + at), row[0]);
    const auto low = hn::Sub(hn::PromoteLowerTo(kDoubles, x), origin);
    const auto high = hn::Sub(hn::PromoteUpperTo(kDoubles, x), origin);
    sums = hn::Add(sums, hn::Add(low, high));
    low_squares = hn::MulAdd(low, low, low_squares);
    high_squares = hn::MulAdd(high, high, high_squares);
  });
  const double share = 1 / static_cast<double>(count);
  const double shift = hn::ReduceSum(kDoubles, sums) * share;
  const double squares = hn::ReduceSum(kDoubles, hn::Add(low_squares, high_squares));
  return {row[0] + shift, squares * share - shift * shift};
}

HWY_FLATTEN void normalize(const float* from, float* to, int64_t count, float mean, float scale,
                           const float* weight, const float* bias) {
  for_each_vector(count, [&](int64_t at, auto lanes) HWY_ATTR {
    const Vector normal = hn::Mul(hn::Sub(lanes.load(from + at), all(mean)), all(scale));
    lanes.store(hn::MulAdd(normal, lanes.load(weight + at), lanes.load(bias + at)), to + at);
  });
}

HWY_FLATTEN void finish(float* image, int64_t pixels, int64_t channels, const Epilogue& epilogue) {
  const Epilogue parts = epilogue;  // which no store can then change
  for (int64_t first = 0; first < pixels * channels; first += channels) {
    for_each_vector(channels, [&](int64_t at, auto lanes) HWY_ATTR {
      Vector x = lanes.load(image + first + at);
      if (parts.scale != nullptr) {
        x = hn::MulAdd(x, lanes.load(parts.scale + at), lanes.load(parts.shift + at));
      }
      if (parts.residual != nullptr) x = hn::Add(x, lanes.load(parts.residual + first + at));
      // A maximum would lose NaN.
      if (parts.rectifies) x = hn::IfThenZeroElse(hn::Lt(x, all(0)), x);
      lanes.store(x, image + first + at);
    });
  }
}
