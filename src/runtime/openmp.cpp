#include "runtime/openmp.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdlib>

namespace torchc::openmp {
namespace {

// Leaves the function as it is if the library lacks it.
template <class Function>
void find(void* library, const char* name, Function*& function) {
  if (void* found = dlsym(library, name)) function = reinterpret_cast<Function*>(found);
}

// Both runtimes can be in one process, so each function is taken from the one that starts teams.
class Runtime {
 public:
  Runtime() {
    find(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local", exchange_mkl_count);
    Dl_info where{};
    void* start_team = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    if (start_team == nullptr || dladdr(start_team, &where) == 0) return;
    void* library = dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return;
    is_llvm = dlsym(library, "__kmpc_fork_call") != nullptr;
    is_gnu = !is_llvm;
    find(library, "omp_pause_resource_all", pause);
    find(library, "omp_get_max_threads", get_count);
    find(library, "omp_set_num_threads", set_count);
    find(library, "omp_get_dynamic", get_dynamic);
    find(library, "omp_set_dynamic", set_dynamic);
    find(library, "omp_in_parallel", in_parallel);
    find(library, "omp_get_thread_limit", thread_limit);
    find(library, "omp_get_max_active_levels", max_active_levels);
    find(library, "kmp_get_library", execution_mode);
    find(library, "__kmpc_global_thread_num", thread_number);
    has_shared_limit = is_llvm && (std::getenv("KMP_DEVICE_THREAD_LIMIT") != nullptr ||
                                   std::getenv("KMP_ALL_THREADS") != nullptr);
    // It reserves places for helpers that LibTorch never uses, and aborts if a caller then finds
    // none within the limit.
    void (*set_defaults)(const char*) = [](const char*) {};
    find(library, "kmp_set_defaults", set_defaults);
    if (has_shared_limit) set_defaults("LIBOMP_NUM_HIDDEN_HELPER_THREADS=0");
  }

  bool is_llvm = false;
  bool is_gnu = false;
  // Such a limit counts all threads of the process, so any other may take a team's share first.
  bool has_shared_limit = false;
  int (*pause)(int) = nullptr;  // from GCC 9
  int (*get_count)() = [] { return 1; };
  void (*set_count)(int) = [](int) {};
  int (*get_dynamic)() = [] { return 0; };
  void (*set_dynamic)(int) = [](int) {};
  int (*in_parallel)() = [] { return 0; };
  int (*thread_limit)() = [] { return INT_MAX; };
  int (*max_active_levels)() = [] { return 1; };
  int (*execution_mode)() = [] { return 0; };
  int (*thread_number)(void*) = nullptr;  // only in LLVM's
  int (*exchange_mkl_count)(int) = [](int) { return 0; };
};

const Runtime& runtime() {
  static const Runtime kRuntime;
  return kRuntime;
}

}  // namespace

// This finds the runtime, and its key while that is still set.
void start() { has_left_thread(); }

// LLVM's starts afresh in a child. GNU's does once this thread's team has been ended.
bool prepare_to_fork() {
  constexpr int kSoftPause = 1;
  return !runtime().is_gnu || (runtime().pause != nullptr && runtime().pause(kSoftPause) == 0);
}

// LLVM's moves the workers of a team that shrinks to a pool. GNU's could only end them.
void lend_team() {
  if (!runtime().is_llvm) return;
  const int count = runtime().get_count();
  if (count == 1) return;
  runtime().set_count(1);
  runtime().set_count(count);
}

// LLVM's keeps a thread's number, plus one, under a key whose destructor frees the thread's state.
// It goes on using that number afterwards. A forked child has a new key.
bool has_left_thread() {
  constexpr pthread_key_t kUnknown = PTHREAD_KEYS_MAX;
  static std::atomic<pthread_key_t> known = kUnknown;
  if (runtime().thread_number == nullptr) return false;
  const intptr_t mark = runtime().thread_number(nullptr) + 1;
  const auto has_mark = [mark](pthread_key_t key) {
    return reinterpret_cast<intptr_t>(pthread_getspecific(key)) == mark;
  };
  if (known != kUnknown && has_mark(known)) return false;
  for (pthread_key_t key = 0; key < kUnknown; ++key) {
    if (!has_mark(key)) continue;
    known = key;
    return false;
  }
  return known != kUnknown;
}

void set_count(int count, bool is_exact) {
  runtime().set_count(count);
  if (is_exact) runtime().set_dynamic(0);
}

bool is_in_team() { return runtime().in_parallel() != 0; }

int largest_sure_team() {
  constexpr int kSerialMode = 1;
  const Runtime& omp = runtime();
  const bool is_alone = omp.has_shared_limit || is_in_team() || omp.max_active_levels() == 0 ||
                        omp.execution_mode() == kSerialMode;
  return is_alone ? 1 : omp.thread_limit();
}

ExactTeam::ExactTeam(int count) {
  const Runtime& omp = runtime();
  const int current = omp.get_count();
  if (count == 0) count = current;
  if (count > 1) {
    count = std::min(count, largest_sure_team());
    was_dynamic_ = omp.get_dynamic() != 0;
    if (was_dynamic_) omp.set_dynamic(0);
  }
  if (count == current) return;
  count_before_ = current;
  omp.set_count(count);
  mkl_count_before_ = omp.exchange_mkl_count(count);
}

ExactTeam::~ExactTeam() {
  if (was_dynamic_) runtime().set_dynamic(1);
  if (!count_before_) return;
  runtime().set_count(*count_before_);
  runtime().exchange_mkl_count(mkl_count_before_);
}

}  // namespace torchc::openmp
