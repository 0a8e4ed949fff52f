#include "tuning/matmul.h"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/addmm_cpu_dispatch.h>
#include <ATen/ops/bmm_cpu_dispatch.h>
#include <ATen/ops/mm_cpu_dispatch.h>

#include "tuning/block_product.h"
#include "tuning/blocks.h"
#include "tuning/layout.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

// The multiply-adds at which each way gains more than its set-up costs.
constexpr double kLeastForBlocks = 3e4;
constexpr double kMostForBlocks = 1e8;
constexpr double kLeastForPrimitive = 3e6;
constexpr double kLeastForOneRow = 1e6;
// A transposed or scattered side must be copied, which pays only if each element is then used
// often.
constexpr int64_t kFewestUsesAfterCopy = 256;
constexpr int64_t kFewestResultsForBlocks = 512;
constexpr int64_t kFewestResultsForPrimitive = 2048;

enum class Way : uint8_t { Blas, Blocks, Primitive };

bool is_floats(const at::Tensor& tensor, int64_t rank) {
  return is_strided_on_cpu(tensor) && tensor.dim() == rank;
}

Way way_for(const at::Tensor& left, const at::Tensor& right, int64_t rank) {
  if (!enabled() || !is_floats(left, rank) || !is_floats(right, rank) ||
      left.size(-1) != right.size(-2) || (rank == 3 && left.size(0) != right.size(0)) ||
      !at::globalContext().userEnabledMkldnn()) {
    return Way::Blas;
  }
  const int64_t rows = left.size(-2);
  const int64_t inner = left.size(-1);
  const int64_t columns = right.size(-1);
  const double work = static_cast<double>(rows * inner) * static_cast<double>(columns);
  if (work < kLeastForBlocks || columns < 2 || left.numel() == 0) return Way::Blas;
  const bool copies_right = right.stride(-1) != 1;
  const int64_t results = rows * columns;
  const bool suits_blocks = has_regular_blocks(left, right) &&
                            (!copies_right || (rows > 2 && results >= kFewestResultsForBlocks));
  const bool suits_primitive =
      rank == 2 && work >= (rows == 1 ? kLeastForOneRow : kLeastForPrimitive) && inner > 1 &&
      (!copies_right || rows == 1 || (rows > 2 && results >= kFewestResultsForPrimitive)) &&
      (right.is_non_overlapping_and_dense() || rows >= kFewestUsesAfterCopy) &&
      (left.is_contiguous() || columns >= kFewestUsesAfterCopy);
  if (suits_primitive && (!suits_blocks || work > kMostForBlocks)) return Way::Primitive;
  return suits_blocks ? Way::Blocks : Way::Blas;
}

at::Tensor onednn_product(const at::Tensor& left, const at::Tensor& right, const at::Tensor& bias) {
  return onednn_linear(laid_out(left),
                       (right.is_non_overlapping_and_dense() ? right : right.contiguous()).t(),
                       bias.defined() ? std::optional(bias) : std::nullopt);
}

at::Tensor product(Way way, const at::Tensor& left, const at::Tensor& right,
                   const at::Tensor& bias = {}) {
  return way == Way::Blocks ? block_product(left, right, bias) : onednn_product(left, right, bias);
}

at::Tensor mm(const at::Tensor& left, const at::Tensor& right) {
  const Way way = way_for(left, right, 2);
  return way == Way::Blas ? at::cpu::mm(left, right) : product(way, left, right);
}

at::Tensor bmm(const at::Tensor& left, const at::Tensor& right) {
  const Way way = way_for(left, right, 3);
  return way == Way::Blas ? at::cpu::bmm(left, right) : product(way, left, right);
}

at::Tensor addmm(const at::Tensor& addend, const at::Tensor& left, const at::Tensor& right,
                 const at::Scalar& beta, const at::Scalar& alpha) {
  const Way way = way_for(left, right, 2);
  if (way != Way::Blas && addend.scalar_type() == at::kFloat && addend.is_cpu() &&
      !beta.isComplex() && !alpha.isComplex() && beta.toDouble() == 1 && alpha.toDouble() == 1) {
    const std::array shape = {left.size(0), right.size(1)};
    if (addend.dim() == 1 && addend.size(0) == shape[1]) {
      return product(way, left, right, addend.contiguous());
    }
    if (at::is_expandable_to(addend.sizes(), shape)) return product(way, left, right).add_(addend);
  }
  return at::cpu::addmm(addend, left, right, beta, alpha);
}

}  // namespace

at::Tensor onednn_linear(const at::Tensor& input, const at::Tensor& weight,
                         const std::optional<at::Tensor>& bias, std::string_view activation,
                         std::string_view algorithm) {
  using Signature = at::Tensor(
      const at::Tensor&, const at::Tensor&, const std::optional<at::Tensor>&, std::string_view,
      c10::List<std::optional<at::Scalar>>, std::optional<std::string_view>);
  static const auto kLinear = c10::Dispatcher::singleton()
                                  .findSchemaOrThrow("mkldnn::_linear_pointwise", "")
                                  .typed<Signature>();
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  return kLinear.call(input, weight, bias, activation, c10::List<std::optional<at::Scalar>>(),
                      algorithm);
}

void replace_products(torch::Library& cpu_kernels) {
  cpu_kernels.impl("mm", TORCH_FN(mm));
  cpu_kernels.impl("addmm", TORCH_FN(addmm));
  cpu_kernels.impl("bmm", TORCH_FN(bmm));
}

}  // namespace torchc::tuning
