#include "nn/containers.h"

#include <fmt/ranges.h>

#include "constructors/nn_containers.h"
#include "nn/channels_last.h"
#include "print/repr.h"

namespace torchc::nn {
namespace {

class Chain final : public Module {
 public:
  Chain() : Module("Sequential") {}

  [[nodiscard]] ModulePtr clone() const override { return std::make_shared<Chain>(*this); }

  Value run(Inputs inputs) override {
    const bool by_name = inputs.keywords.size() == 1 && inputs.keywords[0].first == Value("input");
    if (inputs.arguments.size() + inputs.keywords.size() != 1 ||
        (inputs.arguments.empty() && !by_name)) {
      fail(ErrorKind::Type, "{} takes one argument, 'input'", class_name());
    }
    Value flowing = by_name ? inputs.keywords[0].second : inputs.arguments[0];
    // By place and by copy, since a callback may change the children.
    for (size_t place = 0; place < own_children().size();) {
      if (const size_t end = end_of_channels_last(own_children(), place, flowing); end > place) {
        flowing = run_channels_last(own_children(), place, end, flowing.to_tensor());
        place = end;
      } else {
        flowing = ModulePtr(own_children()[place++].second)->call({.arguments = flowing});
      }
    }
    return flowing;
  }
};

class ParameterContainer final : public Module {
 public:
  using Module::Module;

  [[nodiscard]] ModulePtr clone() const override {
    return std::make_shared<ParameterContainer>(*this);
  }

  [[nodiscard]] std::string extra_repr(const print::Spelling& spelling) const override {
    std::vector<std::string> lines;
    for (const auto& [name, held] : own_parameters()) {
      const at::Tensor& tensor = held.tensor;
      if (!tensor.defined()) continue;
      const std::string type =
          options().constructor() == "ParameterList"
              ? print::repr(tensor.scalar_type(), spelling)
              : fmt::format("{}{}{}Tensor", spelling.enum_prefix, tensor.is_cuda() ? "cuda." : "",
                            c10::toString(tensor.scalar_type()));
      lines.push_back(fmt::format("  ({}): Parameter containing: [{} of size {}{}]", name, type,
                                  fmt::join(tensor.sizes(), "x"),
                                  tensor.is_cuda() ? " (" + tensor.device().str() + ")" : ""));
    }
    return fmt::to_string(fmt::join(lines, "\n"));
  }
};

size_t place_of(const ModulePtr& self, int64_t index, int64_t beyond = 0) {
  const int64_t count = length(self);
  if (index < -count || index >= count + beyond) {
    fail(ErrorKind::Index, "index {} is out of range for {} children", index, count);
  }
  return index < 0 ? index + count : index;
}

std::vector<ModulePtr> listed(const ModulePtr& self) {
  std::vector<ModulePtr> all;
  for (const auto& [name, module] : self->own_children()) all.push_back(module);
  return all;
}

void renumber(const ModulePtr& self, const std::vector<ModulePtr>& all) {
  Named<ModulePtr> numbered;
  for (const ModulePtr& module : all) numbered.set(std::to_string(numbered.size()), module);
  self->set_children(std::move(numbered));
}

template <class Item>
std::string next_number(const Named<Item>& items) {
  size_t number = items.size();
  while (items.find(std::to_string(number)) != nullptr) ++number;
  return std::to_string(number);
}

// Calls `add(name, item)` for each item of a dict, or of a list under its number.
void for_each_item(const Value& items, c10::function_ref<void(std::string, const Value&)> add) {
  if (items.is_none()) return;
  if (items.is_dict()) {
    for (const auto& [key, item] : items.entries()) {
      if (key.to_string().find('.') != std::string::npos) {
        fail(ErrorKind::Key, "the name '{}' cannot contain a dot", key.to_string());
      }
      add(key.to_string(), item);
    }
    return;
  }
  size_t number = 0;
  for (const Value& item : items.items()) add(std::to_string(number++), item);
}

ModulePtr filled(ModulePtr container, const Value& modules) {
  for_each_item(modules, [&](const std::string& name, const Value& item) {
    container->add_module(name, item.to_object<Module>());
  });
  return container;
}

}  // namespace

ModulePtr Sequential(const Arguments& arguments) {
  return filled(std::make_shared<Chain>(), arguments["modules"]);
}

ModulePtr module_container(const Arguments& arguments) {
  return filled(std::make_shared<Module>(arguments.constructor()), arguments["modules"]);
}

ModulePtr parameter_container(const Arguments& arguments) {
  auto container = std::make_shared<ParameterContainer>(arguments.constructor());
  for_each_item(arguments.named().front().second, [&](const std::string& name, const Value& item) {
    container->register_parameter(name, item.to_tensor());
  });
  return container;
}

int64_t length(const ModulePtr& self) { return static_cast<int64_t>(self->own_children().size()); }

ModulePtr child_at(const ModulePtr& self, int64_t index) {
  return self->own_children()[place_of(self, index)].second;
}

void set_child_at(const ModulePtr& self, int64_t index, const ModulePtr& module) {
  self->add_module(self->own_children()[place_of(self, index)].first, module);
}

void append(const ModulePtr& self, const ModulePtr& module) {
  self->add_module(next_number(self->own_children()), module);
}

void append_parameter(const ModulePtr& self, const at::Tensor& parameter) {
  self->register_parameter(next_number(self->own_parameters()), parameter);
}

void insert(const ModulePtr& self, int64_t index, const ModulePtr& module) {
  if (index == length(self) && self->own_children().is_numbered()) return append(self, module);
  std::vector<ModulePtr> all = listed(self);
  all.insert(all.begin() + static_cast<int64_t>(place_of(self, index, 1)), module);
  renumber(self, all);
}

ModulePtr pop(const ModulePtr& self, int64_t index) {
  ModulePtr removed = child_at(self, index);
  const Named<ModulePtr>& children = self->own_children();
  if (place_of(self, index) + 1 == children.size() && children.is_numbered()) {
    self->remove(std::to_string(children.size() - 1));
    return removed;
  }
  std::vector<ModulePtr> all = listed(self);
  all.erase(all.begin() + static_cast<int64_t>(place_of(self, index)));
  renumber(self, all);
  return removed;
}

ModulePtr slice(const ModulePtr& self, int64_t start, std::optional<int64_t> stop) {
  const int64_t count = length(self);
  const auto clamped = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + count : index, 0, count);
  };
  const bool chain = dynamic_cast<const Chain*>(self.get()) != nullptr;
  ModulePtr part = chain ? std::make_shared<Chain>() : std::make_shared<Module>("ModuleList");
  for (int64_t place = clamped(start); place < clamped(stop.value_or(count)); ++place) {
    const auto& [name, module] = self->own_children()[place];
    part->add_module(chain ? name : next_number(part->own_children()), module);
  }
  return part;
}

}  // namespace torchc::nn
