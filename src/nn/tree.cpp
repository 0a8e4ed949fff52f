#include "nn/tree.h"

#include <ATen/ATen.h>

#include <unordered_set>

#include "runtime/names.h"
#include "runtime/recording.h"
#include "runtime/value_tree.h"

namespace torchc::nn {
namespace {

using Seen = std::unordered_set<const void*>;
using Visit = c10::function_ref<void(const std::string&, const ModulePtr&)>;
using Group = const Named<Held>& (Module::*)() const;
using Convert = c10::function_ref<at::Tensor(const at::Tensor&)>;

void walk_from(const std::string& prefix, const ModulePtr& module, Seen* seen, Visit visit) {
  if (seen != nullptr && !seen->insert(module.get()).second) return;
  visit(prefix, module);
  for (const auto& [name, child] : module->own_children()) {
    walk_from(prefix + name + ".", child, seen, visit);
  }
}

Value::Entries named_tensors(const ModulePtr& root, Group group, bool recurse,
                             bool remove_duplicate) {
  Value::Entries found;
  Seen seen;
  const auto collect = [&](const std::string& prefix, const ModulePtr& module) {
    for (const auto& [name, held] : (*module.*group)()) {
      if (!held.tensor.defined()) continue;
      if (remove_duplicate && !seen.insert(held.tensor.unsafeGetTensorImpl()).second) continue;
      found.emplace_back(prefix + name, held.tensor);
    }
  };
  if (recurse) {
    walk(root, remove_duplicate, collect);
  } else {
    collect("", root);
  }
  return found;
}

std::vector<at::Tensor> tensors_of(const Value::Entries& entries) {
  std::vector<at::Tensor> tensors;
  tensors.reserve(entries.size());
  for (const auto& [name, tensor] : entries) tensors.push_back(tensor.to_tensor());
  return tensors;
}

// Keeps the parameter itself where LibTorch can, so that handles and optimizers follow it.
at::Tensor convert_parameter(const at::Tensor& parameter, Convert convert) {
  at::Tensor data = convert(parameter);
  if (data.is_same(parameter)) return parameter;
  const at::Tensor grad = parameter.grad().defined() ? convert(parameter.grad()) : at::Tensor();
  if (at::_has_compatible_shallow_copy_type(parameter, data)) {
    parameter.set_data(data);
    data = parameter;
  } else {
    data = Parameter(data, parameter.requires_grad());
  }
  data.mutable_grad() = grad;
  return data;
}

// What was tied stays tied.
void replace_all(const ModulePtr& root,
                 c10::function_ref<at::Tensor(const at::Tensor&, bool)> replace) {
  const at::NoGradGuard no_grad;
  // The weak reference keeps the address from being used again, but not the memory.
  using Weak = c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
  std::unordered_map<const void*, std::pair<Weak, at::Tensor>> done;
  for (const ModulePtr& module : modules(root)) {
    module->replace_tensors([&](const at::Tensor& tensor, bool is_parameter) {
      const void* key = tensor.unsafeGetTensorImpl();
      if (!done.contains(key)) {
        done.try_emplace(key, Weak(tensor.getIntrusivePtr()), replace(tensor, is_parameter));
      }
      return done.at(key).second;
    });
  }
}

void convert_all(const ModulePtr& root, Convert convert) {
  const c10::InferenceMode ordinary_tensors(false);
  replace_all(root, [&](const at::Tensor& tensor, bool is_parameter) {
    return is_parameter ? convert_parameter(tensor, convert) : convert(tensor);
  });
}

at::Tensor copy_of(const at::Tensor& tensor) {
  return Parameter(tensor.detach().clone(), tensor.requires_grad());
}

ModulePtr copy_modules(const ModulePtr& module, std::unordered_map<Module*, ModulePtr>& copies) {
  if (const auto found = copies.find(module.get()); found != copies.end()) return found->second;
  ModulePtr copy = module->clone();
  Named<ModulePtr> copied;
  for (const auto& [name, child] : module->own_children()) {
    copied.set(name, copy_modules(child, copies));
  }
  copy->set_children(std::move(copied));
  for (const auto& [name, value] : module->options().named()) {
    std::vector<at::Tensor> held = tensors_in(value);
    for (at::Tensor& tensor : held) tensor = copy_of(tensor);
    if (!held.empty()) copy->set_option(name, with_tensors(value, held));
  }
  return copies[module.get()] = copy;
}

}  // namespace

void walk(const ModulePtr& root, bool remove_duplicate, Visit visit) {
  Seen seen;
  walk_from("", root, remove_duplicate ? &seen : nullptr, visit);
}

std::vector<at::Tensor> parameters(const ModulePtr& self, bool recurse) {
  return tensors_of(named_tensors(self, &Module::own_parameters, recurse, true));
}

std::vector<at::Tensor> buffers(const ModulePtr& self, bool recurse) {
  return tensors_of(named_tensors(self, &Module::own_buffers, recurse, true));
}

Value named_parameters(const ModulePtr& self, bool recurse, bool remove_duplicate) {
  return Value::dict(named_tensors(self, &Module::own_parameters, recurse, remove_duplicate));
}

Value named_buffers(const ModulePtr& self, bool recurse, bool remove_duplicate) {
  return Value::dict(named_tensors(self, &Module::own_buffers, recurse, remove_duplicate));
}

Value named_children(const ModulePtr& self, bool remove_duplicate) {
  Value::Entries found;
  Seen seen;
  for (const auto& [name, child] : self->own_children()) {
    if (!remove_duplicate || seen.insert(child.get()).second) found.emplace_back(name, child);
  }
  return Value::dict(std::move(found));
}

std::vector<ModulePtr> children(const ModulePtr& self) {
  std::vector<ModulePtr> found;
  const Value named = named_children(self);
  for (const auto& [name, child] : named.entries()) found.push_back(child.to_object<Module>());
  return found;
}

std::vector<ModulePtr> modules(const ModulePtr& self) {
  std::vector<ModulePtr> found;
  walk(self, true, [&](const std::string&, const ModulePtr& module) { found.push_back(module); });
  return found;
}

Value named_modules(const ModulePtr& self, bool remove_duplicate) {
  Value::Entries found;
  walk(self, remove_duplicate, [&](const std::string& prefix, const ModulePtr& module) {
    found.emplace_back(prefix.substr(0, prefix.empty() ? 0 : prefix.size() - 1), module);
  });
  return Value::dict(std::move(found));
}

Value options(const ModulePtr& self) {
  const Arguments::Named& named = self->options().named();
  return Value::dict({named.begin(), named.end()});
}

void zero_grad(const ModulePtr& self, bool set_to_none) {
  for (const at::Tensor& parameter : parameters(self)) {
    at::Tensor& grad = recording::gradient_of(parameter);
    if (!grad.defined()) continue;
    if (set_to_none) {
      grad.reset();
    } else {
      if (grad.requires_grad()) grad = grad.detach();
      grad.zero_();
    }
  }
}

void requires_grad_(const ModulePtr& self, bool requires_grad) {
  for (const at::Tensor& parameter : parameters(self)) parameter.requires_grad_(requires_grad);
}

void to(const ModulePtr& self, std::optional<at::Device> device,
        std::optional<at::ScalarType> dtype, bool non_blocking,
        std::optional<at::MemoryFormat> memory_format) {
  if (dtype && !at::isFloatingType(*dtype) && !at::isComplexType(*dtype)) {
    fail(ErrorKind::Type, "a module's dtype must be floating point or complex, not {}",
         name_of(*dtype));
  }
  convert_all(self, [&](const at::Tensor& tensor) {
    const bool cast = tensor.is_floating_point() || tensor.is_complex();
    const int64_t rank = memory_format == at::MemoryFormat::ChannelsLast     ? 4
                         : memory_format == at::MemoryFormat::ChannelsLast3d ? 5
                                                                             : tensor.dim();
    return tensor.to(cast ? dtype : std::nullopt, std::nullopt, device, std::nullopt, non_blocking,
                     false, tensor.dim() == rank ? memory_format : std::nullopt);
  });
}

void to_empty(const ModulePtr& self, at::Device device) {
  convert_all(self, [&](const at::Tensor& tensor) {
    return at::empty_like(tensor, tensor.options().device(device));
  });
}

ModulePtr deep_copy(const ModulePtr& self) {
  std::unordered_map<Module*, ModulePtr> copies;
  ModulePtr copy = copy_modules(self, copies);
  replace_all(copy,
              [](const at::Tensor& tensor, bool /*is_parameter*/) { return copy_of(tensor); });
  return copy;
}

at::Tensor Parameter(const at::Tensor& data, bool requires_grad) {
  return data.detach().requires_grad_(requires_grad);
}

}  // namespace torchc::nn
