#include "capture/signature.h"

#include <torch/csrc/autograd/anomaly_mode.h>

#include <bit>

#include "runtime/geometry.h"
#include "runtime/modes.h"
#include "runtime/settings.h"
#include "tuning/tuning.h"

namespace torchc::capture {
namespace {

constexpr size_t kUsualNumbers = 48;

int64_t number_of(std::optional<at::ScalarType> dtype) {
  return static_cast<int64_t>(dtype.value_or(at::ScalarType::Undefined));
}

}  // namespace

Signature::Signature(c10::ArrayRef<Value> arguments) {
  const Modes modes = Modes::of_this_thread();
  numbers_.reserve(kUsualNumbers);
  numbers_ = {modes.grad,
              modes.inference,
              number_of(modes.cpu_autocast),
              number_of(modes.cuda_autocast),
              number_of(settings::default_dtype()),
              settings::is_deterministic(),
              settings::is_matmul_tf32_allowed(),
              settings::is_cudnn_tf32_allowed(),
              torch::autograd::AnomalyMode::is_enabled(),
              tuning::enabled()};
  Seen tensors;
  for (const Value& argument : arguments) add(argument, tensors);
}

void Signature::add(const Value& value, Seen& tensors) {
  numbers_.push_back(static_cast<int64_t>(value.kind()));
  numbers_.push_back(value.origin().is_none());
  if (!value.origin().is_none()) others_.push_back(value.origin());
  if (value.is_tensor()) {
    add_tensor(value.to_tensor(), tensors);
  } else if (value.is_sequence()) {
    numbers_.push_back(std::ssize(value.items()));
    for (const Value& item : value.items()) add(item, tensors);
  } else if (value.is_dict()) {
    numbers_.push_back(std::ssize(value.entries()));
    for (const auto& [key, item] : value.entries()) {
      // A key stays as it is, so a tensor there is no input.
      if (key.is_tensor()) others_.push_back(key);
      add(key, tensors);
      add(item, tensors);
    }
  } else if (value.kind() == Value::Kind::Float || value.kind() == Value::Kind::Complex) {
    const c10::complex<double> number = value.to_scalar().toComplexDouble();
    numbers_.push_back(std::bit_cast<int64_t>(number.real()));
    numbers_.push_back(std::bit_cast<int64_t>(number.imag()));
  } else {
    others_.push_back(value);
  }
}

void Signature::add_tensor(const at::Tensor& tensor, Seen& tensors) {
  if (tensor.requires_grad() || !is_strided(tensor) || tensor.grad().defined()) {
    fail(ErrorKind::Value,
         "a captured step's arguments must be dense tensors that do not require grad, or have one");
  }
  const auto earlier =
      std::ranges::find_if(tensors, [&](const at::Tensor* seen) { return seen->is_same(tensor); });
  numbers_.insert(numbers_.end(),
                  {earlier - tensors.begin(), std::bit_cast<int64_t>(tensor.key_set().raw_repr()),
                   number_of(tensor.scalar_type()), tensor.device().index(),
                   tensor.unsafeGetTensorImpl()->is_wrapped_number(), tensor.dim()});
  tensors.push_back(&tensor);
  // Strides decide whether a reshape copies, and in which order random numbers are drawn.
  numbers_.insert(numbers_.end(), tensor.sizes().begin(), tensor.sizes().end());
  numbers_.insert(numbers_.end(), tensor.strides().begin(), tensor.strides().end());
}

}  // namespace torchc::capture
