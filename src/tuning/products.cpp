#include "tuning/products.h"

#include <ATen/ATen.h>

#include "tuning/blocks.h"

namespace torchc::tuning {
namespace {

// A block of the right side stays in the second cache while a band of the left passes it.
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBandRows = 1536;
// With so few rows, a copy of the right side costs more than it gains.
constexpr int64_t kMostThinRows = 12;
// A thin product then reads it in the order that it lies in, this much of the depth at a time.
constexpr int64_t kStreamingDepth = 16;
// A running sum's error grows with its length, so none is longer than a block's, or this in lanes.
constexpr int64_t kLongestThinSum = kStreamingDepth * kBlockDepth;
constexpr int64_t kShortestDot = 4 * kLanes;
// In multiply-adds.
constexpr double kLeastWork = 3e4;
constexpr int64_t kWorkForThread = 1 << 19;
constexpr int64_t kStreamedForThread = 1 << 16;

// A batch of matrices that are row-major or the transposes of such.
struct Operand {
  explicit Operand(const Tensor& tensor)
      : is_transposed(tensor.stride(-1) != 1),
        first{floats_of(tensor), tensor.stride(is_transposed ? -1 : -2)},
        batch_step(tensor.dim() == 3 ? tensor.stride(0) : 0) {}

  // As it lies in memory.
  [[nodiscard]] Matrix from(int64_t batch, Range rows, Range columns) const {
    if (is_transposed) std::swap(rows, columns);
    return first.from(rows.first, batch * batch_step + columns.first);
  }

  // Row-major: a copy in `spare`, if that has memory.
  [[nodiscard]] Matrix block(int64_t batch, Range rows, Range columns, Matrix spare) const {
    const Matrix source = from(batch, rows, columns);
    if (spare.data == nullptr) return source;
    if (is_transposed) {
      routines().transpose(source, spare, columns.count, rows.count);
    } else {
      routines().copy(source, spare, rows.count, columns.count);
    }
    return spare;
  }

  bool is_transposed;
  Matrix first;
  int64_t batch_step;
};

struct Product {
  void run(Range batches, Range rows, Range columns) const {
    const bool is_thin = height <= kMostThinRows;
    const bool dots =
        is_thin && right.is_transposed && !left.is_transposed && depth >= kShortestDot;
    const bool streams = is_thin && !right.is_transposed && depth <= kLongestThinSum;
    const bool copies_right =
        right.is_transposed ? !dots : !is_thin && right.first.step > kBlockColumns;
    const int64_t block_depth = dots ? kLongestThinSum : streams ? kStreamingDepth : kBlockDepth;
    const int64_t block_columns = dots || streams ? columns.count : kBlockColumns;
    const Scratch left_spare(left.is_transposed ? std::min(rows.count, kBandRows) : 0,
                             std::min(depth, block_depth) + kLanes);
    const Scratch right_spare(copies_right ? std::min(depth, block_depth) : 0, kBlockColumns);
    const auto multiply = dots ? routines().multiply_transposed : routines().multiply;
    for (int64_t batch = batches.first; batch < batches.end(); ++batch) {
      for_each_block(rows.first, rows.end(), kBandRows, [&](Range band) {
        for_each_block(0, depth, block_depth, [&](Range inner) {
          const Matrix factors = left.block(batch, band, inner, left_spare);
          for_each_block(columns.first, columns.end(), block_columns, [&](Range part) {
            multiply({factors, right.block(batch, inner, part, right_spare),
                      result.from(batch * height + band.first, part.first), band.count, part.count,
                      inner.count, inner.first > 0,
                      bias != nullptr && inner.end() == depth ? bias + part.first : nullptr});
          });
        });
      });
    }
  }

  Operand left;
  Operand right;
  const float* bias;
  Matrix result;
  int64_t height;
  int64_t depth;
};

// `bias` is one contiguous row, or undefined.
Tensor product(const Tensor& left, const Tensor& right, const Tensor& bias = {}) {
  const int64_t height = left.size(-2);
  const int64_t depth = left.size(-1);
  const int64_t width = right.size(-1);
  at::DimVector shape(left.sizes());
  shape.back() = width;
  Tensor result = at::detail::empty_cpu(shape, at::kFloat);
  const Product whole{Operand(left), Operand(right), floats_of(bias), {floats_of(result), width},
                      height,        depth};
  // The threads share the batch, or else the longer side.
  const int64_t batches = left.dim() == 3 ? left.size(0) : 1;
  std::array parts = {Range{0, batches}, Range{0, height}, Range{0, width}};
  const size_t shared = batches > 1 ? 0 : height > width ? 1 : 2;
  const int64_t count = parts.at(shared).count;
  // A thin side takes about as long as a whole vector does.
  const int64_t work = batches * height * std::max(depth, kLanes) * std::max(width, kLanes);
  const int64_t shares = std::max(work / kWorkForThread, right.numel() / kStreamedForThread);
  const int64_t threads = std::clamp<int64_t>(shares, 1, at::get_num_threads());
  const int64_t share = round_up(at::divup(count, threads), batches > 1 ? 1 : kLanes);
  share_blocks(count, share, [&](int64_t begin, int64_t end) {
    std::array own = parts;
    own.at(shared) = {begin, end - begin};
    whole.run(own[0], own[1], own[2]);
  });
  return result;
}

bool is_operand(const Tensor& tensor, int64_t rank) {
  return is_strided_on_cpu(tensor) && tensor.dim() == rank && tensor.numel() > 0 &&
         (tensor.stride(-1) == 1 || tensor.stride(-2) == 1);
}

template <int64_t Rank>
bool suits(const Tensor& left, const Tensor& right) {
  if (!is_operand(left, Rank) || !is_operand(right, Rank) || left.size(-1) != right.size(-2) ||
      (Rank == 3 && left.size(0) != right.size(0))) {
    return false;
  }
  const int64_t columns = right.size(-1);
  const auto used = static_cast<double>(left.size(-2) * left.size(-1));
  return columns > 1 && used * static_cast<double>(columns) >= kLeastWork;
}

std::optional<Tensor> multiply(const Tensor& left, const Tensor& right) {
  return product(left, right);
}

bool is_one(const at::Scalar& factor) { return !factor.isComplex() && factor.toDouble() == 1; }

bool suits_adding(const Tensor& addend, const Tensor& left, const Tensor& right,
                  const at::Scalar& beta, const at::Scalar& alpha) {
  return suits<2>(left, right) && is_strided_on_cpu(addend) && is_one(beta) && is_one(alpha) &&
         at::is_expandable_to(addend.sizes(), {left.size(0), right.size(1)});
}

std::optional<Tensor> multiply_and_add(const Tensor& addend, const Tensor& left,
                                       const Tensor& right, const at::Scalar& /*beta*/,
                                       const at::Scalar& /*alpha*/) {
  const bool is_bias = addend.dim() == 1 && addend.size(0) == right.size(1);
  return is_bias ? product(left, right, addend.contiguous()) : product(left, right).add_(addend);
}

}  // namespace

constinit decltype(kProduct) kProduct{"product", suits<2>, multiply};
constinit decltype(kBatchedProduct) kBatchedProduct{"product", suits<3>, multiply};
constinit decltype(kAddedProduct) kAddedProduct{"product", suits_adding, multiply_and_add};

}  // namespace torchc::tuning
