#include "tuning/tuning.h"

#include <cstdlib>
#include <string_view>

#include "tuning/allocator.h"
#include "tuning/caches.h"
#include "tuning/table.h"
#include "tuning/tiny.h"

namespace torchc::tuning {

std::atomic<bool> switched_on = true;

void install() {
  const char* stock = std::getenv("TORCHC_STOCK_KERNELS");
  set_enabled(stock == nullptr || std::string_view(stock) != "1");
  if (enabled()) bound_onednn_caches();
  install_allocator();
  // Never destroyed: that would unregister the kernels while other threads may run them.
  static auto* const cpu_kernels =
      new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  replace_fill(*cpu_kernels);
  install_kernels(*cpu_kernels);
}

}  // namespace torchc::tuning
