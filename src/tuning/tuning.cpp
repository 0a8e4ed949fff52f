#include "tuning/tuning.h"

#include <c10/util/Exception.h>

#include <cstdlib>
#include <string_view>

#include "tuning/allocator.h"
#include "tuning/matmul.h"

namespace torchc::tuning {
namespace {

struct IgnoreWarnings : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

}  // namespace

std::atomic<bool> switched_on = true;

void install() {
  const char* stock = std::getenv("TORCHC_STOCK_KERNELS");
  set_enabled(stock == nullptr || std::string_view(stock) != "1");
  install_allocator();
  // LibTorch warns when a kernel is replaced.
  IgnoreWarnings ignore;
  const c10::WarningUtils::WarningHandlerGuard quiet(&ignore);
  install_matmul();
}

}  // namespace torchc::tuning
