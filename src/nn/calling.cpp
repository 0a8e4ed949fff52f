#include "nn/calling.h"

#include "profiler/span.h"
#include "runtime/recording.h"

namespace torchc::nn {
namespace {

std::shared_ptr<Hook> removable(const std::weak_ptr<Module>& owner, int64_t id) {
  return std::make_shared<Hook>([owner, id] {
    if (const ModulePtr module = owner.lock()) module->remove_hook(id);
  });
}

}  // namespace

Inputs Inputs::of(const std::optional<Value>& arguments, const std::optional<Value>& keywords) {
  Inputs inputs;
  if (arguments && !arguments->is_none()) inputs.arguments = arguments->items();
  if (keywords && !keywords->is_none()) inputs.keywords = keywords->entries();
  return inputs;
}

Value Module::run(Inputs /*inputs*/) {
  fail(ErrorKind::NotImplemented, "{} has no forward", class_name_);
}

Value Module::call_method(std::string_view name, Inputs /*inputs*/) {
  fail(ErrorKind::Key, "{} has no method '{}'", class_name_, name);
}

Value Module::call(Inputs inputs) {
  const profiler::Span span("module", class_name_);
  if (recording::is_active()) note_use();
  return is_plain() ? run(inputs) : call_with_host(inputs);
}

at::Tensor Module::forward(const at::Tensor& input) {
  const Value argument(input);
  const Value output = call({.arguments = argument});
  if (!output.is_tensor()) {
    fail(ErrorKind::Type, "{} returned a {}, not a tensor; use call", class_name_,
         output.type_name());
  }
  return output.to_tensor();
}

Value Module::call_with_host(Inputs inputs) {
  for (const auto& [name, how] : computed_) how->before_call(*this);
  // Copies, since a callback may change the module.
  const std::vector<Hook> hooks = hooks_;
  const std::shared_ptr<Callback> forward = forward_;
  const Value self(shared_from_this());
  Value arguments = Value::tuple_of(inputs.arguments);
  Value keywords = Value::dict(inputs.keywords.vec());
  for (const Hook& hook : hooks) {
    if (!hook.before) continue;
    const Value changed = hook.callback->call({self, arguments, keywords});
    if (changed.is_none()) continue;
    if (changed.kind() != Value::Kind::Tuple) {
      arguments = Value::tuple({changed});
    } else if (const auto& pair = changed.items();
               pair.size() == 2 && pair[0].kind() == Value::Kind::Tuple && pair[1].is_dict()) {
      arguments = pair[0];
      keywords = pair[1];
    } else {
      arguments = changed;
    }
  }
  Value output = forward ? forward->call({self, arguments, keywords})
                         : run({arguments.items(), keywords.entries()});
  for (const Hook& hook : hooks) {
    if (hook.before) continue;
    Value changed = hook.callback->call({self, arguments, keywords, output});
    if (!changed.is_none()) output = std::move(changed);
  }
  return output;
}

void Module::set_forward(std::shared_ptr<Callback> forward) {
  if (forward != forward_) note_change();
  forward_ = std::move(forward);
}

int64_t Module::add_hook(std::shared_ptr<Callback> callback, bool before, bool prepend) {
  note_change();
  const int64_t id = Id().number;
  hooks_.insert(prepend ? hooks_.begin() : hooks_.end(), {id, before, std::move(callback)});
  return id;
}

int64_t Module::register_forward_pre_hook(std::shared_ptr<Callback> hook, bool prepend) {
  return add_hook(std::move(hook), true, prepend);
}

int64_t Module::register_forward_hook(std::shared_ptr<Callback> hook, bool prepend) {
  return add_hook(std::move(hook), false, prepend);
}

void Module::remove_hook(int64_t id) {
  note_change();
  std::erase_if(hooks_, [id](const Hook& hook) { return hook.id == id; });
}

std::shared_ptr<Hook> register_forward_pre_hook(const ModulePtr& self,
                                                std::shared_ptr<Callback> hook, bool prepend) {
  return removable(self, self->register_forward_pre_hook(std::move(hook), prepend));
}

std::shared_ptr<Hook> register_forward_hook(const ModulePtr& self, std::shared_ptr<Callback> hook,
                                            bool prepend) {
  return removable(self, self->register_forward_hook(std::move(hook), prepend));
}

Value call(const ModulePtr& self, const std::optional<Value>& arguments,
           const std::optional<Value>& keywords) {
  return self->call(Inputs::of(arguments, keywords));
}

Value call_builtin(const ModulePtr& self, const std::optional<Value>& arguments,
                   const std::optional<Value>& keywords) {
  return self->run(Inputs::of(arguments, keywords));
}

Value call_method(const ModulePtr& self, std::string_view name,
                  const std::optional<Value>& arguments, const std::optional<Value>& keywords) {
  const Inputs inputs = Inputs::of(arguments, keywords);
  return name == "forward" ? self->call(inputs) : self->call_method(name, inputs);
}

std::vector<std::string> method_names(const ModulePtr& self) {
  std::vector<std::string> names = self->method_names();
  if (std::ranges::count(names, "forward") == 0) names.insert(names.begin(), "forward");
  return names;
}

ModulePtr host_module(std::string_view class_name, std::shared_ptr<Callback> forward) {
  auto module = std::make_shared<Module>(std::string(class_name));
  module->set_forward(std::move(forward));
  return module;
}

}  // namespace torchc::nn
