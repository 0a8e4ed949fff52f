#include "runtime/recording.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/error.h"

namespace torchc::recording {
namespace {

std::atomic<uint64_t> changes = 0;

}  // namespace

void forbid(std::string_view action) {
  if (is_active()) {
    fail(ErrorKind::Runtime,
         "{} cannot be captured, since a replay would skip it; do it outside the step", action);
  }
}

void check_use(std::string_view type_name) {
  constexpr std::array kReplayable = {"module",   "optimizer",        "options", "generator",
                                      "callback", "function context", "spelling"};
  if (is_active() && std::ranges::count(kReplayable, type_name) == 0)
    forbid(fmt::format("using a {}", type_name));
}

void invalidate() { changes.fetch_add(1, std::memory_order_relaxed); }

uint64_t epoch() { return changes.load(std::memory_order_relaxed); }

Listener& Listener::current() {
  auto* listener = dynamic_cast<Listener*>(c10::ThreadLocalDebugInfo::get(kind()));
  if (listener == nullptr) fail(ErrorKind::Runtime, "no step is being recorded on this thread");
  return *listener;
}

}  // namespace torchc::recording
