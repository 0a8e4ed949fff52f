#include "nn/module.h"

#include "runtime/recording.h"

namespace torchc::nn {
namespace {

template <class Item>
const Item& required(const Named<Item>& items, std::string_view name, const Module& owner,
                     std::string_view what) {
  if (const Item* item = items.find(name)) return *item;
  fail(ErrorKind::Key, "{} has no {} '{}'", owner.class_name(), what, name);
}

void check_path(std::string_view path) {
  if (path.empty() || path.starts_with('.') || path.ends_with('.') ||
      path.find("..") != std::string_view::npos) {
    fail(ErrorKind::Key, "'{}' is not a name: no part of one can be empty", path);
  }
  if (std::ranges::count(path, '.') >= Module::kMaxDepth) {
    fail(ErrorKind::Value, "modules nest at most {} deep", Module::kMaxDepth);
  }
}

// Removes and returns the part before the first dot; empty if there is no dot.
std::string_view take_step(std::string_view& path) {
  const size_t dot = path.find('.');
  if (dot == std::string_view::npos || dot == 0) return {};
  const std::string_view step = path.substr(0, dot);
  path.remove_prefix(dot + 1);
  return step;
}

}  // namespace

Module::Id::Id() : number(recording::next_serial()) {}

Module::Module(Arguments options)
    : Object(kTypeName), class_name_(options.constructor()), options_(std::move(options)) {}

ModulePtr Module::clone() const {
  if (typeid(*this) != typeid(Module)) {
    fail(ErrorKind::NotImplemented, "{} cannot be copied", class_name_);
  }
  return std::make_shared<Module>(*this);
}

std::string Module::extra_repr(const print::Spelling& /*spelling*/) const { return {}; }

void Module::train(bool mode) {
  training_ = mode;
  for (const auto& [name, module] : children_) module->train(mode);
}

// A forward may read anything below it without calling it, so the whole tree counts as used.
void Module::note_use() const {
  recording::Listener& listener = recording::Listener::current();
  if (!listener.is_first_use(id())) return;
  if (!listener.was_made_by_step(id())) {
    listener.depend_on(
        fmt::format("the mode, options, tensors, children or hooks of a {}", class_name_),
        [self = weak_from_this(), revision = revision_, training = training_] {
          const auto module = self.lock();
          return module && module->revision_ == revision && module->training_ == training;
        });
  }
  for (const Named<Held>* group : {&parameters_, &buffers_}) {
    for (const auto& [name, held] : *group) listener.note_use(held.tensor);
  }
  for (const auto& [name, module] : children_) module->note_use();
}

void Module::set_option(std::string_view name, const Value& value) {
  Arguments changed = options_;
  changed.set(name, value.is_sequence() ? Value::tuple(value.items()) : value);
  check_options(changed);
  options_ = std::move(changed);
  note_change();
}

std::optional<Value> Module::find_attribute(std::string_view name) const {
  if (const Held* held = parameters_.find(name)) return Value(held->tensor);
  if (const Held* held = buffers_.find(name)) return Value(held->tensor);
  if (const auto* how = computed_.find(name)) return Value((*how)->compute(*this));
  if (const ModulePtr* module = children_.find(name)) return Value(*module);
  if (const Value* option = options_.find(name)) return *option;
  if (name == "training") return Value(training_);
  return std::nullopt;
}

const Module& Module::owner_of(std::string_view& path) const {
  const std::string_view step = take_step(path);
  return step.empty() ? *this : required(children_, step, *this, "child")->owner_of(path);
}

Module& Module::make_owner_of(std::string_view& path) {
  check_path(path);
  const std::string_view step = take_step(path);
  if (step.empty()) return *this;
  if (children_.find(step) == nullptr) add_module(step, std::make_shared<Module>("Module"));
  return child(step)->make_owner_of(path);
}

const at::Tensor& Module::parameter(std::string_view path) const {
  const Module& owner = owner_of(path);
  return required(owner.parameters_, path, owner, "parameter").tensor;
}

at::Tensor Module::weight(std::string_view path) const {
  const Module& owner = owner_of(path);
  const auto* how = owner.computed_.find(path);
  return how != nullptr ? (*how)->compute(owner) : owner.parameter(path);
}

const at::Tensor& Module::buffer(std::string_view path) const {
  const Module& owner = owner_of(path);
  return required(owner.buffers_, path, owner, "buffer").tensor;
}

const ModulePtr& Module::child(std::string_view path) const {
  const Module& owner = owner_of(path);
  return required(owner.children_, path, owner, "child");
}

void Module::require_free(std::string_view name, const void* except) const {
  const auto check = [&](const auto& items, std::string_view what) {
    if (&items != except && items.find(name) != nullptr) {
      fail(ErrorKind::Key, "{} already has a {} '{}'", class_name_, what, name);
    }
  };
  check(parameters_, "parameter");
  check(buffers_, "buffer");
  check(children_, "child");
  check(computed_, "computed weight");
}

void Module::hold(Named<Held>& group, std::string_view name, Held held) {
  const Held* before = group.find(name);
  if (before == nullptr || !before->tensor.is_same(held.tensor) ||
      before->persistent != held.persistent) {
    note_change();
  }
  group.set(name, std::move(held));
}

void Module::register_parameter(std::string_view path, const std::optional<at::Tensor>& tensor) {
  if (tensor && tensor->defined() && !tensor->is_leaf()) {
    fail(ErrorKind::Value, "the parameter '{}' must be a leaf tensor; detach it first", path);
  }
  Module& owner = make_owner_of(path);
  owner.require_free(path, &owner.parameters_);
  owner.hold(owner.parameters_, path, {tensor.value_or(at::Tensor())});
}

void Module::register_buffer(std::string_view path, const std::optional<at::Tensor>& tensor,
                             bool persistent) {
  Module& owner = make_owner_of(path);
  owner.require_free(path, &owner.buffers_);
  owner.hold(owner.buffers_, path, {tensor.value_or(at::Tensor()), persistent});
}

// Only what would lie deeper than before is visited, and a cycle leads back to the parent.
void Module::find_depths(int depth, const Module& parent, Depths& deeper) {
  if (depth <= depth_ || depth <= deeper[this]) return;
  if (this == &parent) fail(ErrorKind::Value, "{} cannot contain itself", class_name_);
  if (depth >= kMaxDepth) fail(ErrorKind::Value, "modules nest at most {} deep", kMaxDepth);
  deeper[this] = depth;
  for (const auto& [name, module] : children_) module->find_depths(depth + 1, parent, deeper);
}

void Module::adopt(Module& module) {
  Depths deeper;
  module.find_depths(depth_ + 1, *this, deeper);
  for (const auto& [moved, depth] : deeper) moved->depth_ = depth;
}

void Module::add_module(std::string_view path, const ModulePtr& module) {
  Module& owner = make_owner_of(path);
  owner.require_free(path, &owner.children_);
  owner.adopt(*module);
  const ModulePtr* before = owner.children_.find(path);
  if (before == nullptr || *before != module) owner.note_change();
  owner.children_.set(path, module);
}

void Module::set_children(Named<ModulePtr> children) {
  for (const auto& [name, module] : children) {
    require_free(name, &children_);
    adopt(*module);
  }
  children_ = std::move(children);
  note_change();
}

void Module::reparametrize(std::string_view name, std::shared_ptr<const Reparametrization> how) {
  require_free(name, &parameters_);
  parameters_.erase(name);
  computed_.set(name, std::move(how));
  note_change();
}

void Module::remove(std::string_view name) {
  if (!parameters_.erase(name) && !buffers_.erase(name) && !children_.erase(name) &&
      !computed_.erase(name)) {
    fail(ErrorKind::Key, "{} has no parameter, buffer or child '{}'", class_name_, name);
  }
  note_change();
}

void Module::replace_tensors(c10::function_ref<at::Tensor(const at::Tensor&, bool)> replace) {
  for (Named<Held>* group : {&parameters_, &buffers_}) {
    for (size_t place = 0; place < group->size(); ++place) {
      at::Tensor& tensor = group->item(place).tensor;
      if (!tensor.defined()) continue;
      at::Tensor replacement = replace(tensor, group == &parameters_);
      if (!replacement.is_same(tensor)) note_change();
      tensor = std::move(replacement);
    }
  }
  tensors_replaced();
}

}  // namespace torchc::nn
