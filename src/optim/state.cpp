#include "optim/state.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>

#include <cmath>

#include "optim/options.h"

namespace torchc::optim {
namespace {

using Shape = Slot::Shape;

bool applies(const Slot& slot, const at::Tensor& parameter) {
  if (slot.shape == Shape::Unfactored) return parameter.dim() < 2;
  return (slot.shape != Shape::Rows && slot.shape != Shape::Columns) || parameter.dim() >= 2;
}

bool is_number(const Slot& slot) {
  return slot.shape == Shape::Counter || slot.shape == Shape::Integer;
}

at::DimVector sizes_of(const Slot& slot, const at::Tensor& parameter) {
  at::DimVector sizes(parameter.sizes());
  if (slot.shape == Shape::Rows) sizes.back() = 1;
  if (slot.shape == Shape::Columns) sizes[sizes.size() - 2] = 1;
  return sizes;
}

at::Tensor empty_for(const Slot& slot, const at::Tensor& parameter) {
  if (slot.shape == Shape::Parameter) return at::empty_like(parameter);
  return parameter.new_empty(sizes_of(slot, parameter));
}

Value number_for(const Slot& slot, double number, bool wide) {
  if (slot.shape == Shape::Integer) return at::Scalar(number).toLong();
  return at::scalar_tensor(number, wide ? at::kDouble : at::kFloat);
}

Value initial(const Slot& slot, const Arguments& options, const at::Tensor& parameter) {
  const double fill = slot.fill_option.empty() ? slot.fill : number_of(options[slot.fill_option]);
  if (is_number(slot)) return number_for(slot, fill, at::get_default_dtype() == at::kDouble);
  return empty_for(slot, parameter)
      .fill_(parameter.is_complex() ? at::Scalar(c10::complex<double>(fill, fill)) : fill);
}

void check_sizes(const Slot& slot, const at::Tensor& kept, const at::Tensor& parameter) {
  if (kept.sizes() == at::IntArrayRef(sizes_of(slot, parameter))) return;
  fail(ErrorKind::Value, "'{}' has the shape [{}], which does not fit a parameter of shape [{}]",
       slot.name, fmt::join(kept.sizes(), ", "), fmt::join(parameter.sizes(), ", "));
}

bool lies_beside(const Slot& slot, const at::Tensor& kept, const at::Tensor& parameter) {
  return kept.device() == parameter.device() && kept.dtype() == parameter.dtype() &&
         (slot.shape != Shape::Parameter || !parameter.is_non_overlapping_and_dense() ||
          same_strides(kept, parameter));
}

Value loaded(const Slot& slot, const at::Tensor& parameter, const Value& saved) {
  if (is_number(slot)) {
    const double number = number_of(saved);
    if (slot.name == kStep.name && (std::isnan(number) || number < 0 || number >= 0x1p53)) {
      fail(ErrorKind::Value, "'step' is {}", number);
    }
    return number_for(slot, number, saved.is_tensor() && saved.to_tensor().dtype() == at::kDouble);
  }
  const at::Tensor& tensor = saved.to_tensor();
  check_sizes(slot, tensor, parameter);
  return empty_for(slot, parameter).copy_(tensor.to_dense());
}

}  // namespace

bool is_wanted(const Slot& slot, const Arguments& options) {
  return slot.only_with.empty() || is_on(options, slot.only_with);
}

void check_state(const Traits& traits, const Parameter& parameter) {
  for (const Slot& slot : traits.slots) {
    const Value* kept = parameter.state.find(slot.name);
    if (kept == nullptr || slot.shape == Shape::Integer) continue;
    // A state dict gives these very tensors out, so even a counter may have been resized.
    if (slot.shape == Shape::Counter) {
      if (kept->to_tensor().numel() == 1) continue;
      fail(ErrorKind::Value, "'{}' must hold one number, not {}", slot.name,
           kept->to_tensor().numel());
    }
    if (!applies(slot, parameter.tensor)) fail(ErrorKind::Value, "its shape has changed");
    check_sizes(slot, kept->to_tensor(), parameter.tensor);
  }
}

bool prepare_state(const Traits& traits, const Arguments& options, Parameter& parameter,
                   at::Device counters) {
  bool made = false;
  for (const Slot& slot : traits.slots) {
    if (!applies(slot, parameter.tensor) || !is_wanted(slot, options)) continue;
    if (parameter.state.find(slot.name) == nullptr) {
      parameter.state.set(slot.name, initial(slot, options, parameter.tensor));
      made = true;
    }
    if (slot.shape == Shape::Integer) continue;
    const at::Tensor& kept = parameter.state[slot.name].to_tensor();
    if (slot.shape == Shape::Counter) {
      if (kept.device() != counters) parameter.state.set(slot.name, kept.to(counters));
    } else if (!lies_beside(slot, kept, parameter.tensor)) {
      parameter.state.set(slot.name, empty_for(slot, parameter.tensor).copy_(kept));
    }
  }
  return made;
}

Arguments load_state(const Traits& traits, const at::Tensor& parameter, const Value& saved) {
  Arguments state;
  for (const Slot& slot : traits.slots) {
    if (!applies(slot, parameter)) continue;
    const Value* found = saved.find(slot.name);
    if (found != nullptr && !found->is_none()) {
      state.set(slot.name, loaded(slot, parameter, *found));
    } else if (slot.only_with.empty()) {
      fail(ErrorKind::Key, "it lacks '{}'", slot.name);
    }
  }
  return state;
}

bool same_strides(const at::Tensor& first, const at::Tensor& second) {
  for (int64_t dim = 0; dim < first.dim(); ++dim) {
    if (first.size(dim) > 1 && first.stride(dim) != second.stride(dim)) return false;
  }
  return true;
}

at::Tensor copy_like(const at::Tensor& model, const at::Tensor& source) {
  return at::empty_like(model).copy_(source);
}

}  // namespace torchc::optim
