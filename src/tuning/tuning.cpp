#include "tuning/tuning.h"

#include <cstdlib>
#include <string_view>

#include "tuning/allocator.h"
#include "tuning/matmul.h"

namespace torchc::tuning {

std::atomic<bool> switched_on = true;

void install() {
  const char* stock = std::getenv("TORCHC_STOCK_KERNELS");
  set_enabled(stock == nullptr || std::string_view(stock) != "1");
  install_allocator();
  install_matmul();
}

}  // namespace torchc::tuning
