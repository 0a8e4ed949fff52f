#include "tuning/images.h"

#include <ATen/ATen.h>
#include <ATen/native/ConvUtils.h>
#include <ATen/ops/convolution_backward_compositeexplicitautograd_dispatch.h>
#include <ATen/ops/max_pool2d_with_indices_cpu_dispatch.h>
#include <ATen/ops/mkldnn_convolution_compositeexplicitautograd_dispatch.h>
#include <ATen/ops/upsample_nearest2d_cpu_dispatch.h>

#include "tuning/blocks.h"
#include "tuning/layout.h"
#include "tuning/tuning.h"
#include "tuning/winograd.h"

namespace torchc::tuning {
namespace {

using at::IntArrayRef;
using at::MemoryFormat;
using at::Tensor;
namespace stock = at::compositeexplicitautograd;

constexpr int64_t kFewestChannels = 16;
constexpr int64_t kFewestElements = 1 << 14;

MemoryFormat format_of_results(const Tensor& input, const Tensor& weight) {
  return at::native::mkldnn_conv_use_channels_last(input, weight) ? MemoryFormat::ChannelsLast
                                                                  : MemoryFormat::Contiguous;
}

bool is_floats(const Tensor& tensor, IntArrayRef shape) {
  return is_strided_on_cpu(tensor) && tensor.sizes() == shape;
}

Tensor convolution(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
                   IntArrayRef padding, IntArrayRef stride, IntArrayRef dilation, int64_t groups) {
  const Tensor addend = bias.value_or(Tensor());
  if (winograd::suits(input, weight, {stride, padding, dilation, groups}) &&
      (!addend.defined() || is_floats(addend, weight.size(0)))) {
    const Tensor output = winograd::convolve(input, weight, padding[0], {.bias = addend});
    if (output.defined()) return laid_out(output, format_of_results(input, weight));
  }
  return stock::mkldnn_convolution(input, weight, bias, padding, stride, dilation, groups);
}

std::tuple<Tensor, Tensor, Tensor> convolution_backward(const Tensor& gradient, const Tensor& input,
                                                        const Tensor& weight,
                                                        at::OptionalIntArrayRef bias_sizes,
                                                        IntArrayRef stride, IntArrayRef padding,
                                                        IntArrayRef dilation, bool transposed,
                                                        IntArrayRef output_padding, int64_t groups,
                                                        std::array<bool, 3> wanted) {
  const bool pads_output =
      std::ranges::any_of(output_padding, [](int64_t each) { return each != 0; });
  if (!transposed && !pads_output &&
      winograd::suits(input, weight, {stride, padding, dilation, groups}) &&
      at::globalContext().userEnabledMkldnn() &&
      is_floats(gradient, at::native::conv_output_size(input.sizes(), weight.sizes(),
                                                       {padding[0], padding[0]}, {1, 1}))) {
    const MemoryFormat format = format_of_results(input, weight);
    const Tensor flowing = laid_out(gradient, MemoryFormat::ChannelsLast);
    const Tensor for_input =
        wanted[0] ? winograd::input_gradient(flowing, weight, padding[0]) : Tensor();
    const Tensor for_weight =
        wanted[1] ? winograd::weight_gradient(flowing, input, padding[0]) : Tensor();
    if (for_input.defined() == wanted[0] && for_weight.defined() == wanted[1]) {
      return {wanted[0] ? laid_out(for_input, format) : Tensor(),
              wanted[1] ? laid_out(for_weight, format) : Tensor(),
              wanted[2] ? flowing.sum({0, 2, 3}) : Tensor()};
    }
  }
  return stock::convolution_backward(gradient, input, weight, bias_sizes, stride, padding, dilation,
                                     transposed, output_padding, groups, wanted);
}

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
  cpu_kernels.impl("mkldnn_convolution", TORCH_FN(convolution));
  cpu_kernels.impl("convolution_backward", TORCH_FN(convolution_backward));
  cpu_kernels.impl("max_pool2d_with_indices", TORCH_FN(max_pool));
  cpu_kernels.impl("upsample_nearest2d", TORCH_FN(upsample_nearest));
}

}  // namespace torchc::tuning
