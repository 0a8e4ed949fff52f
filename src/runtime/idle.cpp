#include "runtime/idle.h"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "runtime/gate.h"

namespace torchc {
namespace {

constexpr std::chrono::seconds kQuiet(3);

enum class State : uint8_t { NoThread, Requested, Waiting };

std::atomic<State> state = State::NoThread;

void wait_and_run(void (*chore)()) noexcept {
  State expected{};
  do {
    state = expected = State::Waiting;
    std::this_thread::sleep_for(kQuiet);
  } while (!state.compare_exchange_strong(expected, State::NoThread));
  try {
    const InsideLibrary inside;
    chore();
  } catch (...) {  // NOLINT(bugprone-empty-catch): where torchc is unusable, nothing is due.
  }
}

}  // namespace

void run_when_idle(void (*chore)()) noexcept {
  if (state.load(std::memory_order_relaxed) == State::Requested ||
      state.exchange(State::Requested) != State::NoThread) {
    return;
  }
  // The host's signals must not be handled on our thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread(wait_and_run, chore).detach();
  } catch (...) {
    state = State::NoThread;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void forget_idle_thread() { state = State::NoThread; }

}  // namespace torchc
