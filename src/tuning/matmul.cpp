#include "tuning/matmul.h"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/addmm_cpu_dispatch.h>
#include <ATen/ops/mm_cpu_dispatch.h>
#include <torch/library.h>

#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

// Below this many multiply-adds, oneDNN's set-up costs more than it gains.
constexpr double kMinimumWork = 3e6;
// oneDNN copies a transposed left side, which pays only if each element is then used often.
constexpr int64_t kMinimumColumnsAfterCopy = 256;

bool is_plain_float_matrix(const at::Tensor& matrix) {
  return matrix.dim() == 2 && matrix.scalar_type() == at::kFloat && matrix.is_cpu() &&
         matrix.layout() == at::kStrided && matrix.is_non_overlapping_and_dense();
}

bool suits_onednn(const at::Tensor& left, const at::Tensor& right) {
  if (!enabled() || !is_plain_float_matrix(left) || !is_plain_float_matrix(right)) return false;
  const int64_t rows = left.size(0);
  const int64_t inner = left.size(1);
  const int64_t columns = right.size(1);
  const double work = static_cast<double>(left.numel()) * static_cast<double>(columns);
  if (work < kMinimumWork || inner != right.size(0) || inner < 2 || columns < 2) return false;
  if (rows == 1 && right.is_contiguous()) return false;
  return (left.is_contiguous() || columns >= kMinimumColumnsAfterCopy) &&
         at::globalContext().userEnabledMkldnn();
}

at::Tensor onednn_product(const at::Tensor& left, const at::Tensor& right,
                          const std::optional<at::Tensor>& bias) {
  using Signature = at::Tensor(
      const at::Tensor&, const at::Tensor&, const std::optional<at::Tensor>&, std::string_view,
      c10::List<std::optional<at::Scalar>>, std::optional<std::string_view>);
  static const auto kLinear = c10::Dispatcher::singleton()
                                  .findSchemaOrThrow("mkldnn::_linear_pointwise", "")
                                  .typed<Signature>();
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  return kLinear.call(left, right.t(), bias, "none", c10::List<std::optional<at::Scalar>>(), "");
}

at::Tensor mm(const at::Tensor& left, const at::Tensor& right) {
  return suits_onednn(left, right) ? onednn_product(left, right, {}) : at::cpu::mm(left, right);
}

at::Tensor addmm(const at::Tensor& addend, const at::Tensor& left, const at::Tensor& right,
                 const at::Scalar& beta, const at::Scalar& alpha) {
  if (suits_onednn(left, right) && addend.scalar_type() == at::kFloat && addend.is_cpu() &&
      !beta.isComplex() && !alpha.isComplex() && beta.toDouble() == 1 && alpha.toDouble() == 1) {
    const std::array shape = {left.size(0), right.size(1)};
    if (addend.dim() == 1 && addend.size(0) == shape[1]) {
      return onednn_product(left, right, addend.contiguous());
    }
    if (at::is_expandable_to(addend.sizes(), shape)) {
      return onednn_product(left, right, {}).add_(addend);
    }
  }
  return at::cpu::addmm(addend, left, right, beta, alpha);
}

}  // namespace

bool processor_prefers_onednn() {
#ifdef __x86_64__
  // MKL leaves AVX-512 unused on AMD's processors.
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512f") && at::hasMKLDNN();
#else
  return false;
#endif
}

void install_matmul() {
  if (!processor_prefers_onednn()) return;
  // Never destroyed: that would unregister the kernels while other threads may run them.
  static auto* const library =
      new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  library->impl("mm", TORCH_FN(mm));
  library->impl("addmm", TORCH_FN(addmm));
}

}  // namespace torchc::tuning
