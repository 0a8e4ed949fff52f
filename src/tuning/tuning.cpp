#include "tuning/tuning.h"

#include <ATen/Context.h>

#include <cstdlib>
#include <string_view>

#include "tuning/allocator.h"
#include "tuning/attention.h"
#include "tuning/gelu.h"
#include "tuning/images.h"
#include "tuning/light_layers.h"
#include "tuning/matmul.h"
#include "tuning/tiny.h"

namespace torchc::tuning {

std::atomic<bool> switched_on = true;

bool processor_prefers_onednn() {
#ifdef __x86_64__
  // MKL leaves AVX-512 unused on AMD's processors.
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512f") && at::hasMKLDNN();
#else
  return false;
#endif
}

void install() {
  const char* stock = std::getenv("TORCHC_STOCK_KERNELS");
  set_enabled(stock == nullptr || std::string_view(stock) != "1");
  install_allocator();
  // Never destroyed: that would unregister the kernels while other threads may run them.
  static auto* const cpu_kernels =
      new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  replace_fill(*cpu_kernels);
  if (!processor_prefers_onednn()) return;
  replace_products(*cpu_kernels);
  replace_attention(*cpu_kernels);
  replace_image_kernels(*cpu_kernels);
  replace_gelu(*cpu_kernels);
  replace_light_layers(*cpu_kernels);
}

}  // namespace torchc::tuning
