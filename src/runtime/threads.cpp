#include "runtime/threads.h"

#include <ATen/Parallel.h>

#include <atomic>

#include "runtime/error.h"
#include "runtime/openmp.h"

namespace torchc {
namespace {

using team::applied;
using team::is_resident;
using team::requested;

constexpr int64_t kMaxThreads = 4096;
// This many calling threads keep their teams between calls. The rest are guests, and share.
constexpr int kResidents = 4;
// A guest that has made this many calls with no other guest's in between keeps its team too.
constexpr int kCallsToSettle = 64;

std::atomic<int> residents = 0;
std::atomic<const void*> last_guest = nullptr;

thread_local bool alone = false;

class Caller {
 public:
  Caller() {
    is_resident = residents.fetch_add(1) < kResidents;
    if (!is_resident) --residents;
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() {
    if (is_resident) --residents;
  }

  bool keeps_team() {
    if (is_resident) return true;
    if (last_guest.load(std::memory_order_relaxed) != this) {
      last_guest.store(this, std::memory_order_relaxed);
      calls_in_a_row_ = 0;
    }
    if (calls_in_a_row_ == kCallsToSettle) return true;
    ++calls_in_a_row_;
    return false;
  }

 private:
  int calls_in_a_row_ = 0;
};

}  // namespace

int64_t thread_count() { return at::get_num_threads(); }

void set_thread_count(int64_t count) {
  if (count < 1 || count > kMaxThreads) {
    fail(ErrorKind::Value, "the thread count must be from 1 to {}, not {}", kMaxThreads, count);
  }
  requested = static_cast<int>(count);
  apply_thread_count();
}

void team::resize() {
  // LibTorch, and the inline code that we have of it, would each set the count on first use.
  at::get_num_threads();
  at::internal::lazy_init_num_threads();
  // It also keeps the count for the whole process, so a stale one must not be the last that is set.
  for (int count = 0; (count = requested.load()) != applied; applied = count) {
    at::set_num_threads(alone ? 1 : count);
  }
}

void team::share() {
  thread_local Caller caller;
  if (!caller.keeps_team()) openmp::lend_team();
}

void restart_threads(int default_count, bool team_allowed) {
  if (requested == 0) requested = default_count;
  applied = 0;
  alone = alone || !team_allowed;
  residents = 1;
}

}  // namespace torchc
