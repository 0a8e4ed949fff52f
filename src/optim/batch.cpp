#include "optim/batch.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>

#include "optim/options.h"
#include "tuning/tuning.h"

namespace torchc::optim {
namespace {

bool is_off(const Arguments& options, std::string_view name) {
  const Value* value = options.find(name);
  return value != nullptr && !value->is_none() && !value->to_bool();
}

// A template, because older releases of LibTorch cannot tell.
template <class Stream>
bool is_capturing(const Stream& stream) {
  if constexpr (requires { stream.is_capturing(); }) return stream.is_capturing();
  return false;
}

bool is_captured(at::Device device) {
  return device.is_cuda() && is_capturing(c10::impl::VirtualGuardImpl(at::kCUDA).getStream(device));
}

// Whatever watches the dispatcher, such as a tracer, would miss our kernels.
bool is_watched() {
  return !(c10::impl::tls_local_dispatch_key_set().included_ - c10::default_included_set).empty();
}

// What the options ask for, read once for all parameters.
struct Preferences {
  Preferences(const Arguments& options, bool has_fused)
      : differentiable(at::GradMode::is_enabled()),
        on_device(is_on(options, "capturable") || (differentiable && options["lr"].is_tensor())),
        foreach (is_on(options, "foreach")),
        one_by_one(is_off(options, "foreach") || is_off(options, "fused")) {
    const bool fuse = !differentiable &&
                      (is_on(options, "fused") || (tuning::enabled() && !foreach && !one_by_one));
    fused = fuse && has_fused;
    kernel = fuse && tuning::enabled() && !on_device && !is_watched();
  }

  [[nodiscard]] Route route(const at::Tensor& param, const at::Tensor& grad) const {
    const at::ScalarType real = c10::toRealValueType(param.scalar_type());
    const bool wide = real == at::kFloat || real == at::kDouble;
    // Fused code walks memory blindly.
    const bool walkable = !grad.is_sparse() && param.is_non_overlapping_and_dense() &&
                          !param.is_conj() && !param.is_neg() && param.numel() > 0;
    if (walkable && kernel && wide && param.is_cpu()) return Route::Kernel;
    if (walkable && fused && (wide || real == at::kHalf || real == at::kBFloat16) &&
        (param.is_cpu() || param.is_cuda())) {
      return Route::Fused;
    }
    return on_device ? Route::Device : Route::Foreach;
  }

  // On the CPU, foreach operators only make the temporaries larger.
  [[nodiscard]] bool batches(Route route, const at::Tensor& param) const {
    if (route != Route::Foreach) return route != Route::Device;
    return !differentiable && (foreach || (!one_by_one && !param.is_cpu()));
  }

