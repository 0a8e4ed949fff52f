#include "nn/layer.h"

#include <ATen/ATen.h>

#include "constructors/nn.h"
#include "nn/repr.h"
#include "runtime/options.h"

namespace torchc::nn {
namespace {

bool is_named(std::string_view input, std::string_view name) {
  if (input.ends_with('?')) input.remove_suffix(1);
  return input == name;
}

size_t place_in(c10::ArrayRef<std::string_view> signature, std::string_view name) {
  size_t place = 0;
  while (place < signature.size() && !is_named(signature[place], name)) ++place;
  return place;
}

Arguments without_members(const Arguments& options) {
  Arguments kept = options;
  for (const auto& [name, value] : options.named()) {
    const bool is_module =
        value.kind() == Value::Kind::Object && value.type_name() == Module::kTypeName;
    if (is_module || value.is_tensor()) kept.set(name, Value());
  }
  return kept;
}

class Layer final : public Module {
 public:
  Layer(Arguments options, const Recipe& recipe)
      : Module(std::move(options)), recipe_(recipe), signature_(words(recipe_.inputs)) {}

  Value run(Inputs inputs) override { return recipe_.forward(Call(*this, signature_, inputs)); }

  [[nodiscard]] ModulePtr clone() const override { return std::make_shared<Layer>(*this); }

  [[nodiscard]] std::string extra_repr(const print::Spelling& spelling) const override {
    return show_options(*this, recipe_.shown, spelling);
  }

  void set_option(std::string_view name, const Value& value) override {
    if (own_parameters().find(name) || own_buffers().find(name) || own_children().find(name)) {
      fail(ErrorKind::Value, "{}: '{}' is a tensor or a child; change that instead", class_name(),
           name);
    }
    std::ignore = options()[name];
    Module::set_option(name, value);
  }

  void reset_parameters() override {
    const at::NoGradGuard no_grad;
    if (recipe_.reset != nullptr) recipe_.reset(*this);
  }

  void tensors_replaced() override {
    if (recipe_.arrange != nullptr) recipe_.arrange(*this);
  }

  [[nodiscard]] std::vector<std::string> method_names() const override {
    std::vector<std::string> names;
    names.reserve(recipe_.methods.size());
    for (const Recipe::Method& method : recipe_.methods) names.emplace_back(method.name);
    return names;
  }

  Value call_method(std::string_view name, Inputs inputs) override {
    for (const Recipe::Method& method : recipe_.methods) {
      if (method.name == name) return method.run(Call(*this, words(method.inputs), inputs));
    }
    return Module::call_method(name, inputs);
  }

 private:
  void check_options(Arguments& options) const override {
    if (recipe_.check != nullptr) recipe_.check(options);
  }

  const Recipe& recipe_;
  std::vector<std::string_view> signature_;
};

}  // namespace

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> all;
  for (const auto word : std::views::split(text, ' ')) {
    if (!word.empty()) all.emplace_back(word.begin(), word.end());
  }
  return all;
}

Ints ints_of(const Value& value, size_t fill) {
  Ints ints;
  if (value.is_sequence()) {
    for (const Value& item : value.items()) ints.push_back(item.to_int());
  } else {
    ints.assign(fill, value.to_int());
  }
  return ints;
}

Call::Call(Module& module, c10::ArrayRef<std::string_view> signature, Inputs inputs)
    : module_(module), signature_(signature), given_(signature.size(), nullptr) {
  const std::string& layer = module.class_name();
  if (inputs.arguments.size() > signature.size()) {
    fail(ErrorKind::Type, "{} takes at most {} arguments, not {}", layer, signature.size(),
         inputs.arguments.size());
  }
  for (size_t place = 0; place < inputs.arguments.size(); ++place) {
    given_[place] = &inputs.arguments[place];
  }
  for (const auto& [key, value] : inputs.keywords) {
    const size_t place = place_in(signature, key.to_string());
    if (place == signature.size()) {
      fail(ErrorKind::Type, "{} takes no argument '{}'", layer, key.to_string());
    }
    if (given_[place] != nullptr) {
      fail(ErrorKind::Type, "{} got the argument '{}' twice", layer, key.to_string());
    }
    given_[place] = &value;
  }
  for (size_t place = 0; place < signature.size(); ++place) {
    if (given_[place] == nullptr && !signature[place].ends_with('?')) {
      fail(ErrorKind::Type, "{} needs the argument '{}'", layer, signature[place]);
    }
  }
}

