#include "tuning/images.h"

#include <ATen/ATen.h>
#include <ATen/ops/max_pool2d_with_indices_cpu_dispatch.h>
#include <ATen/ops/upsample_nearest2d_cpu_dispatch.h>

#include "tuning/blocks.h"

namespace torchc::tuning {
namespace {

using at::IntArrayRef;
using enum at::MemoryFormat;

constexpr int64_t kFewestChannels = 16;
constexpr int64_t kFewestElements = 1 << 14;
constexpr int64_t kBlockSide = 64;
constexpr int64_t kBlocksForThreads = 4;

// As Tensor::contiguous, and faster for float32 images in the other of the two formats.
Tensor laid_out(const Tensor& images, at::MemoryFormat format) {
  if (images.scalar_type() != at::kFloat || images.is_contiguous(format) ||
      !images.is_contiguous(format == Contiguous ? ChannelsLast : Contiguous)) {
    return images.contiguous(format);
  }
  const int64_t pixels = images.size(2) * images.size(3);
  const int64_t rows = format == Contiguous ? pixels : images.size(1);
  const int64_t columns = format == Contiguous ? images.size(1) : pixels;
  Tensor target = at::empty(images.sizes(), at::kFloat, format);
  const Matrix from{floats_of(images), columns};
  const Matrix to{floats_of(target), rows};
  const int64_t down = at::divup(rows, kBlockSide);
  const int64_t across = at::divup(columns, kBlockSide);
  const int64_t blocks = images.size(0) * down * across;
  share_among_threads(blocks, kBlocksForThreads, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t image = block / (down * across);
      const int64_t top = block % down * kBlockSide;
      const int64_t left = block / down % across * kBlockSide;
      routines().transpose(from.from(image * rows + top, left),
                           to.from(image * columns + left, top), std::min(kBlockSide, rows - top),
                           std::min(kBlockSide, columns - left));
    }
  });
  return target;
}

// LibTorch's pooling and upsampling are vectorized only over the channels.
bool is_faster_channels_last(const Tensor& images) {
  return images.dim() == 4 && images.scalar_type() == at::kFloat &&
         images.size(1) >= kFewestChannels && images.numel() >= kFewestElements &&
         images.is_contiguous() && !images.is_contiguous(ChannelsLast);
}

Tensor in_usual_order(const Tensor& result) {
  Tensor usual = laid_out(result, Contiguous);
  // A result of one pixel was in both orders already, but its strides would show.
  usual.unsafeGetTensorImpl()->empty_tensor_restride(Contiguous);
  return usual;
}

bool suits_upsampling(const Tensor& input, IntArrayRef size, std::optional<double> vertical_scale,
                      std::optional<double> horizontal_scale) {
  // Where a size was rounded from its scale, LibTorch picks other pixels in each layout.
  const auto grows_exactly = [](int64_t from, int64_t to, std::optional<double> scale) {
    return to >= from && (!scale || *scale * static_cast<double>(from) == static_cast<double>(to));
  };
  return is_faster_channels_last(input) && size.size() == 2 &&
         grows_exactly(input.size(2), size[0], vertical_scale) &&
         grows_exactly(input.size(3), size[1], horizontal_scale);
}

std::optional<Tensor> upsample(const Tensor& input, IntArrayRef size,
                               std::optional<double> vertical_scale,
                               std::optional<double> horizontal_scale) {
  return in_usual_order(at::cpu::upsample_nearest2d(laid_out(input, ChannelsLast), size,
                                                    vertical_scale, horizontal_scale));
}

std::optional<TwoTensors> max_pool(const Tensor& input, IntArrayRef kernel, IntArrayRef stride,
                                   IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const auto [values, indices] = at::cpu::max_pool2d_with_indices(
      laid_out(input, ChannelsLast), kernel, stride, padding, dilation, ceil_mode);
  return TwoTensors(in_usual_order(values), in_usual_order(indices));
}

bool is_channels_last(const Tensor& images) {
  return is_strided_on_cpu(images) && images.dim() == 4 && images.is_contiguous(ChannelsLast) &&
         !images.is_neg();
}

bool suits_epilogue(const Tensor& image, const Tensor& scale, const Tensor& /*shift*/,
                    const Tensor& residual, bool rectifies) {
  if (!is_channels_last(image) || image.numel() == 0) return false;
  return residual.defined() ? is_channels_last(residual) && residual.sizes() == image.sizes()
                            : scale.defined() || rectifies;
}

std::optional<Tensor> finish(const Tensor& image, const Tensor& scale, const Tensor& shift,
                             const Tensor& residual, bool rectifies) {
  const int64_t channels = image.size(1);
  const int64_t grain = at::divup(kFewestElements, channels);
  float* const pixels = floats_of(image);
  const simd::Epilogue whole{floats_of(scale), floats_of(shift), floats_of(residual), rectifies};
  share_among_threads(image.numel() / channels, grain, [&](int64_t begin, int64_t end) {
    simd::Epilogue part = whole;
    if (part.residual != nullptr) part.residual += begin * channels;
    routines().finish(pixels + begin * channels, end - begin, channels, part);
  });
  return image;
}

}  // namespace

constinit decltype(kMaxPool) kMaxPool{
    "max_pool", [](const Tensor& input, auto...) { return is_faster_channels_last(input); },
    max_pool};
constinit decltype(kUpsampleNearest) kUpsampleNearest{"upsample_nearest", suits_upsampling,
                                                      upsample};
constinit decltype(kEpilogue) kEpilogue{"epilogue", suits_epilogue, finish};

Tensor stock_epilogue(const Tensor& image, const Tensor& scale, const Tensor& shift,
                      const Tensor& residual, bool rectifies) {
  Tensor result = image;
  if (scale.defined()) {
    at::addcmul_out(result, shift.view({-1, 1, 1}), image, scale.view({-1, 1, 1}));
  }
  if (residual.defined()) {
    result = residual.sizes() == image.sizes() ? result.add_(residual) : result + residual;
  }
  return rectifies ? result.relu_() : result;
}

}  // namespace torchc::tuning
