#include "runtime/fork.h"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/error.h"
#include "runtime/idle.h"
#include "runtime/openmp.h"
#include "runtime/threads.h"

namespace torchc {
namespace {

// A call may be waiting for the thread that forks, as a callback does for an interpreter's lock.
constexpr std::chrono::seconds kLongestWait(2);

constexpr uint32_t kForking = 1;
constexpr uint32_t kBroken = 2;

// A caller counts itself and then reads the flags; a fork sets its flag and then reads the counts.
// So at least one of them sees the other.
std::atomic<uint32_t> state = 0;
constinit Tally threads_inside;
// Held from before a fork until after it. It guards the two results of the preparation.
std::mutex forking;
bool was_quiet = false;
bool team_allowed = false;

int default_count = 1;

thread_local int depth = 0;

int64_t own_share() { return depth > 0 ? 1 : 0; }

bool is_quiet() { return threads_inside.total() == own_share(); }

bool wait_for_quiet() {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!is_quiet()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

void before_fork() {
  forking.lock();
  was_quiet = (state.fetch_or(kForking) & kBroken) == 0 && wait_for_quiet();
  team_allowed = openmp::prepare_to_fork();
}

void in_parent() {
  state.fetch_and(~kForking);
  forking.unlock();
}

void in_child() {
  Stripe::take_back_others();
  threads_inside.clear();
  threads_inside.add(own_share(), Stripe::own());
  state = was_quiet ? 0 : kBroken;
  restart_threads(default_count, team_allowed);
  forget_idle_thread();
  forking.unlock();
}

}  // namespace

void watch_forks() {
  // This starts OpenMP, so that its own handler, which locks out running calls, comes after ours.
  default_count = at::get_num_threads();
  if (pthread_atfork(before_fork, in_parent, in_child) != 0) throw std::bad_alloc();
}

void run_if_alone(c10::function_ref<void()> work) {
  const std::unique_lock lock(forking, std::try_to_lock);
  if (!lock) return;
  const auto reopen = c10::make_scope_exit([] { state.fetch_and(~kForking); });
  if (state.fetch_or(kForking) == 0 && is_quiet()) work();
}

InsideLibrary::InsideLibrary() {
  while (depth == 0) {
    threads_inside.add_in_order(1, stripe_);
    const uint32_t flags = state.load();
    if (flags == 0) break;
    threads_inside.add(-1, stripe_);
    if ((flags & kBroken) != 0) {
      fail(ErrorKind::Runtime,
           "this process was forked while another thread stayed inside a torchc call, so torchc "
           "cannot be used in it; fork when other threads are between calls");
    }
    const std::scoped_lock until_forked(forking);
  }
  ++depth;
}

InsideLibrary::~InsideLibrary() {
  if (--depth > 0) return;
  share_team();
  threads_inside.add(-1, stripe_);
}

}  // namespace torchc