Value Call::operator[](std::string_view name) const {
  if (const size_t place = place_in(signature_, name); place < signature_.size()) {
    return given_[place] != nullptr ? *given_[place] : Value();
  }
  std::optional<Value> attribute = module_.find_attribute(name);
  if (!attribute) fail(ErrorKind::Key, "{} has no '{}'", module_.class_name(), name);
  return *std::move(attribute);
}

at::Tensor Call::tensor(std::string_view name) const {
  const Value value = (*this)[name];
  if (!value.is_tensor()) {
    fail(ErrorKind::Type, "{}: '{}' must be a tensor, not {}", module_.class_name(), name,
         value.type_name());
  }
  return value.to_tensor();
}

std::optional<at::Tensor> Call::optional_tensor(std::string_view name) const {
  const Value value = (*this)[name];
  if (value.is_none()) return std::nullopt;
  return value.is_tensor() ? value.to_tensor() : tensor(name);
}

bool Call::flag(std::string_view name) const {
  const Value value = (*this)[name];
  return !value.is_none() && value.to_bool();
}

Tensor Call::through(std::string_view child, const Tensor& input) const {
  return ModulePtr(module_.child(child))->forward(input);
}

void Builder::parameter(std::string_view name, at::IntArrayRef shape, bool present) const {
  layer.register_parameter(name, present ? at::empty(shape, factory).requires_grad_() : Tensor());
}

void Builder::buffer_from_option(std::string_view name) const {
  if (const Value* given = options.find(name)) {
    layer.register_buffer(name, given->to_optional_tensor());
  }
}

bool Builder::child_from_option(std::string_view name) const {
  const bool is_module = options[name].kind() == Value::Kind::Object;
  if (is_module) layer.add_module(name, options[name].to_object<Module>());
  return is_module;
}

ModulePtr Builder::make(std::string constructor, Arguments::Named named) const {
  named.emplace_back("options",
                     box(Options{.dtype = c10::optTypeMetaToScalarType(factory.dtype_opt()),
                                 .device = factory.device_opt()}));
  return nn::layer({std::move(constructor), std::move(named)});
}

ModulePtr Builder::linear(int64_t inputs, int64_t outputs, bool bias) const {
  return make("Linear", {{"in_features", inputs}, {"out_features", outputs}, {"bias", bias}});
}

ModulePtr make_layer(const Arguments& arguments, const Recipe& recipe) {
  Arguments::Named named;
  Options factory;
  for (const auto& [name, value] : arguments.named()) {
    if (name != "options") {
      named.emplace_back(name, value);
    } else if (!value.is_none()) {
      factory = value.to_object<Boxed<Options>>()->held;
    }
  }
  Arguments options(arguments.constructor(), std::move(named));
  if (recipe.check != nullptr) recipe.check(options);
  auto layer = std::make_shared<Layer>(without_members(options), recipe);
  Builder builder{*layer, options, at::TensorOptions().dtype(factory.dtype).device(factory.device)};
  if (recipe.build != nullptr) recipe.build(builder);
  layer->tensors_replaced();
  if (!builder.initialized) layer->reset_parameters();
  return layer;
}

bool is_builtin(const Module& module, std::string_view name) {
  return module.is_plain() && typeid(module) == typeid(Layer) &&
         module.options().constructor() == name;
}

size_t spatial_dims(const Arguments& options) {
  const std::string& name = options.constructor();
  return name.ends_with("1d") ? 1 : name.ends_with("2d") ? 2 : name.ends_with("3d") ? 3 : 0;
}

}  // namespace torchc::nn
