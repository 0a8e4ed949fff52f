#include "graph/packed_convolution.h"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/native/ConvUtils.h>

#include "cuda/devices.h"
#include "tuning/layout.h"
#include "tuning/table.h"

namespace torchc::graph {
namespace {

at::Tensor call_onednn(const c10::OperatorHandle& op, torch::jit::Stack stack) {
  op.callBoxed(stack);
  return std::move(stack[0]).toTensor();
}

c10::OperatorHandle onednn_operator(const char* name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
}

}  // namespace

at::Tensor PackedConvolution::run(const at::Tensor& input, const at::Tensor& residual) {
  const bool fits =
      input.numel() > 0 && input.dim() == 4 && input.size(1) == weight.size(1) * groups &&
      (!residual.defined() ||
       residual.sizes() == at::IntArrayRef(at::native::conv_output_size(
                               input.sizes(), weight.sizes(), padding, stride, dilation)));
  const auto finished = [&](const at::Tensor& image) {
    return tuning::finish_convolution(image, shift.defined() ? scale : at::Tensor(), shift,
                                      residual, rectifies);
  };
  if (!fits) return finished(convolve_plainly(input));
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  return weight.is_cuda() ? run_on_gpu(input, residual) : finished(convolve_on_cpu(input));
}

at::Tensor PackedConvolution::scaled_weight() const {
  return scale.defined() && !shift.defined() ? weight * scale.view({-1, 1, 1, 1}) : weight;
}

at::Tensor PackedConvolution::convolve_plainly(const at::Tensor& input) const {
  return at::conv2d(input, scaled_weight(), bias, stride, padding, dilation, groups);
}

// It leaves one small image to the BLAS, whose long sums are more exact.
bool PackedConvolution::stock_uses_onednn(const at::Tensor& input) const {
  const auto sizes = [](at::IntArrayRef numbers) { return c10::fromIntArrayRefSlow(numbers); };
  return at::native::select_conv_backend(input, weight, bias, sizes(stride), sizes(padding),
                                         sizes(dilation), false, sizes({0, 0}), groups,
                                         std::nullopt) == at::native::ConvBackend::Mkldnn;
}

at::Tensor PackedConvolution::convolve_on_cpu(const at::Tensor& input) {
  static const c10::OperatorHandle kPack = onednn_operator("mkldnn::_reorder_convolution_weight");
  static const c10::OperatorHandle kConvolve = onednn_operator("mkldnn::_convolution_pointwise");
  if (!tuning::is_as_exact_channels_last(weight, padding, groups, /*needs_gradients=*/false) ||
      !(tuning::has_short_sums(weight) || stock_uses_onednn(input))) {
    const bool is_product =
        groups == 1 && weight.size(2) * weight.size(3) == 1 && padding[0] == 0 && padding[1] == 0;
    if (!is_product) {
      return convolve_plainly(input.contiguous()).contiguous(at::MemoryFormat::ChannelsLast);
    }
    const at::Tensor read = input.slice(2, 0, {}, stride[0]).slice(3, 0, {}, stride[1]);
    return at::linear(read.permute({0, 2, 3, 1}).contiguous(), weight.flatten(1), bias)
        .permute({0, 3, 1, 2});
  }
  {
    // The best layout depends on the input's shape, and the first is the best guess at it.
    const std::lock_guard lock(packing_);
    if (!packed_.defined()) {
      packed_ = call_onednn(kPack, {weight, padding, stride, dilation, groups, input.sizes()});
    }
  }
  // oneDNN's own ReLU would turn NaN into 0.
  return call_onednn(kConvolve, {input,
                                 packed_,
                                 bias,
                                 padding,
                                 stride,
                                 dilation,
                                 groups,
                                 "none",
                                 c10::List<std::optional<at::Scalar>>(),
                                 {}});
}

at::Tensor PackedConvolution::run_on_gpu(const at::Tensor& input, const at::Tensor& residual) {
  {
    const std::lock_guard lock(packing_);
    if (!packed_.defined()) {
      packed_ = scaled_weight().contiguous(at::MemoryFormat::ChannelsLast);
      // Later calls may come on other streams.
      cuda::synchronize(weight.device());
    }
  }
  const at::Tensor image = input.contiguous(at::MemoryFormat::ChannelsLast);
  if (!rectifies) return at::conv2d(image, packed_, bias, stride, padding, dilation, groups);
  if (!residual.defined()) {
    return at::cudnn_convolution_relu(image, packed_, bias, stride, padding, dilation, groups);
  }
  return at::cudnn_convolution_add_relu(image, packed_, residual, 1, bias, stride, padding,
                                        dilation, groups);
}

}  // namespace torchc::graph
