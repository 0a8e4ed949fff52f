#include "tuning/images.h"

#include <ATen/ATen.h>
#include <ATen/ops/max_pool2d_with_indices_cpu_dispatch.h>
#include <ATen/ops/upsample_nearest2d_cpu_dispatch.h>

#include "tuning/blocks.h"
#include "tuning/layout.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

using at::IntArrayRef;
using at::MemoryFormat;
using at::Tensor;

constexpr int64_t kFewestChannels = 16;
constexpr int64_t kFewestElements = 1 << 14;

// LibTorch's pooling and upsampling are vectorized only over the channels.
bool is_faster_channels_last(const Tensor& images) {
  return enabled() && images.dim() == 4 && images.scalar_type() == at::kFloat &&
         images.size(1) >= kFewestChannels && images.numel() >= kFewestElements &&
         images.is_contiguous() && !images.is_contiguous(MemoryFormat::ChannelsLast);
}

Tensor in_usual_order(const Tensor& result) {
  Tensor usual = result.scalar_type() == at::kFloat ? laid_out(result) : result.contiguous();
  // A result of one pixel was in both orders already, but its strides would show.
  usual.unsafeGetTensorImpl()->empty_tensor_restride(MemoryFormat::Contiguous);
  return usual;
}

Tensor upsample_nearest(const Tensor& input, IntArrayRef size, std::optional<double> vertical_scale,
                        std::optional<double> horizontal_scale) {
  const auto stock_on = [&](const Tensor& images) {
    return at::cpu::upsample_nearest2d(images, size, vertical_scale, horizontal_scale);
  };
  // Where a size was rounded from its scale, LibTorch picks other pixels in each layout.
  const auto grows_exactly = [](int64_t from, int64_t to, std::optional<double> scale) {
    return to >= from && (!scale || *scale * static_cast<double>(from) == static_cast<double>(to));
  };
  const bool grows = size.size() == 2 && input.dim() == 4 &&
                     grows_exactly(input.size(2), size[0], vertical_scale) &&
                     grows_exactly(input.size(3), size[1], horizontal_scale);
  if (!grows || !is_faster_channels_last(input)) return stock_on(input);
  return in_usual_order(stock_on(laid_out(input, MemoryFormat::ChannelsLast)));
}

std::tuple<Tensor, Tensor> max_pool(const Tensor& input, IntArrayRef kernel, IntArrayRef stride,
                                    IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const auto stock_on = [&](const Tensor& images) {
    return at::cpu::max_pool2d_with_indices(images, kernel, stride, padding, dilation, ceil_mode);
  };
  if (!is_faster_channels_last(input)) return stock_on(input);
  const auto [values, indices] = stock_on(laid_out(input, MemoryFormat::ChannelsLast));
  return {in_usual_order(values), in_usual_order(indices)};
}

}  // namespace

void replace_image_kernels(torch::Library& cpu_kernels) {
  cpu_kernels.impl("max_pool2d_with_indices", TORCH_FN(max_pool));
  cpu_kernels.impl("upsample_nearest2d", TORCH_FN(upsample_nearest));
}

}  // namespace torchc::tuning
