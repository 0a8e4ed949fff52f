#include "graph/packed_convolution.h"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/native/ConvUtils.h>

#include "cuda/devices.h"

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
  if (!fits) {
    const at::Tensor output =
        at::conv2d(input, scaled_weight(), bias, stride, padding, dilation, groups);
    return finished(residual.defined() ? output + residual : output, {});
  }
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  return weight.is_cuda() ? run_on_gpu(input, residual) : run_on_cpu(input, residual);
}

at::Tensor PackedConvolution::scaled_weight() const {
  return scale ? weight * scale->view({-1, 1, 1, 1}) : weight;
}

at::Tensor PackedConvolution::finished(at::Tensor output, const at::Tensor& residual) const {
  if (residual.defined()) output.add_(residual);
  if (rectifies) output.relu_();
  return output;
}

at::Tensor PackedConvolution::run_on_cpu(const at::Tensor& input, const at::Tensor& residual) {
  static const c10::OperatorHandle kPack = onednn_operator("mkldnn::_reorder_convolution_weight");
  static const c10::OperatorHandle kConvolve = onednn_operator("mkldnn::_convolution_pointwise");
  {
    // The best layout depends on the input's shape, and the first is the best guess at it.
    const std::lock_guard lock(packing_);
    if (!packed_.defined()) {
      packed_ =
          call_onednn(kPack, {scaled_weight(), padding, stride, dilation, groups, input.sizes()});
    }
  }
  // oneDNN's own ReLU would turn NaN into 0.
  return finished(call_onednn(kConvolve, {input,
                                          packed_,
                                          bias,
                                          padding,
                                          stride,
                                          dilation,
                                          groups,
                                          "none",
                                          c10::List<std::optional<at::Scalar>>(),
                                          {}}),
                  residual);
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
