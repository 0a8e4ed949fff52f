#include "optim/optimizer.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>

#include <unordered_set>

#include "optim/options.h"
#include "profiler/span.h"
#include "runtime/modes.h"
#include "runtime/names.h"
#include "runtime/recording.h"

namespace torchc::optim {
namespace {

// What is made here outlives the call, so the caller's inference mode and autocast must not mark
// it.
Modes own_modes(bool grad) { return {.grad = grad}; }

// Takes a tensor, a list of tensors or of (name, tensor) pairs, or a dict of tensors.
void read_parameters(const Value& given, Group& group) {
  Value::Items names;
  const auto add = [&](const Value& item) { group.parameters.push_back({item.to_tensor()}); };
  if (given.is_tensor()) {
    add(given);
  } else if (given.is_dict()) {
    for (const auto& [name, item] : given.entries()) {
      names.push_back(name);
      add(item);
    }
  } else {
    for (const Value& item : given.items()) {
      const bool named =
          item.is_sequence() && item.items().size() == 2 && item.items()[0].is_string();
      if (named) names.push_back(item.items()[0]);
      add(named ? item.items()[1] : item);
    }
  }
  if (names.empty()) return;
  if (names.size() != group.parameters.size()) {
    fail(ErrorKind::Value, "either all parameters have names, or none");
  }
  group.options.set("param_names", Value::list(std::move(names)));
}

Value described(const Group& group, Value::Items parameters) {
  Value::Entries entries = entries_of(group.options);
  entries.emplace_back("params", Value::list(std::move(parameters)));
  return Value::dict(std::move(entries));
}

// Python keeps counters on the host unless the group asks for more, though we fuse by default.
Value saved_state(const Traits& traits, const Group& group, Arguments state) {
  const bool on_host = !is_on(group.options, "fused") && !is_on(group.options, "capturable");
  for (const Slot& slot : traits.slots) {
    if (on_host && slot.shape == Slot::Shape::Counter) {
      state.set(slot.name, state[slot.name].to_tensor().cpu());
    }
  }
  return Value::dict(entries_of(state));
}

}  // namespace

void Group::set_lr(double lr) {
  if (const Value& current = options["lr"]; current.is_tensor()) {
    current.to_tensor().detach().fill_(lr);
  } else {
    options.set("lr", lr);
  }
}

Optimizer::Optimizer(const Arguments& arguments, const Traits& traits)
    : Object(kTypeName), traits_(traits), defaults_(arguments.constructor(), {}) {
  for (const auto& [option, value] : arguments.named()) {
    if (option != "params") defaults_.set(option, checked_option(name(), option, value));
  }
  check_combination(defaults_);
  const Value& params = arguments["params"];
  if (!params.is_sequence() && !params.is_dict()) {
    fail(ErrorKind::Type, "{}: params must be a list of tensors or of dicts, not a {}", name(),
         params.type_name());
  }
  if (params.is_dict() ? params.entries().empty() : params.items().empty()) {
    fail(ErrorKind::Value, "{}: params is empty", name());
  }
  if (params.is_sequence() && params.items().front().is_dict()) {
    for (const Value& group : params.items()) add_param_group(group);
  } else {
    add_param_group(Value::dict({{"params", params}}));
  }
}

void Optimizer::check_parameter(const at::Tensor& parameter) const {
  if (!parameter.is_leaf() && !parameter.retains_grad() && !is_on(defaults_, "differentiable")) {
    fail(ErrorKind::Value, "a tensor that is not a leaf cannot be optimized");
  }
  if (parameter.layout() != at::kStrided) {
    fail(ErrorKind::Value, "parameters must be dense, not {}", name_of(parameter.layout()));
  }
  if (parameter.is_complex() && !traits_.complex) {
    fail(ErrorKind::Value, "complex parameters are not supported");
  }
  if (traits_.only_matrices && parameter.dim() != 2) {
    fail(ErrorKind::Value, "parameters must have 2 dimensions, not the shape [{}]",
         fmt::join(parameter.sizes(), ", "));
  }
}

void Optimizer::add_param_group(const Value& description) {
  recording::decline("it makes an optimizer, or adds parameters to one");
  if (traits_.only_one_group && !groups_.empty()) {
    fail(ErrorKind::Value, "{} takes only one parameter group", name());
  }
  Group group{.options = defaults_};
  located(
      [&] {
        read_parameters(description.at("params"), group);
        std::unordered_set<const void*> known;
        for (const at::Tensor& tensor : parameters()) known.insert(tensor.unsafeGetTensorImpl());
        for (const Parameter& parameter : group.parameters) {
          check_parameter(parameter.tensor);
          if (!known.insert(parameter.tensor.unsafeGetTensorImpl()).second) {
            fail(ErrorKind::Value, "a parameter appears more than once");
          }
        }
      },
      "{}: params of group {}", name(), groups_.size());
  for (const auto& [key, value] : description.entries()) {
    const std::string& option = key.to_string();
    if (option == "params") continue;
    group.options.set(option, has_option(option) ? checked_option(name(), option, value) : value);
  }
  check_combination(group.options);
  if (traits_.eager_state) {
    const ModesGuard modes(own_modes(false));
    for (Parameter& parameter : group.parameters) prepare_state(traits_, group.options, parameter);
  }
  groups_.push_back(std::move(group));
}

void Optimizer::check_gradient(const Arguments& options, const Parameter& parameter) const {
  const at::Tensor& tensor = parameter.tensor;
  const at::Tensor& grad = tensor.grad();
  check_parameter(tensor);
  check_state(traits_, parameter);
  if (grad.sizes() != tensor.sizes() || grad.device() != tensor.device() ||
      grad.dtype() != tensor.dtype()) {
    const auto describe = [](const at::Tensor& which) {
      return fmt::format("{} [{}] on {}", name_of(which.scalar_type()),
                         fmt::join(which.sizes(), ", "), which.device().str());
    };
    fail(ErrorKind::Value, "it is {}, but its gradient is {}", describe(tensor), describe(grad));
  }
  if (!tensor.is_floating_point() && !tensor.is_complex()) {
    fail(ErrorKind::Type, "{} cannot be optimized", name_of(tensor.scalar_type()));
  }
  if (tensor.is_inference()) fail(ErrorKind::Runtime, "it was made in inference mode");
  if (grad.layout() == at::kStrided) {
    if (traits_.sparse != SparseGradients::Required) return;
    fail(ErrorKind::Runtime, "dense gradients are not supported; use Adam");
  }
  if (traits_.sparse == SparseGradients::Refused || !grad.is_sparse()) {
    fail(ErrorKind::Runtime,
         "{} gradients are not supported; SparseAdam, Adagrad and SGD take sparse_coo",
         name_of(grad.layout()));
  }
  if (traits_.sparse == SparseGradients::ByRow && is_on(options, "weight_decay")) {
    fail(ErrorKind::Runtime, "weight_decay cannot be used with sparse gradients");
  }
}

Value Optimizer::step(const std::shared_ptr<Callback>& closure) {
  if (recording::is_active()) {
    if (closure) recording::forbid("a step with a closure");
    recording::Listener::current().update_parameters(parameters(),
                                                     [self = shared_from_this()] { self->step(); });
    return {};
  }
  const profiler::Span span("optimizer", name());
  Modes callers = Modes::of_this_thread();
  callers.grad = true;
  const auto evaluate = [&] {
    const ModesGuard modes(callers);
    return closure->call({});
  };
  const ModesGuard modes(own_modes(is_on(defaults_, "differentiable")));
  Value loss = take_step(closure ? Closure(evaluate) : Closure());
  has_stepped_ = true;
  return loss;
}

Value Optimizer::take_step(Closure closure) {
  Value loss = closure ? closure() : Value();
  std::vector<std::vector<Parameter*>> stepping(groups_.size());
  for (size_t group = 0; group < groups_.size(); ++group) {
    for (size_t index = 0; index < groups_[group].parameters.size(); ++index) {
      Parameter& parameter = groups_[group].parameters[index];
      if (!parameter.tensor.grad().defined()) continue;
      located([&] { check_gradient(groups_[group].options, parameter); },
              "{}: parameter {} of group {}", name(), index, group);
      stepping[group].push_back(&parameter);
    }
  }
  for (size_t group = 0; group < groups_.size(); ++group) {
    update(groups_[group].options, stepping[group]);
  }
  return loss;
}

void Optimizer::zero_grad(bool set_to_none) {
  for (const Group& group : groups_) {
    for (const Parameter& parameter : group.parameters) {
      at::Tensor& grad = recording::gradient_of(parameter.tensor);
      if (set_to_none) {
        grad.reset();
      } else if (grad.defined()) {
        if (grad.requires_grad()) grad = grad.detach();
        grad.zero_();
      }
    }
  }
}

std::vector<at::Tensor> Optimizer::parameters() const {
  std::vector<at::Tensor> tensors;
  for (const Group& group : groups_) {
    for (const Parameter& parameter : group.parameters) tensors.push_back(parameter.tensor);
  }
  return tensors;
}

Value Optimizer::defaults() const { return Value::dict(entries_of(defaults_)); }

// A replay steps with the options of the moment, but not if the step's own code has read them.
template <class Read>
Value Optimizer::depended_on(std::string_view subject, const Read& read) const {
  Value value = read(*this);
  if (recording::is_active()) {
    recording::Listener::current().depend_on(fmt::format("{} of {}", subject, name()),
                                             [self = weak_from_this(), read, value] {
                                               const auto optimizer = self.lock();
                                               return optimizer && read(*optimizer) == value;
                                             });
  }
  return value;
}

void Optimizer::note_use() const {
  depended_on("the groups", [](const Optimizer& self) { return Value(self.groups_.size()); });
}

Value Optimizer::param_groups() const {
  return depended_on("the groups", [](const Optimizer& self) { return self.described_groups(); });
}

Value Optimizer::described_groups() const {
  Value::Items groups;
  for (const Group& group : groups_) {
    Value::Items tensors;
    for (const Parameter& parameter : group.parameters) tensors.emplace_back(parameter.tensor);
    groups.push_back(described(group, std::move(tensors)));
  }
  return Value::list(std::move(groups));
}

size_t Optimizer::group_index(int64_t group) const {
  const auto count = static_cast<int64_t>(groups_.size());
  if (group < -count || group >= count) {
    fail(ErrorKind::Index, "{} has {} parameter groups, so no group {}", name(), count, group);
  }
  return group < 0 ? group + count : group;
}

Value Optimizer::option(std::string_view name, int64_t group) const {
  const size_t index = group_index(group);
  std::ignore = groups_[index].options[name];
  return depended_on("an option", [option = std::string(name), index](const Optimizer& self) {
    const Value* value = self.groups_[index].options.find(option);
    return value != nullptr ? *value : Value();
  });
}

void Optimizer::set_option(std::string_view name, const Value& value,
                           std::optional<int64_t> group) {
  recording::forbid("changing an optimizer's option");
  const std::span<Group> chosen =
      group ? std::span(groups_).subspan(group_index(*group), 1) : std::span(groups_);
  const Value checked = has_option(name) ? checked_option(this->name(), name, value) : value;
  for (const Group& each : chosen) {
    // A scheduler that starts in mid-run needs initial_lr; any other new name is a misspelling.
    if (name != "initial_lr") std::ignore = each.options[name];
    Arguments changed = each.options;
    changed.set(name, checked);
    check_combination(changed);
  }
  for (Group& each : chosen) {
    if (name == "lr" && !checked.is_tensor()) {
      each.set_lr(checked.to_float());
    } else {
      each.options.set(name, checked);
    }
  }
}

Value Optimizer::state_dict() const {
  recording::decline("it reads an optimizer's state");
  Value::Entries states;
  Value::Items groups;
  int64_t number = 0;
  for (const Group& group : groups_) {
    Value::Items numbers;
    for (const Parameter& parameter : group.parameters) {
      if (!parameter.state.named().empty()) {
        states.emplace_back(number, saved_state(traits_, group, parameter.state));
      }
      numbers.emplace_back(number++);
    }
    groups.push_back(described(group, std::move(numbers)));
  }
  return Value::dict({{"state", Value::dict(std::move(states))},
                      {"param_groups", Value::list(std::move(groups))}});
}

Arguments Optimizer::loaded_options(const Group& group, const Value& saved) const {
  Arguments options(name(), {});
  for (const auto& [option, fallback] : defaults_.named()) {
    const Value* value = saved.find(option);
    // Each release of PyTorch has added switches, which older checkpoints leave off.
    const bool is_switch = fallback.is_none() || fallback.kind() == Value::Kind::Bool;
    if (value == nullptr && !is_switch) {
      fail(ErrorKind::Key, "it lacks '{}'; is it from another kind of optimizer?", option);
    }
    if (value == nullptr) {
      options.set(option, fallback.is_none() ? fallback : Value(false));
    } else if (option == "lr") {
      // A schedule can end at or below zero, so the range is not checked.
      const double lr = number_of(*value);
      options.set(option, value->is_tensor() ? Value(value->to_tensor().detach().clone()) : lr);
    } else {
      options.set(option, checked_option(name(), option, *value));
    }
  }
  if (name() == "AdamW") options.set("decoupled_weight_decay", true);
  if (const Value* names = group.options.find("param_names")) options.set("param_names", *names);
  for (const auto& [key, value] : saved.entries()) {
    const std::string& option = key.to_string();
    if (option != "params" && !has_option(option)) options.set(option, value);
  }
  check_combination(options);
  return options;
}

void Optimizer::load_state_dict(const Value& saved) {
  recording::forbid("loading an optimizer's state");
  const ModesGuard modes(own_modes(false));
  const Value& states = saved.at("state");
  const Value::Items& saved_groups = saved.at("param_groups").items();
  if (saved_groups.size() != groups_.size()) {
    fail(ErrorKind::Value, "{} has {} parameter groups, but the state has {}", name(),
         groups_.size(), saved_groups.size());
  }
  std::vector<Group> loaded = groups_;
  size_t states_used = 0;
  for (size_t index = 0; index < loaded.size(); ++index) {
    Group& group = loaded[index];
    const Value::Items& numbers = saved_groups[index].at("params").items();
    if (numbers.size() != group.parameters.size()) {
      fail(ErrorKind::Value, "{}: group {} has {} parameters, but {} in the state", name(), index,
           group.parameters.size(), numbers.size());
    }
    located([&] { group.options = loaded_options(group, saved_groups[index]); },
            "{}: saved group {}", name(), index);
    for (size_t place = 0; place < numbers.size(); ++place) {
      Parameter& parameter = group.parameters[place];
      parameter.state = {};
      const Value* state = states.find(numbers[place]);
      states_used += state != nullptr ? 1 : 0;
      if (state == nullptr || state->entries().empty()) continue;
      located([&] { parameter.state = loaded_state(parameter.tensor, *state); },
              "{}: saved state of parameter {} of group {}", name(), place, index);
    }
  }
  if (states_used < states.entries().size()) {
    fail(ErrorKind::Key, "{}: 'state' has keys that no saved group lists under 'params'", name());
  }
  groups_ = std::move(loaded);
}

}  // namespace torchc::optim
