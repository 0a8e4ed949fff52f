#include "runtime/startup.h"

#include <c10/util/Logging.h>
#include <dlfcn.h>

#include <mutex>

#include "preconditions/table.h"
#include "runtime/exit.h"
#include "runtime/fork.h"
#include "runtime/gate.h"
#include "runtime/no_warnings.h"
#include "runtime/openmp.h"
#include "runtime/threads.h"
#include "tuning/tuning.h"

namespace torchc {
namespace {

// A warning raised on one of LibTorch's own threads goes to its log, and MKL prints the bad
// arguments that it also reports to its caller.
void silence_libtorch() {
  FLAGS_caffe2_log_level = c10::GLOG_FATAL;
  c10::initLogging();  // which obeys TORCH_CPP_LOG_LEVEL
  using Handler = void (*)(const char*, const int*, int);
  if (void* set_handler = dlsym(RTLD_DEFAULT, "mkl_set_xerbla")) {
    reinterpret_cast<Handler (*)(Handler)>(set_handler)([](const char*, const int*, int) {});
  }
}

void watch_process() {
  watch_exit();
  openmp::start();
  watch_forks();
  watch_libtorch_threads();
}

void install() {
  silence_libtorch();
  // LibTorch warns when a kernel is replaced.
  const NoWarnings quiet;
  tuning::install();
  preconditions::install();
}

}  // namespace

void start_library() {
  static std::once_flag watching;
  static std::once_flag installed;
  static std::atomic<bool> started = false;
  if (started) return;
  const InsideLibrary inside;
  std::call_once(watching, watch_process);
  std::call_once(installed, install);
  started = true;
}

}  // namespace torchc
