#include "runtime/exit.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "runtime/gate.h"
#include "runtime/lifetimes.h"
#include "runtime/loaded_objects.h"

namespace torchc {
namespace {

std::atomic<bool> is_closed = false;
std::optional<int> exit_status;

// What is left of exit(), but for the part that would destroy LibTorch.
[[noreturn]] void finish_exit(int status) {
  for (const LoadedObject& object : LoadedObject::all()) {
    if (!object.is_ours()) object.run_exit_handlers();
  }
  std::cout.flush();
  std::clog.flush();
  // Unlike fflush, it does not wait for a stream that another thread is reading.
  fcloseall();
  _exit(status);
}

// A library that came with the program is finalized after all of the program's exit handlers.
[[gnu::destructor]] void before_libtorch_is_destroyed() {
  if (is_closed.exchange(true)) return;
  while (!gate::close_for_exit()) {
    // It is unknown only if the first context was made after the handlers had run.
    if (exit_status) finish_exit(*exit_status);
  }
}

// One that the program opened has its static destructors among those handlers, just before this.
[[gnu::constructor]] void after_libtorch_is_loaded() {
  on_exit(
      [](int status, void*) {
        exit_status = status;
        before_libtorch_is_destroyed();
      },
      nullptr);
}

}  // namespace

void watch_exit() {
  extend_lifetimes();
  if (on_exit([](int status, void*) { exit_status = status; }, nullptr) != 0)
    throw std::bad_alloc();
}

}  // namespace torchc
