#include "tuning/layout.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "runtime/parallel.h"
#include "tuning/avx512/transpose.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kBlockSide = 64;
constexpr int64_t kBlocksForThreads = 4;

// `source` lies in memory as a batch of row-major matrices.
at::Tensor transposed(const at::Tensor& source, int64_t rows, int64_t columns,
                      at::MemoryFormat format) {
  at::Tensor target = at::empty(source.sizes(), at::kFloat, format);
  const float* const from = source.const_data_ptr<float>();
  float* const to = target.data_ptr<float>();
  const int64_t down = at::divup(rows, kBlockSide);
  const int64_t across = at::divup(columns, kBlockSide);
  const int64_t blocks = source.numel() / (rows * columns) * down * across;
  share_among_threads(blocks, kBlocksForThreads, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t start = block / (down * across) * rows * columns;
      const int64_t row = block % down * kBlockSide;
      const int64_t column = block / down % across * kBlockSide;
      avx512::transpose(from + start + row * columns + column, columns,
                        to + start + column * rows + row, rows, std::min(kBlockSide, rows - row),
                        std::min(kBlockSide, columns - column));
    }
  });
  return target;
}

}  // namespace

at::Tensor laid_out(const at::Tensor& tensor, at::MemoryFormat format) {
  using enum at::MemoryFormat;
  if (tensor.is_contiguous(format)) return tensor;
  if (tensor.dim() == 2 && tensor.is_non_overlapping_and_dense()) {
    return transposed(tensor, tensor.size(1), tensor.size(0), format);
  }
  if (tensor.dim() == 4 && tensor.is_contiguous(format == Contiguous ? ChannelsLast : Contiguous)) {
    const int64_t pixels = tensor.size(2) * tensor.size(3);
    return format == Contiguous ? transposed(tensor, pixels, tensor.size(1), format)
                                : transposed(tensor, tensor.size(1), pixels, format);
  }
  return tensor.contiguous(format);
}

}  // namespace torchc::tuning
