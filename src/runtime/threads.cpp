#include "runtime/threads.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "runtime/error.h"
#include "runtime/gate.h"
#include "runtime/loaded_objects.h"

namespace torchc {
namespace {

constexpr int64_t kMaxThreads = 4096;
// This many calling threads can all keep their teams between calls. The rest are guests.
constexpr int kResidents = 4;
// While guests come and go, all share. A thread keeps its team again after this many calls with no
// new guest's in between.
constexpr int kCallsToSettle = 64;

std::atomic<int> requested = 0;  // 0: LibTorch's default
std::atomic<int> residents = 0;
std::atomic<const void*> last_guest = nullptr;

constexpr int kNothing = -1;
thread_local int applied = kNothing;
thread_local int depth = 0;
thread_local bool is_caller = false;
thread_local bool alone = false;

class Caller {
 public:
  Caller() {
    if (!is_resident_) --residents;
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() {
    if (is_resident_) --residents;
  }

  bool keeps_team() {
    const void* guest = last_guest.load(std::memory_order_relaxed);
    if (guest != (is_resident_ ? guest_seen_ : this)) {
      if (!is_resident_) last_guest.store(this, std::memory_order_relaxed);
      guest_seen_ = guest;
      calls_in_a_row_ = 0;
    }
    if (calls_in_a_row_ == kCallsToSettle) return true;
    ++calls_in_a_row_;
    return false;
  }

 private:
  bool is_resident_ = residents.fetch_add(1) < kResidents;
  const void* guest_seen_ = nullptr;
  int calls_in_a_row_ = kCallsToSettle;
};

void tell_libtorch() {
  is_caller = true;
  // LibTorch, and the inline code that we have of it, would each set the count on first use.
  const int current = at::get_num_threads();
  at::internal::lazy_init_num_threads();
  // What is set inside a parallel region ends with it.
  if (openmp::is_in_team()) return;
  const int most = alone ? 1 : openmp::largest_sure_team();
  // It also keeps the count for the whole process, so a stale one must not be the last that is set.
  for (int count = 0; (count = requested.load()) != applied; applied = count) {
    if (count > 0 || current > most) at::set_num_threads(count > 0 ? std::min(count, most) : most);
  }
}

// Gives the count for this thread, or 0 if none was chosen.
int apply_thread_count() {
  if (requested.load(std::memory_order_relaxed) != applied) tell_libtorch();
  return alone ? 1 : requested.load(std::memory_order_relaxed);
}

}  // namespace

int64_t thread_count() { return at::get_num_threads(); }

void set_thread_count(int64_t count) {
  if (count < 1 || count > kMaxThreads) {
    fail(ErrorKind::Value, "the thread count must be from 1 to {}, not {}", kMaxThreads, count);
  }
  requested = static_cast<int>(count);
  apply_thread_count();
}

// Each of them begins by setting its count, and LibTorch offers no other moment to act on them.
void watch_libtorch_threads() {
  if (std::getenv("OMP_DYNAMIC") == nullptr) return;
  void (*const set_count)(int) = [](int count) { openmp::set_count(count, !is_caller); };
  for (const LoadedObject& object : LoadedObject::all()) {
    if (object.is_ours())
      object.redirect("omp_set_num_threads", reinterpret_cast<void*>(set_count));
  }
}

bool can_thread_compute() { return !has_thread_ended() && !openmp::has_left_thread(); }

TeamGuard::TeamGuard() : team_(apply_thread_count()) { ++depth; }

TeamGuard::~TeamGuard() {
  if (--depth > 0) return;
  thread_local Caller caller;
  if (!caller.keeps_team()) openmp::lend_team();
}

void restart_threads(int default_count, bool team_allowed) {
  if (requested == 0) requested = default_count;
  applied = kNothing;
  alone = alone || !team_allowed;
  residents = 1;
}

}  // namespace torchc
