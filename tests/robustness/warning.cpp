#include <c10/util/Exception.h>

#include <thread>

// As a kernel does on one of OpenMP's workers, where no context's handler is in force.
extern "C" __attribute__((visibility("default"))) void warn_on_a_thread() {
  std::thread([] { TORCH_WARN("raised on a worker"); }).join();
}
