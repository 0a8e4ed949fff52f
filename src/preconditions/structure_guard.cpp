#include <c10/util/ScopeExit.h>

#include <set>

#include "preconditions/call.h"
#include "preconditions/interpose.h"
#include "preconditions/structure.h"
#include "runtime/schema.h"
#include "tensor/for_each.h"
#include "tensor/sparse_parts.h"

namespace torchc::preconditions {
namespace {

using Names = std::set<std::string_view>;

// A kernel's own calls pass tensors that were checked, or that it has not finished making.
thread_local bool is_inside_kernel = false;

// These follow no index, so a tensor with bad ones can still be looked at and mended.
bool only_describes(std::string_view name) {
  static const Names kNames = {"aten::_coalesced_",
                               "aten::_dimI",
                               "aten::_dimV",
                               "aten::_indices",
                               "aten::_nested_tensor_size",
                               "aten::_nested_tensor_storage_offsets",
                               "aten::_nested_tensor_strides",
                               "aten::_nnz",
                               "aten::_values",
                               "aten::ccol_indices",
                               "aten::col_indices",
                               "aten::crow_indices",
                               "aten::dense_dim",
                               "aten::indices",
                               "aten::is_coalesced",
                               "aten::row_indices",
                               "aten::sparse_dim"};
  return kNames.contains(name);
}

// Like an `out`, the `self` of these may come from `empty`, with indices that were never set.
bool replaces_self(std::string_view name) {
  static const Names kNames = {"aten::copy_",
                               "aten::copy_sparse_to_sparse_",
                               "aten::resize_",
                               "aten::resize_as_sparse_",
                               "aten::sparse_resize_and_clear_",
                               "aten::zero_"};
  return kNames.contains(name);
}

// Otherwise the kernel would change the indices after they were checked.
void require_indices_unwritten(const at::Tensor& sparse, const c10::FunctionSchema& schema,
                               std::span<const c10::IValue> values) {
  const auto parts = tensor::sparse_parts(sparse);
  for (size_t index = 0; index < values.size(); ++index) {
    const c10::Argument& declared = schema.arguments()[index];
    if (!is_written(declared) || !values[index].isTensor()) continue;
    for (size_t part = 0; part + 1 < parts.size(); ++part) {
      require_apart("a sparse tensor's indices", parts[part], declared.name(),
                    values[index].toTensor());
    }
  }
}

// Kernels also trust the claim to be coalesced. A false one is dropped and not refused, because
// LibTorch makes it itself when it converts a product of CSR tensors.
void drop_false_claim(c10::IValue& value, bool may_write) {
  const at::Tensor& coo = value.toTensor();
  if (!coo.is_sparse() || !coo.is_cpu() || !tensor::coo_of(coo).coalesced()) return;
  if (has_coalesced_indices(coo)) return;
  if (!may_write) value = coo.tensor_data();
  tensor::coo_of(value.toTensor()).set_coalesced(false);
}

void check_arguments(const c10::FunctionSchema& schema, torch::jit::Stack& stack) {
  const auto values = std::span(stack).last(schema.arguments().size());
  for (size_t index = 0; index < values.size(); ++index) {
    const c10::Argument& declared = schema.arguments()[index];
    const bool is_replaced = declared.is_out() || (index == 0 && replaces_self(schema.name()));
    tensor::for_each_tensor(values[index], [&](const at::Tensor& tensor) {
      if (is_replaced && !tensor.is_nested()) return;
      require_sound_structure(tensor);
      require_indices_unwritten(tensor, schema, values);
    });
    if (!is_replaced && values[index].isTensor())
      drop_false_claim(values[index], is_written(declared));
  }
}

}  // namespace

void guard_structures(const c10::OperatorHandle& handle) {
  using enum c10::DispatchKey;
  for (const c10::DispatchKey key : {SparseCPU, SparseCsrCPU, NestedTensorCPU}) {
    if (!handle.hasKernelForDispatchKey(key)) continue;
    const std::string& name = handle.operator_name().name;
    // A sparse tensor's values are one of its parts, but a nested tensor's must be worked out.
    if (only_describes(name) || (name == "aten::values" && key != NestedTensorCPU)) continue;
    interpose(handle, key, [handle](torch::jit::Stack& stack, Proceed proceed) {
      if (is_inside_kernel) return proceed(stack);
      is_inside_kernel = true;
      const auto leave = c10::make_scope_exit([] { is_inside_kernel = false; });
      check_for(handle, [&] { check_arguments(handle.schema(), stack); });
      proceed(stack);
    });
  }
}

}  // namespace torchc::preconditions
