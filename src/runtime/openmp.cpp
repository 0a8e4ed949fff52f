#include "runtime/openmp.h"

#include <dlfcn.h>

namespace torchc::openmp {
namespace {

// Both runtimes can be in one process, so each function is taken from the one that starts teams.
class Runtime {
 public:
  Runtime() {
    Dl_info where{};
    void* start_team = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    if (start_team == nullptr || dladdr(start_team, &where) == 0) return;
    void* library = dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return;
    is_llvm = dlsym(library, "__kmpc_fork_call") != nullptr;
    is_gnu = !is_llvm;
    pause = reinterpret_cast<decltype(pause)>(dlsym(library, "omp_pause_resource_all"));
    get_count = reinterpret_cast<decltype(get_count)>(dlsym(library, "omp_get_max_threads"));
    set_count = reinterpret_cast<decltype(set_count)>(dlsym(library, "omp_set_num_threads"));
  }

  bool is_llvm = false;
  bool is_gnu = false;
  int (*pause)(int) = nullptr;  // from GCC 9
  int (*get_count)() = nullptr;
  void (*set_count)(int) = nullptr;
};

const Runtime& runtime() {
  static const Runtime kRuntime;
  return kRuntime;
}

}  // namespace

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

}  // namespace torchc::openmp
