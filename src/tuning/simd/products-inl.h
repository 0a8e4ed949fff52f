// Matrix products, a tile of sums at a time. A tile takes three quarters of the registers.

constexpr int kTileRows = 6;
constexpr int kTileVectors = HWY_REGISTERS / 8;

// `last` says how much of the last vector in each row counts.
template <int Rows, int Vectors, class Last>
HWY_NOINLINE void multiply_tile(const Product& product, int64_t first_row, int64_t first_column,
                                Last last) {
  const Matrix left = product.left.from(first_row);
  const float* right = product.right.data + first_column;
  const auto load = [last](const float* row, int64_t vector) HWY_ATTR {
    return vector + 1 < Vectors ? Whole().load(row + vector * kLanes)
                                : last.load(row + vector * kLanes);
  };
  const Matrix result = product.result.from(first_row, first_column);
  Vector sums[Rows][Vectors];
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) {
      sums[row][vector] = all(0);
      __builtin_prefetch(result[row] + vector * kLanes, 1);
    }
  }
#pragma GCC unroll 2
  for (int64_t inner = 0; inner < product.depth; ++inner, right += product.right.step) {
    Vector factors[Vectors];
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) factors[vector] = load(right, vector);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      const Vector factor = all(left[row][inner]);
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[row][vector] = hn::MulAdd(factor, factors[vector], sums[row][vector]);
      }
    }
  }
  const bool accumulates = product.accumulates;
  const float* const bias = product.bias;
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) {
      Vector sum = sums[row][vector];
      if (accumulates) sum = hn::Add(sum, load(result[row], vector));
      if (bias != nullptr) sum = hn::Add(sum, load(bias + first_column, vector));
      float* const to = result[row] + vector * kLanes;
      vector + 1 < Vectors ? Whole().store(sum, to) : last.store(sum, to);
    }
  }
}

// From `column` to the end, in the widest tiles that fit.
template <int Rows, int Vectors = kTileVectors>
HWY_INLINE void multiply_across(const Product& product, int64_t row, int64_t column = 0) {
  for (; column + Vectors * kLanes <= product.columns; column += Vectors * kLanes) {
    multiply_tile<Rows, Vectors>(product, row, column, Whole());
  }
  const int64_t in_last = product.columns - column - (Vectors - 1) * kLanes;
  if (in_last > 0) return multiply_tile<Rows, Vectors>(product, row, column, Part{in_last});
  if constexpr (Vectors > 1) multiply_across<Rows, Vectors - 1>(product, row, column);
}

template <int Rows>
HWY_INLINE void multiply_down(const Product& product, int64_t row) {
  for (; row + Rows <= product.rows; row += Rows) multiply_across<Rows>(product, row);
  if constexpr (Rows > 1) multiply_down<Rows - 1>(product, row);
}

void multiply(const Product& product) { multiply_down<kTileRows>(product, 0); }

// Here the lanes run along the depth, so each sum is a whole vector until the end.
constexpr int kDotRows = HWY_REGISTERS == 32 ? 6 : 3;
constexpr int kDotColumns = 4;

template <int Rows, int Columns>
HWY_NOINLINE HWY_FLATTEN void dot_tile(const Product& product, int64_t first_row,
                                       int64_t first_column) {
  const Matrix left = product.left.from(first_row);
  const Matrix right = product.right.from(first_column);
  Vector sums[Rows][Columns];
#pragma GCC unroll 32
  for (int place = 0; place < Rows * Columns; ++place) {
    sums[place / Columns][place % Columns] = all(0);
  }
  for_each_vector(product.depth, [&](int64_t at, auto lanes) HWY_ATTR {
    Vector factors[Rows];
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) factors[row] = lanes.load(left[row] + at);
#pragma GCC unroll 4
    for (int column = 0; column < Columns; ++column) {
      const Vector factor = lanes.load(right[column] + at);
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
        sums[row][column] = hn::MulAdd(factor, factors[row], sums[row][column]);
      }
    }
  });
#pragma GCC unroll 32
  for (int place = 0; place < Rows * Columns; ++place) {
    const int64_t column = first_column + place % Columns;
    float& result = product.result[first_row + place / Columns][column];
    const float sum = hn::ReduceSum(kFloats, sums[place / Columns][place % Columns]);
    result = product.accumulates ? result + sum : sum;
    if (product.bias != nullptr) result += product.bias[column];
  }
}

template <int Rows, int Columns>
HWY_INLINE void dot_down(const Product& product, int64_t row, int64_t column) {
  for (; row + Rows <= product.rows; row += Rows) dot_tile<Rows, Columns>(product, row, column);
  if constexpr (Rows > 1) dot_down<Rows - 1, Columns>(product, row, column);
}

void multiply_transposed(const Product& product) {
  int64_t column = 0;
  for (; column + kDotColumns <= product.columns; column += kDotColumns) {
    dot_down<kDotRows, kDotColumns>(product, 0, column);
  }
  for (; column < product.columns; ++column) dot_down<kDotRows, 1>(product, 0, column);
}
