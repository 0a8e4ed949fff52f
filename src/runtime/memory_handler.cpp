#include "runtime/memory_handler.h"

#include <c10/util/Synchronized.h>

#include <future>
#include <thread>

#include "runtime/callback.h"

namespace torchc {
namespace {

// The handler may be waiting for the caller, as for an interpreter's lock.
constexpr std::chrono::seconds kLongestWait(10);

// A handler that allocates must not start another.
thread_local bool is_handling = false;

// Never destroyed: tensors can be made after static destructors.
c10::Synchronized<std::shared_ptr<Callback>>& installed() {
  static auto* const handler = new c10::Synchronized<std::shared_ptr<Callback>>;
  return *handler;
}

}  // namespace

void set_out_of_memory_handler(std::shared_ptr<Callback> handler) {
  installed().withLock([&](std::shared_ptr<Callback>& current) { current.swap(handler); });
}

// On a thread of its own, the host's code cannot unwind the kernel's frames or change its modes.
bool ask_host_for_memory() noexcept {
  try {
    const auto handler = installed().withLock([](const auto& current) { return current; });
    if (!handler || is_handling) return false;
    std::packaged_task<void()> task([handler] {
      is_handling = true;
      std::ignore = handler->call({});
    });
    const std::future<void> finished = task.get_future();
    std::thread(std::move(task)).detach();
    finished.wait_for(kLongestWait);
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace torchc
