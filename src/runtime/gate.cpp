#include "runtime/gate.h"

#include <c10/util/ScopeExit.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/error.h"
#include "runtime/striped.h"

namespace torchc {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kForkWaitsForCalls = 2s;
constexpr auto kForkWaitsForCallbacks = 50ms;
constexpr auto kExitWaitsForCalls = 1s;
// A thread that got an error might end the process with a status of its own, so it is held back
// until the process is gone. But not for ever, since an exit handler may be waiting for it.
constexpr auto kCallsWaitForExit = 3s;

constexpr uint32_t kClosed = 1;
constexpr uint32_t kBroken = 2;
constexpr uint32_t kExiting = 4;

// Three counts share one number, so that they are read together. A paused call is in a callback.
constexpr int64_t kCall = 1;
constexpr int64_t kPaused = kCall << 20;
constexpr int64_t kCleanUp = kPaused << 20;

// A caller counts itself and then reads the flags; a closer sets its flag and then reads the
// counts. So at least one of them sees the other.
std::atomic<uint32_t> flags = 0;
constinit Tally users;
// Callbacks that some lock or some other thread's call is waiting for.
std::atomic<int> blocking_callbacks = 0;
// Held for as long as kClosed is set.
std::mutex closing;
std::atomic<Clock::time_point> exit_began;

struct Thread {
  int64_t counted = 0;  // its part of `users`
  int depth = 0;        // of calls since the innermost pause
  int pauses = 0;
  int locks = 0;
  int blocking_callbacks = 0;
  bool has_ended = false;
  bool is_exiting = false;
};
constinit thread_local Thread self;

void count(int64_t change) {
  users.add(change, Stripe::own());
  self.counted += change;
}

uint32_t count_and_read_flags(int64_t change) {
  users.add_in_order(change, Stripe::own());
  self.counted += change;
  return flags.load();
}

// Gives the flags as they were once the gate was open.
uint32_t count_when_open(int64_t change) {
  for (;;) {
    const uint32_t seen = count_and_read_flags(change);
    if ((seen & kClosed) == 0) return seen;
    count(-change);
    const std::scoped_lock until_open(closing);
  }
}

int64_t others() { return users.total() - self.counted; }

bool are_others_computing() {
  const int64_t counts = others() % kCleanUp;
  return counts % kPaused != counts / kPaused;
}

template <class Condition>
bool wait_until(Clock::duration longest, const Condition& holds) {
  const auto deadline = Clock::now() + longest;
  while (!holds()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(100us);
  }
  return true;
}

[[noreturn]] void refuse(uint32_t seen) {
  if ((seen & kBroken) != 0) {
    fail(ErrorKind::Runtime,
         "this process was forked while another thread stayed inside a torchc call, so torchc "
         "cannot be used in it; fork when other threads are between calls");
  }
  if (!self.is_exiting) std::this_thread::sleep_until(exit_began.load() + kCallsWaitForExit);
  fail(ErrorKind::Runtime, "the process is exiting, and LibTorch is being unloaded");
}

}  // namespace

InsideLibrary::InsideLibrary() {
  if (self.is_exiting) refuse(kExiting);
  if (self.depth == 0) {
    // An exit waits for a paused call, so that call's callback may go on.
    const bool resumes = self.pauses > 0;
    counted_ = resumes ? -kPaused : kCall;
    const uint32_t seen = count_when_open(counted_) & (resumes ? kBroken : kBroken | kExiting);
    if (seen != 0) {
      count(-counted_);
      refuse(seen);
    }
  }
  ++self.depth;
}

InsideLibrary::~InsideLibrary() {
  if (--self.depth == 0) count(-counted_);
}

// With no call on this thread it is one of LibTorch's own, which works for a caller that waits.
InsideCallback::InsideCallback() noexcept {
  if (self.depth == 0 || self.locks > 0) {
    ++self.blocking_callbacks;
    ++blocking_callbacks;
    return;
  }
  paused_depth_ = std::exchange(self.depth, 0);
  ++self.pauses;
  count(kPaused);
}

InsideCallback::~InsideCallback() {
  if (paused_depth_ == 0) {
    --self.blocking_callbacks;
    --blocking_callbacks;
    return;
  }
  count_when_open(-kPaused);
  --self.pauses;
  self.depth = paused_depth_;
}

LockedAcrossCallbacks::LockedAcrossCallbacks() noexcept { ++self.locks; }

LockedAcrossCallbacks::~LockedAcrossCallbacks() { --self.locks; }

bool run_unless_exiting(c10::function_ref<void()> work) noexcept {
  // An exit is already waiting for this thread.
  if (self.counted != 0 && !self.is_exiting) {
    work();
    return true;
  }
  const auto leave = c10::make_scope_exit([] { count(-kCleanUp); });
  if ((count_and_read_flags(kCleanUp) & kExiting) != 0) return false;
  if (!self.has_ended) {
    work();
    return true;
  }
  try {
    std::thread(work).join();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void mark_thread_ended() noexcept { self.has_ended = true; }

bool has_thread_ended() noexcept { return self.has_ended; }

void run_if_alone(c10::function_ref<void()> work) {
  if (!closing.try_lock()) return;
  const auto reopen = c10::make_scope_exit(gate::reopen);
  if (flags.fetch_or(kClosed) == 0 && others() % kCleanUp == 0) work();
}

bool gate::close_for_fork() {
  closing.lock();
  if ((flags.fetch_or(kClosed) & kBroken) != 0) return false;
  bool is_quiet = false;
  auto last_unblocked = Clock::now();
  wait_until(kForkWaitsForCalls, [&] {
    is_quiet = !are_others_computing();
    if (blocking_callbacks == self.blocking_callbacks) last_unblocked = Clock::now();
    return is_quiet || Clock::now() - last_unblocked > kForkWaitsForCallbacks;
  });
  return is_quiet;
}

void gate::reopen() {
  flags &= ~kClosed;
  closing.unlock();
}

void gate::reopen_in_child(bool is_usable) {
  Stripe::take_back_others();
  users.clear();
  users.add(self.counted, Stripe::own());
  blocking_callbacks = self.blocking_callbacks;
  if (!is_usable) flags |= kBroken;
  reopen();
}

bool gate::close_for_exit() {
  self.is_exiting = true;
  exit_began = Clock::now();
  // What a vanished thread had locked would stop LibTorch's destructors.
  if ((flags.fetch_or(kExiting) & kBroken) != 0) return false;
  return wait_until(kExitWaitsForCalls, [] { return others() == 0; });
}

}  // namespace torchc
