#pragma once

#include <ATen/core/ivalue.h>

namespace torchc::tensor {

// Visits the tensors in a value: in its tuples and TorchScript modules, and in its lists and dicts
// of tensors. IValue::visit would also walk each item of a long list of strings.
inline void for_each_tensor(const c10::IValue& value,
                            c10::function_ref<void(const at::Tensor&)> visit) {
  const auto visit_all = [&](const auto& items) {
    for (const c10::IValue& item : items) for_each_tensor(item, visit);
  };
  if (value.isTensor()) {
    if (value.toTensor().defined()) visit(value.toTensor());
  } else if (value.isTuple()) {
    visit_all(value.toTupleRef().elements());
  } else if (value.isTensorList() || value.isOptionalTensorList()) {
    visit_all(value.toListRef());
  } else if (value.isModule()) {
    visit_all(value.toObjectRef().slots());
  } else if (value.isGenericDict()) {
    const c10::impl::GenericDict dict = value.toGenericDict();
    if (dict.valueType()->kind() != c10::TypeKind::TensorType) return;
    for (const auto& entry : dict) for_each_tensor(entry.value(), visit);
  }
}

}  // namespace torchc::tensor
