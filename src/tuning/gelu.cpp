#include "tuning/gelu.h"

#include <ATen/ATen.h>

#include <atomic>

#include "tuning/blocks.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kElementsForThread = 8192;

// As in LibTorch, an axis of size 1 keeps an unusual stride only in an unusual layout.
at::Tensor empty_result_for(const at::Tensor& dense) {
  for (const auto format : {at::MemoryFormat::Contiguous, at::MemoryFormat::ChannelsLast}) {
    if (dense.is_contiguous(format)) {
      return at::detail::empty_cpu(dense.sizes(), at::kFloat, /*pin_memory=*/false, format);
    }
  }
  return at::detail::empty_strided_cpu(dense.sizes(), dense.strides(), at::kFloat);
}

bool suits(const Tensor& input, std::string_view approximate) {
  return input.scalar_type() == at::kFloat && input.numel() > 0 &&
         input.is_non_overlapping_and_dense() && (approximate == "none" || approximate == "tanh");
}

std::optional<Tensor> gelu(const Tensor& input, std::string_view approximate) {
  Tensor output = empty_result_for(input);
  const float* const from = floats_of(input);
  float* const to = floats_of(output);
  std::atomic<bool> is_finite = true;
  share_among_threads(output, kElementsForThread, [&](int64_t begin, int64_t end) {
    if (!routines().gelu(from + begin, to + begin, end - begin, approximate == "tanh"))
      is_finite = false;
  });
  if (!is_finite) return std::nullopt;
  return output;
}

}  // namespace

constinit decltype(kGelu) kGelu{"gelu", suits, gelu};

}  // namespace torchc::tuning
