#include "tuning/table.h"

#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward_cpu_dispatch.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_cpu_dispatch.h>
#include <ATen/ops/addmm_cpu_dispatch.h>
#include <ATen/ops/bmm_cpu_dispatch.h>
#include <ATen/ops/embedding_compositeexplicitautograd_dispatch.h>
#include <ATen/ops/gelu_cpu_dispatch.h>
#include <ATen/ops/max_pool2d_with_indices_cpu_dispatch.h>
#include <ATen/ops/mm_cpu_dispatch.h>
#include <ATen/ops/native_batch_norm_cpu_dispatch.h>
#include <ATen/ops/native_layer_norm_cpu_dispatch.h>
#include <ATen/ops/upsample_nearest2d_cpu_dispatch.h>

#include "profiler/span.h"
#include "tuning/attention.h"
#include "tuning/gelu.h"
#include "tuning/images.h"
#include "tuning/light_layers.h"
#include "tuning/processor.h"
#include "tuning/products.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

template <const auto& Ours, auto Stock>
struct Row;

// Runs our kernel where it suits, and LibTorch's otherwise.
template <const auto& Ours, class Result, class... Arguments, Result (*Stock)(Arguments...)>
struct Row<Ours, Stock> {
  static Result run(Arguments... arguments) {
    if (!enabled() || !Ours.suits(arguments...)) return Stock(arguments...);
    const profiler::Span span("kernel", Ours.name);
    if (std::optional<Result> result = Ours.run(arguments...)) return *std::move(result);
    const profiler::Span instead("kernel", "stock");
    return Stock(arguments...);
  }
};

// Never destroyed, since calls may come while the process exits.
std::set<std::string_view>& installed() {
  static auto* const names = new std::set<std::string_view>;
  return *names;
}

template <const auto& Ours, auto Stock>
void add(torch::Library& library, const char* name, Wins wins) {
  if (!is_used_here(wins)) return;
  library.impl(name, &Row<Ours, Stock>::run);
  installed().insert(Ours.name);
}

constexpr Wins kEpilogueWins = Wins::Everywhere;

}  // namespace

void install_kernels(torch::Library& cpu_kernels) {
  using enum Wins;
  namespace stock = at::cpu;
  add<kProduct, stock::mm>(cpu_kernels, "mm", OnAmd);
  add<kBatchedProduct, stock::bmm>(cpu_kernels, "bmm", OnAmd);
  add<kAddedProduct, stock::addmm>(cpu_kernels, "addmm", OnAmd);
  add<kAttention, stock::_scaled_dot_product_flash_attention_for_cpu>(
      cpu_kernels, "_scaled_dot_product_flash_attention_for_cpu", OnAmd);
  add<kAttentionBackward, stock::_scaled_dot_product_flash_attention_for_cpu_backward>(
      cpu_kernels, "_scaled_dot_product_flash_attention_for_cpu_backward", OnAmd);
  add<kGelu, stock::gelu>(cpu_kernels, "gelu", OnAmd);
  add<kLayerNorm, stock::native_layer_norm>(cpu_kernels, "native_layer_norm", OnAmd);
  add<kBatchNorm, stock::native_batch_norm>(cpu_kernels, "native_batch_norm", OnAmd);
  add<kEmbedding, at::compositeexplicitautograd::embedding>(cpu_kernels, "embedding", OnAmd);
  add<kMaxPool, stock::max_pool2d_with_indices>(cpu_kernels, "max_pool2d_with_indices", OnAmd);
  add<kUpsampleNearest, stock::upsample_nearest2d>(cpu_kernels, "upsample_nearest2d", OnAmd);
  if (is_used_here(kEpilogueWins)) installed().insert(kEpilogue.name);
}

std::set<std::string_view> kernels_in_use() {
  return enabled() ? installed() : std::set<std::string_view>();
}

// MKL leaves AVX-512 unused on AMD's processors.
bool doubles_speed_of_products() {
  return enabled() && is_used_here(Wins::OnAmd) &&
         routines().instruction_set == simd::InstructionSet::Avx512;
}

Tensor finish_convolution(const Tensor& image, const Tensor& scale, const Tensor& shift,
                          const Tensor& residual, bool rectifies) {
  if (!is_used_here(kEpilogueWins)) return stock_epilogue(image, scale, shift, residual, rectifies);
  return Row<kEpilogue, stock_epilogue>::run(image, scale, shift, residual, rectifies);
}

}  // namespace torchc::tuning
