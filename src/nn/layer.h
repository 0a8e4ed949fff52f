// The built-in layers are one class, which a Recipe tells what to do.
#pragma once

#include <functional>

#include "nn/module.h"

namespace torchc::nn {

using Ints = c10::SmallVector<int64_t, 6>;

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

 private:
  Module& module_;
  c10::ArrayRef<std::string_view> signature_;
  c10::SmallVector<const Value*, 12> given_;
};

using Forward = std::function<Value(const Call&)>;

struct Recipe {
  Forward forward;
  // The names of forward's arguments. One that ends in `?` defaults to None.
  std::string_view inputs = "input";
  // The printed options: `name` as a keyword, `*name` alone, `'name` with text in quotes, and
  // `name=default` only where it differs. `+name` says whether that tensor is present.
  std::string_view shown;
  // Fails on bad options, and puts them in the form that Python keeps.
  void (*check)(Arguments&) = nullptr;
  // Adds the parameters, buffers and children.
  void (*build)(Module&, const at::TensorOptions&) = nullptr;
  void (*reset)(Module&) = nullptr;

  struct Method {
    std::string_view name;
    std::string_view inputs;
    Value (*run)(const Call&);
  };
  std::vector<Method> methods;
};

ModulePtr make_layer(const Arguments& arguments, Recipe recipe);

// The 2 of `Conv2d`; 0 if the name has no such ending.
size_t spatial_dims(const Arguments& options);

// Adds an uninitialized parameter, or None unless `present`.
void add_parameter(Module& module, std::string_view name, at::IntArrayRef shape,
                   const at::TensorOptions& options, bool present = true);

}  // namespace torchc::nn
