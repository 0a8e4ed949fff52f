#include "runtime/recording.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/error.h"

namespace torchc::recording {

void forbid(std::string_view action) {
  if (is_active()) {
    decline(fmt::format("it goes on after {} was refused", action));
    fail(ErrorKind::Runtime,
         "{} cannot be captured, since a replay would skip it; do it outside the step", action);
  }
}

void decline(std::string_view reason) {
  if (is_active()) Listener::current().decline(reason);
}

void check_use(std::string_view type_name) {
  constexpr std::array kReplayable = {"module",   "optimizer",        "options", "generator",
                                      "callback", "function context", "spelling"};
  if (std::ranges::count(kReplayable, type_name) == 0) forbid(fmt::format("using a {}", type_name));
}

int64_t next_serial() {
  static std::atomic<int64_t> last = 0;
  return ++last;
}

Listener& Listener::current() {
  auto* listener = dynamic_cast<Listener*>(c10::ThreadLocalDebugInfo::get(kind()));
  if (listener == nullptr) fail(ErrorKind::Runtime, "no step is being recorded on this thread");
  return *listener;
}

}  // namespace torchc::recording
