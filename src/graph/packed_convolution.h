#pragma once

#include <ATen/core/Tensor.h>

#include <mutex>
#include <optional>
#include <vector>

namespace torchc::graph {

// A float32 convolution with the batch norm, the residual and the ReLU that follow it. It gives
// channels-last images.
class PackedConvolution {
 public:
  at::Tensor weight;
  std::optional<at::Tensor> bias;
  // The batch norm, for each output channel, or undefined. On the CPU it is applied to the result.
  // On a GPU the scale goes into the weight, and the shift is in `bias` already.
  at::Tensor scale;
  at::Tensor shift;
  std::vector<int64_t> stride;
  std::vector<int64_t> padding;
  std::vector<int64_t> dilation;
  int64_t groups = 1;
  bool rectifies = false;

  // `residual` may be undefined, and comes only with a ReLU. Threads may call it at once.
  at::Tensor run(const at::Tensor& input, const at::Tensor& residual);

 private:
  [[nodiscard]] at::Tensor scaled_weight() const;
  [[nodiscard]] at::Tensor convolve_plainly(const at::Tensor& input) const;
  [[nodiscard]] bool stock_uses_onednn(const at::Tensor& input) const;
  at::Tensor convolve_on_cpu(const at::Tensor& input);
  at::Tensor run_on_gpu(const at::Tensor& input, const at::Tensor& residual);

  std::mutex packing_;
  at::Tensor packed_;
};

}  // namespace torchc::graph
