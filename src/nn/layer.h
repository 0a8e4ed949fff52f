// The built-in layers are one class, which a Recipe tells what to do.
#pragma once

#include <functional>

#include "nn/functional/common.h"
#include "nn/module.h"

namespace torchc::nn {

using at::Tensor;
using functional::Ints;

// The words of a recipe's text.
std::vector<std::string_view> words(std::string_view text);

// A single int counts as `fill` of them.
Ints ints_of(const Value& value, size_t fill = 1);

// One call of a layer. A name stands for an input or, failing that, an attribute of the module.
class Call {
 public:
  Call(Module& module, c10::ArrayRef<std::string_view> signature, Inputs inputs);

  [[nodiscard]] Module& module() const { return module_; }
  Value operator[](std::string_view name) const;
  [[nodiscard]] at::Tensor tensor(std::string_view name) const;
  [[nodiscard]] std::optional<at::Tensor> optional_tensor(std::string_view name) const;
  // False for None.
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] int64_t number(std::string_view name) const { return (*this)[name].to_int(); }
  // What the child of that name makes of `input`.
  [[nodiscard]] Tensor through(std::string_view child, const Tensor& input) const;

 private:
  Module& module_;
  c10::ArrayRef<std::string_view> signature_;
  c10::SmallVector<const Value*, 12> given_;
};

// Gives a new layer its tensors and children.
struct Builder {
  Module& layer;
  // As given: the layer itself keeps None in place of a tensor or a module.
  const Arguments& options;
  at::TensorOptions factory;
  // Set this to keep the recipe's `reset` from running afterwards.
  bool initialized = false;

  [[nodiscard]] int64_t number(std::string_view name) const { return options[name].to_int(); }
  [[nodiscard]] bool flag(std::string_view name) const { return options[name].to_bool(); }
  // Adds an uninitialized parameter, or None unless `present`.
  void parameter(std::string_view name, at::IntArrayRef shape, bool present = true) const;
  // Adds the option of that name as a buffer.
  void buffer_from_option(std::string_view name) const;
  // Adds the option of that name as a child, if it is a module.
  bool child_from_option(std::string_view name) const;
  // Another layer, on this one's device and with its dtype.
  [[nodiscard]] ModulePtr make(std::string constructor, Arguments::Named named) const;
  [[nodiscard]] ModulePtr linear(int64_t inputs, int64_t outputs, bool bias) const;
};

using Forward = std::function<Value(const Call&)>;

struct Recipe {
  Forward forward;
  // The names of forward's arguments. One that ends in `?` defaults to None.
  std::string_view inputs = "input";
  // The printed options: `name` as a keyword, `*name` alone, `'name` with text in quotes, and
  // `name=default` only where it differs. `+name` says whether that tensor is present. One that the
  // layer lacks is left out.
  std::string_view shown;
  // Fails on bad options, and puts them in the form that Python keeps.
  void (*check)(Arguments&) = nullptr;
  void (*build)(Builder&) = nullptr;
  // Gives the tensors their first values. Gradients are off.
  void (*reset)(Module&) = nullptr;
  // Runs when the tensors are new: after building, moving or copying.
  void (*arrange)(Module&) = nullptr;

  struct Method {
    std::string_view name;
    std::string_view inputs;
    Value (*run)(const Call&);
  };
  std::vector<Method> methods;
};

// The recipe must outlive the layer.
ModulePtr make_layer(const Arguments& arguments, const Recipe& recipe);

// Whether this is the built-in layer of that name, with nothing of the host's around it.
bool is_builtin(const Module& module, std::string_view name);

// The 2 of `Conv2d`; 0 if the name has no such ending.
size_t spatial_dims(const Arguments& options);

}  // namespace torchc::nn