  bool differentiable;
  bool on_device;
  bool foreach;
  bool one_by_one;
  bool fused = false;
  bool kernel = false;
};

bool takes_same_step(const Traits& traits, const Batch& batch, const Parameter& other) {
  const Parameter& first = *batch.members.front();
  if (first.tensor.device() != other.tensor.device() ||
      first.tensor.dtype() != other.tensor.dtype()) {
    return false;
  }
  return batch.route == Route::Fused || std::ranges::all_of(traits.slots, [&](const Slot& slot) {
           return slot.shape == Slot::Shape::Parameter ||
                  read_counter(first, slot.name) == read_counter(other, slot.name);
         });
}

c10::List<std::optional<at::Tensor>> index_of(const at::Tensor& rows) {
  c10::List<std::optional<at::Tensor>> index;
  for (const at::Tensor& along : rows.unbind()) index.push_back(along);
  return index;
}

at::Tensor take_rows(const at::Tensor& whole, const at::Tensor& rows) {
  if (rows.size(0) == 1) return whole.index_select(0, rows[0]);
  return whole.index(index_of(rows)).contiguous();
}

void put_rows(const at::Tensor& whole, const at::Tensor& rows, const at::Tensor& real) {
  const at::Tensor values = whole.is_complex() ? at::view_as_complex(real) : real;
  if (rows.size(0) == 1) {
    whole.index_copy_(0, rows[0], values);
  } else {
    whole.index_put_(index_of(rows), values);
  }
}

at::Tensor real_view(const at::Tensor& tensor) {
  return tensor.is_complex() ? at::view_as_real(tensor) : tensor;
}

template <class Visit>
void for_each_buffer(const Traits& traits, Visit visit) {
  size_t place = 0;
  for (const Slot& slot : traits.slots) {
    if (slot.shape == Slot::Shape::Parameter) visit(slot, place++);
  }
}

void add_member(const Traits& traits, const Arguments& options, Batch& batch, Parameter& parameter,
                const at::Tensor& param, at::Tensor grad) {
  const bool walked = batch.route == Route::Kernel || batch.route == Route::Fused;
  if (grad.is_conj() ||
      (walked && (grad.is_neg() || grad._is_zerotensor() || !same_strides(param, grad)))) {
    grad = copy_like(param, grad);
  }
  batch.members.push_back(&parameter);
  batch.params.push_back(real_view(param));
  batch.grads.push_back(real_view(grad));
  for_each_buffer(traits, [&](const Slot& slot, size_t place) {
    if (!is_wanted(slot, options)) return;
    const at::Tensor& whole = parameter.state[slot.name].to_tensor();
    batch.state[place].push_back(
        real_view(batch.rows.defined() ? take_rows(whole, batch.rows) : whole));
  });
}

}  // namespace

std::vector<Batch> make_batches(const Traits& traits, bool has_fused, const Arguments& options,
                                std::span<Parameter* const> stepping) {
  const Preferences preferences(options, has_fused);
  std::vector<Batch> batches;
  std::vector<size_t> open;  // those that take more members
  for (Parameter* parameter : stepping) {
    at::Tensor param = parameter->tensor;
    at::Tensor grad = param.grad();
    at::Tensor rows;
    if (grad.is_sparse() && traits.sparse != SparseGradients::Added) {
      grad = grad.coalesce();
      rows = grad.indices();
      param = take_rows(param, rows);
      grad = grad.values();
    } else if (grad.is_sparse() && (param.is_complex() || is_on(options, "momentum") ||
                                    is_on(options, "weight_decay"))) {
      grad = grad.to_dense();
    }
    Route route = preferences.route(param, grad);
    if (rows.defined() && route == Route::Fused) route = Route::Foreach;
    const bool on_device = route == Route::Fused || route == Route::Device;
    if (!on_device && traits.slots.front().name == kStep.name && is_captured(param.device())) {
      fail(ErrorKind::Runtime, "{}: a step inside a CUDA graph needs capturable to be true",
           options.constructor());
    }
    const bool new_state =
        prepare_state(traits, options, *parameter, on_device ? param.device() : at::kCPU);

    const bool joins = !parameter->tensor.grad().is_sparse() && preferences.batches(route, param);
    const auto found = std::ranges::find_if(open, [&](size_t index) {
      const Batch& batch = batches[index];
      return joins && batch.route == route && batch.new_state == new_state &&
             takes_same_step(traits, batch, *parameter);
    });
    const size_t index = found == open.end() ? batches.size() : *found;
    if (index == batches.size()) {
      batches.push_back({.route = route, .new_state = new_state, .rows = rows});
      if (joins) open.push_back(index);
    }
    add_member(traits, options, batches[index], *parameter, param, std::move(grad));
  }
  return batches;
}

void Batch::finish(const Traits& traits) const {
  if (!rows.defined()) return;
  const Parameter& parameter = *members.front();
  put_rows(parameter.tensor, rows, params.front());
  for_each_buffer(traits, [&](const Slot& slot, size_t place) {
    put_rows(parameter.state[slot.name].to_tensor(), rows, state[place].front());
  });
}

double read_counter(const Parameter& parameter, std::string_view name) {
  const Value& value = parameter.state[name];
  if (!value.is_tensor()) return value.to_float();
  const at::Tensor& counter = value.to_tensor();
  return counter.dtype() == at::kFloat ? *counter.const_data_ptr<float>()
                                       : *counter.const_data_ptr<double>();
}

void write_counter(Parameter& parameter, std::string_view name, double number) {
  const Value& value = parameter.state[name];
  if (!value.is_tensor()) {
    parameter.state.set(name, static_cast<int64_t>(number));
  } else if (value.to_tensor().dtype() == at::kFloat) {
    *value.to_tensor().mutable_data_ptr<float>() = static_cast<float>(number);
  } else {
    *value.to_tensor().mutable_data_ptr<double>() = number;
  }
}

}  // namespace torchc::optim
