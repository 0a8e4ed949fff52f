#include "tuning/avx512/winograd_transforms.h"

#include "tuning/avx512/vector.h"

namespace torchc::tuning::avx512 {
namespace {

constexpr int kWindowSide = 6;
constexpr int kFilterSide = 3;
constexpr int kTaps = kFilterSide * kFilterSide;

template <int Rows, int Columns>
struct Matrix {
  [[nodiscard]] consteval Matrix<Columns, Rows> transposed() const {
    Matrix<Columns, Rows> result{};
    for (int row = 0; row < Rows; ++row) {
      for (int column = 0; column < Columns; ++column) result.at[column][row] = at[row][column];
    }
    return result;
  }

  [[nodiscard]] consteval Matrix<1, Columns> largest_in_columns() const {
    Matrix<1, Columns> result{};
    for (const auto& row : at) {
      for (int column = 0; column < Columns; ++column) {
        const double size = row[column] < 0 ? -row[column] : row[column];
        if (size > result.at[0][column]) result.at[0][column] = size;
      }
    }
    return result;
  }

  double at[Rows][Columns];
};

// The polynomials are sampled at 0, ±kA, ±kB and infinity. These two round far less than 1 and 2.
constexpr double kA = 0.625;
constexpr double kB = 1.5;
constexpr double kAA = kA * kA;
constexpr double kBB = kB * kB;
constexpr double kForA = 1 / (2 * kAA * (kAA - kBB));
constexpr double kForB = 1 / (2 * kBB * (kBB - kAA));

// clang-format off
constexpr Matrix<6, 6> kInput = {{
    {kAA * kBB, 0,         -kAA - kBB, 0,          1, 0},
    {0,         -kA * kBB, -kBB,       kA,         1, 0},
    {0,         kA * kBB,  -kBB,       -kA,        1, 0},
    {0,         -kB * kAA, -kAA,       kB,         1, 0},
    {0,         kB * kAA,  -kAA,       -kB,        1, 0},
    {0,         kAA * kBB, 0,          -kAA - kBB, 0, 1}}};
constexpr Matrix<6, 3> kFilter = {{
    {1 / (kAA * kBB), 0,           0},
    {kForA,           kForA * kA,  kForA * kAA},
    {kForA,           -kForA * kA, kForA * kAA},
    {kForB,           kForB * kB,  kForB * kBB},
    {kForB,           -kForB * kB, kForB * kBB},
    {0,               0,           1}}};
constexpr Matrix<4, 6> kOutput = {{
    {1, 1,        1,         1,        1,         0},
    {0, kA,       -kA,       kB,       -kB,       0},
    {0, kAA,      kAA,       kBB,      kBB,       0},
    {0, kA * kAA, -kA * kAA, kB * kBB, -kB * kBB, 1}}};
// clang-format on
constexpr Matrix<6, 4> kOutputGradient = kOutput.transposed();
constexpr Matrix<3, 6> kFilterGradient = kFilter.transposed();

// Unrolled, the loops leave only the matrix's nonzero terms.
template <int Rows, int Columns, class Write>
[[gnu::always_inline]] inline void multiply(const Matrix<Rows, Columns>& matrix,
                                            const Vector (&in)[Columns], const Write& write) {
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) {
    Vector sum = -Vector{};
#pragma GCC unroll 6
    for (int column = Columns - 1; column >= 0; --column) {
      const auto factor = static_cast<float>(matrix.at[row][column]);
      if (factor != 0) sum += factor * in[column];
    }
    write(row, sum);
  }
}

// matrix · square · matrixᵀ, where read(y, x) gives the square and write(y, x, vector) gets that.
template <int Rows, int Columns, class Read, class Write>
[[gnu::always_inline]] inline void sandwich(const Matrix<Rows, Columns>& matrix, const Read& read,
                                            const Write& write) {
  Vector half[Rows][Columns];
#pragma GCC unroll 6
  for (int x = 0; x < Columns; ++x) {
    Vector column[Columns];
#pragma GCC unroll 6
    for (int y = 0; y < Columns; ++y) column[y] = read(y, x);
    multiply(matrix, column, [&](int y, Vector sum) { half[y][x] = sum; });
  }
#pragma GCC unroll 6
  for (int y = 0; y < Rows; ++y) {
    multiply(matrix, half[y], [&](int x, Vector sum) { write(y, x, sum); });
  }
}

// One place in each of the planes.
class Cell {
 public:
  Cell(const Planes& planes, int64_t row, int64_t column)
      : first_(planes.data + row * planes.row_step + column), step_(planes.plane_step) {}

  Vector operator()(int y, int x) const { return load(first_ + (y * kWindowSide + x) * step_); }
  void operator()(int y, int x, Vector vector) const {
    store(first_ + (y * kWindowSide + x) * step_, vector);
  }

