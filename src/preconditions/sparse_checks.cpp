// LibTorch's own switch for these checks also applies them to what its kernels make, which costs
// time, and to compressed indices that have not been filled yet, which can crash.
#include <ATen/ATen.h>
#include <ATen/SparseCsrTensorUtils.h>

#include <atomic>

#include "preconditions/checks.h"
#include "preconditions/table.h"

namespace torchc::preconditions {
namespace {

std::atomic<bool> checked = true;

// Making the tensor has checked its shapes, so only the indices' values are in doubt.
bool is_plainly_valid(const at::Tensor& coo) {
  const at::Tensor indices = coo._indices();
  if (coo.is_coalesced() || !is_readable(indices)) return false;
  for (int64_t dim = 0; dim < coo.sparse_dim(); ++dim) {
    if (!are_surely_between(indices[dim], 0, coo.size(dim) - 1)) return false;
  }
  return true;
}

}  // namespace

// LibTorch's validation follows these offsets before it has checked them.
void offsets_are_in_order(Call call) {
  const at::Tensor& compressed = call[0].tensor();
  const at::Tensor& plain = call[1].tensor();
  if (compressed.dim() == 0 || plain.dim() == 0) return;
  require_offsets(call[0].name(), compressed, plain.size(-1));
}

bool are_sparse_invariants_checked() { return checked; }

void set_sparse_invariants_checked(bool enabled) { checked = enabled; }

void sparse_invariants_hold(Call call) {
  if (!checked) return;
  const Unobserved unobserved;
  const at::Tensor& made = call[0].tensor();
  if (made.is_sparse()) {
    if (is_plainly_valid(made)) return;
    at::_validate_sparse_coo_tensor_args(made._indices(), made._values(), made.sizes(),
                                         made.is_coalesced());
    return;
  }
  const auto [compressed, plain] = at::sparse_csr::getCompressedPlainIndices(made);
  at::_validate_sparse_compressed_tensor_args(compressed, plain, made.values(), made.sizes(),
                                              made.layout());
}

}  // namespace torchc::preconditions
