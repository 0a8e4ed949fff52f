#include "tuning/block_product.h"

#include <ATen/ATen.h>

#include "tuning/avx512/transpose.h"
#include "tuning/blocks.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kBlockRows = 96;
constexpr int64_t kRowStep = 12;
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kBlockDepth = 256;
// This many rows are worked on at once, which bounds the copy of a transposed left side.
constexpr int64_t kBandRows = 32 * kBlockRows;
// The micro-kernel counts a block's bytes in 32 bits.
constexpr int64_t kLongestStep = 1 << 20;
// With so few rows the right side is read once, and best in the order that it lies in.
constexpr int64_t kMostStreamingRows = 6;
constexpr int64_t kStreamingDepth = 16;
// The multiply-adds that are worth a thread.
constexpr int64_t kWorkForThread = 1 << 19;
constexpr int64_t kStreamedForThread = 1 << 16;

bool is_regular(int64_t size) { return size <= kLanes || size % kLanes == 0; }

bool is_regular_step(int64_t step) { return is_regular(step) && step <= kLongestStep; }

// A batch of matrices that are row-major or the transposes of such.
struct Operand {
  explicit Operand(const at::Tensor& tensor)
      : is_transposed(tensor.stride(-1) != 1),
        first{floats_of(tensor), tensor.stride(is_transposed ? -1 : -2)},
        batch_step(tensor.dim() == 3 ? tensor.stride(0) : 0) {}

  // The block where it lies if it can be read there, or else a copy in `spare`.
  [[nodiscard]] Matrix block(int64_t batch, Range rows, Range columns, Matrix spare) const {
    const Matrix whole = first.from(0, batch * batch_step);
    if (!is_transposed) return whole.from(rows.first, columns.first);
    avx512::transpose(whole.from(columns.first, rows.first).data, whole.step, spare.data,
                      spare.step, columns.count, rows.count);
    return spare;
  }

  bool is_transposed;
  Matrix first;
  int64_t batch_step;
};

bool has_regular_rows(const at::Tensor& tensor) {
  if (tensor.stride(-1) != 1) return tensor.stride(-2) == 1;
  return is_regular_step(tensor.stride(-2)) && tensor.stride(-2) >= tensor.size(-1);
}

// In blocks of only a few heights, so that batches of every size share their micro-kernels.
void multiply_rows(Matrix left, Matrix right, Matrix product, int64_t rows, int64_t columns,
                   int64_t depth, bool accumulates) {
  for (int64_t row = 0, height = 0; row < rows; row += height) {
    height = std::min(kBlockRows, rows - row);
    if (height > kRowStep) height -= height % kRowStep;
    multiply(left.from(row), right, product.from(row), height, columns, depth, accumulates);
  }
}

struct Product {
  void run(int64_t batch, Range rows, Range columns) const {
    for_each_block(rows.first, rows.first + rows.count, kBandRows,
                   [&](Range band) { run_band(batch, band, columns); });
  }

  void run_band(int64_t batch, Range rows, Range columns) const {
    const Matrix into = result.from(batch * height);
    for (int64_t row = rows.first; bias != nullptr && row < rows.first + rows.count; ++row) {
      std::copy_n(bias + columns.first, columns.count, into[row] + columns.first);
    }
    const Scratch left_spare(left.is_transposed ? rows.count : 0, kBlockDepth + kLanes);
    const Scratch right_spare(right.is_transposed ? kBlockDepth : 0, kBlockColumns);
    for_each_block(0, depth, streams ? kStreamingDepth : kBlockDepth, [&](Range inner) {
      const Matrix first = left.block(batch, rows, inner, left_spare);
      for_each_block(columns.first, columns.first + columns.count,
                     streams ? columns.count : kBlockColumns, [&](Range part) {
                       const Matrix second = right.block(batch, inner, part, right_spare);
                       multiply_rows(first, second, into.from(rows.first, part.first), rows.count,
                                     part.count, inner.count, bias != nullptr || inner.first > 0);
                     });
    });
  }

  Operand left;
  Operand right;
  const float* bias;
  Matrix result;
  int64_t height;
  int64_t depth;
  bool streams;
};

}  // namespace

bool has_regular_blocks(const at::Tensor& left, const at::Tensor& right) {
  return is_regular(right.size(-2)) && is_regular_step(right.size(-1)) && has_regular_rows(left) &&
         has_regular_rows(right);
}

at::Tensor block_product(const at::Tensor& left, const at::Tensor& right, const at::Tensor& bias) {
  const int64_t height = left.size(-2);
  const int64_t depth = left.size(-1);
  const int64_t width = right.size(-1);
  at::DimVector shape(left.sizes());
  shape.back() = width;
  at::Tensor result = at::detail::empty_cpu(shape, at::kFloat);
  const Product product{Operand(left),
                        Operand(right),
                        floats_of(bias),
                        {floats_of(result), width},
                        height,
                        depth,
                        height <= kMostStreamingRows && right.stride(-1) == 1};
  // The threads share the batch, or else the longer side.
  const bool is_batch = left.dim() == 3 && left.size(0) > 1;
  const bool by_rows = height > width;
  const int64_t count = is_batch ? left.size(0) : by_rows ? height : width;
  const int64_t step = is_batch ? 1 : kLanes;
  // A thin side takes about as long as a whole vector does.
  const int64_t work = left.numel() / depth * std::max(depth, kLanes) * std::max(width, kLanes);
  const int64_t shares = std::max(work / kWorkForThread, right.numel() / kStreamedForThread);
  const int64_t threads = std::clamp<int64_t>(shares, 1, at::get_num_threads());
  share_blocks(count, round_up(at::divup(count, threads), step), [&](int64_t begin, int64_t end) {
    const Range part{begin, end - begin};
    if (!is_batch)
      return product.run(0, by_rows ? part : Range{0, height}, by_rows ? Range{0, width} : part);
    for (int64_t batch = begin; batch < end; ++batch) product.run(batch, {0, height}, {0, width});
  });
  return result;
}

}  // namespace torchc::tuning
