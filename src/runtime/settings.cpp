#include "runtime/settings.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <torch/version.h>

#include "runtime/names.h"
#include "runtime/recording.h"
#include "tuning/processor.h"
#include "tuning/table.h"
#include "tuning/tuning.h"

namespace torchc::settings {

std::string version() { return TORCHC_PROJECT_VERSION; }

std::string libtorch_version() { return TORCH_VERSION; }

Value build_info() {
#ifdef TORCHC_MIMALLOC
  const bool mimalloc = tuning::enabled();
#else
  const bool mimalloc = false;
#endif
  return Value::dict({{"version", version()},
                      {"libtorch_version", libtorch_version()},
                      {"compiler", __VERSION__},
                      {"cpu_capability", at::get_cpu_capability()},
                      {"openmp", at::hasOpenMP()},
                      {"mkl", at::hasMKL()},
                      {"onednn", at::hasMKLDNN()},
                      {"cuda", at::hasCUDA()},
                      {"mps", at::hasMPS()},
                      {"tuned", tuning::enabled()},
                      {"mimalloc", mimalloc},
                      {"instruction_set", tuning::instruction_set()},
                      {"kernels", Value::list_of(tuning::kernels_in_use())}});
}

std::string libtorch_config() { return at::show_config(); }

std::string parallel_info() { return at::get_parallel_info(); }

at::ScalarType default_dtype() { return at::get_default_dtype_as_scalartype(); }

void set_default_dtype(at::ScalarType dtype) {
  if (dtype != at::kFloat && dtype != at::kDouble && dtype != at::kHalf && dtype != at::kBFloat16) {
    fail(ErrorKind::Type, "the default dtype must be float16, bfloat16, float32 or float64, not {}",
         name_of(dtype));
  }
  recording::decline("it sets the default dtype");
  at::set_default_dtype(c10::scalarTypeToTypeMeta(dtype));
}

bool is_deterministic() { return at::globalContext().deterministicAlgorithms(); }

void set_deterministic(bool enabled, bool warn_only) {
  recording::decline("it sets whether algorithms are deterministic");
  at::globalContext().setDeterministicAlgorithms(enabled, warn_only);
}

bool is_matmul_tf32_allowed() { return at::globalContext().allowTF32CuBLAS(); }

bool is_cudnn_tf32_allowed() { return at::globalContext().allowTF32CuDNN(); }

void set_tf32_allowed(bool matmul, bool cudnn) {
  recording::decline("it sets whether TF32 is allowed");
  at::globalContext().setAllowTF32CuBLAS(matmul);
  at::globalContext().setAllowTF32CuDNN(cudnn);
}

}  // namespace torchc::settings