 private:
  float* first_;
  int64_t step_;
};

// As `sandwich`, but a result that is lost in the rounding of its terms is zero. The terms of a
// true zero cancel only roughly, and both ReLU and Adam tell zero from almost zero.
template <const auto& kMatrix, class Write>
[[gnu::always_inline]] inline void restore(const Cell& cell, FiniteCheck& finite,
                                           const Write& write) {
  static constexpr auto kLargest = kMatrix.largest_in_columns();
  constexpr float kRounding = 0x1p-23F;
  Vector noise{};
  sandwich(
      kLargest, [&](int y, int x) { return magnitude(cell(y, x)); },
      [&](int, int, Vector terms) {
        finite.add(terms);
        noise = terms * kRounding;
      });
  sandwich(kMatrix, cell, [&](int y, int x, Vector result) {
    write(y, x, magnitude(result) < noise ? Vector{} : result);
  });
}

// Where a tile's pixels start in the images; negative for those outside.
template <int Side>
struct Pixels {
  Pixels(const Images& images, int64_t tile, int64_t padding) {
    const int64_t image = tile / (images.tiles_down * images.tiles_across);
    const int64_t top = tile / images.tiles_across % images.tiles_down * kTileSide - padding;
    const int64_t left = tile % images.tiles_across * kTileSide - padding;
    for (int64_t y = top; y < top + Side; ++y) {
      for (int64_t x = left; x < left + Side; ++x) {
        const bool is_inside = y >= 0 && y < images.height && x >= 0 && x < images.width;
        at[y - top][x - left] =
            is_inside ? ((image * images.height + y) * images.width + x) * images.channels : -1;
      }
    }
  }

  int64_t at[Side][Side];
};

template <int Side>
[[gnu::always_inline]] inline void transform_tiles(const Matrix<kWindowSide, Side>& matrix,
                                                   const Images images, int64_t padding,
                                                   Range tiles, Range channels, const Planes into) {
  for (int64_t row = 0; row < tiles.count; ++row) {
    const Pixels<Side> pixels(images, tiles.first + row, padding);
    for (int64_t column = 0; column < channels.count; column += kLanes) {
      const float* const first = images.data + channels.first + column;
      const auto read = [&](int y, int x) {
        return pixels.at[y][x] < 0 ? Vector{} : load(first + pixels.at[y][x]);
      };
      sandwich(matrix, read, Cell(into, row, column));
    }
  }
}

float* filter_at(const Filters& filters, int64_t row, int64_t column) {
  return filters.data + row * filters.row_step + column * filters.column_step;
}

}  // namespace

[[gnu::flatten]] void transform_input(const Images& input, int64_t padding, Range tiles,
                                      const Planes& into) {
  transform_tiles(kInput, input, padding, tiles, {0, input.channels}, into);
}

[[gnu::flatten]] void transform_output_gradient(const Images& gradient, Range tiles, Range channels,
                                                const Planes& into) {
  transform_tiles(kOutputGradient, gradient, 0, tiles, channels, into);
}

[[gnu::flatten]] void transform_filters(const Filters& filters, Range rows, Range columns,
                                        const Planes& into) {
  for (int64_t column = 0; column < columns.count; column += kLanes) {
    for (int64_t row = 0; row < rows.count; ++row) {
      const float* const first = filter_at(filters, rows.first + row, columns.first + column);
      Vector taps[kLanes];
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) {
        taps[lane] = load(first + lane * filters.column_step, kTaps);
        // The next block of rows is usually wanted next, and is too scattered to be foreseen.
        __builtin_prefetch(first + lane * filters.column_step + rows.count * filters.row_step, 0,
                           2);
      }
      transpose(taps);
      const Cell cell(into, row, column);
      if (filters.flipped) {
        sandwich(
            kFilter, [&](int y, int x) { return taps[kTaps - 1 - y * kFilterSide - x]; }, cell);
      } else {
        sandwich(kFilter, [&](int y, int x) { return taps[y * kFilterSide + x]; }, cell);
      }
    }
  }
}

[[gnu::flatten]] bool restore_output(const Planes& from, Range tiles, Range channels,
                                     const Epilogue& epilogue, const Images& output) {
  FiniteCheck finite;
  const Epilogue after = epilogue;
  float* const results = output.data;
  for (int64_t row = 0; row < tiles.count; ++row) {
    const Pixels<kTileSide> pixels(output, tiles.first + row, 0);
    for (int64_t column = 0; column < channels.count; column += kLanes) {
      const int64_t channel = channels.first + column;
      const Vector scale = after.scale != nullptr ? load(after.scale + channel) : Vector{} + 1;
      const Vector bias = after.bias != nullptr ? load(after.bias + channel) : Vector{};
      restore<kOutput>(Cell(from, row, column), finite, [&](int y, int x, Vector result) {
        if (pixels.at[y][x] < 0) return;
        const int64_t place = pixels.at[y][x] + channel;
        result = result * scale + bias;
        if (after.residual != nullptr) result += load(after.residual + place);
        if (after.rectifies) result = result < 0 ? Vector{} : result;
        store(results + place, result);
      });
    }
  }
  return finite.holds();
}

[[gnu::flatten]] bool restore_filter_gradient(const Planes& from, Range rows, Range columns,
                                              bool accumulates, const Filters& gradient) {
  FiniteCheck finite;
  for (int64_t row = 0; row < rows.count; ++row) {
    for (int64_t column = 0; column < columns.count; column += kLanes) {
      Vector taps[kLanes] = {};
      restore<kFilterGradient>(Cell(from, row, column), finite,
                               [&](int y, int x, Vector tap) { taps[y * kFilterSide + x] = tap; });
      transpose(taps);
      float* const first = filter_at(gradient, rows.first + row, columns.first + column);
      const int64_t step = gradient.column_step;
      if (accumulates) {
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes; ++lane) taps[lane] += load(first + lane * step, kTaps);
      }
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) store(first + lane * step, taps[lane], kTaps);
    }
  }
  return finite.holds();
}

}  // namespace torchc::tuning::avx512
