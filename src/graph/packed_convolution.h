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
  std::optional<at::Tensor> scale;  // for each output channel; `bias` has been scaled already
  std::vector<int64_t> stride;
  std::vector<int64_t> padding;
  std::vector<int64_t> dilation;
  int64_t groups = 1;
  bool rectifies = false;

  // `residual` may be undefined, and comes only with a ReLU. Threads may call it at once.
  at::Tensor run(const at::Tensor& input, const at::Tensor& residual);

 private:
  [[nodiscard]] at::Tensor scaled_weight() const;
  [[nodiscard]] at::Tensor finished(at::Tensor output, const at::Tensor& residual) const;
  at::Tensor run_on_cpu(const at::Tensor& input, const at::Tensor& residual);
  at::Tensor run_on_gpu(const at::Tensor& input, const at::Tensor& residual);

  std::mutex packing_;
  at::Tensor packed_;
};

}  // namespace torchc::graph
