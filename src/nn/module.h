#pragma once

#include "nn/named.h"
#include "runtime/arguments.h"
#include "runtime/callback.h"

namespace torchc::print {
struct Spelling;
}

namespace torchc::nn {

class Module;
using ModulePtr = std::shared_ptr<Module>;

// What a module was called with. It borrows both parts.
struct Inputs {
  c10::ArrayRef<Value> arguments;
  c10::ArrayRef<Value::Entry> keywords;

  // From a tuple and a dict; either may be absent or None.
  static Inputs of(const std::optional<Value>& arguments, const std::optional<Value>& keywords);
};

// A parameter or a buffer. Its tensor is undefined where Python has None.
struct Held {
  at::Tensor tensor;
  bool persistent = true;
};

// Computes a weight from its module's other tensors at each use, so that calls change nothing.
class Reparametrization {
 public:
  virtual ~Reparametrization() = default;

  [[nodiscard]] virtual at::Tensor compute(const Module& owner) const = 0;
  virtual void before_call(const Module& /*owner*/) const {}
};
using Reparametrizations = Named<std::shared_ptr<const Reparametrization>>;

// A node in a tree of modules: its own options, tensors, children and hooks. nn/tree.h and
// nn/state.h work on whole trees. A subclass overrides `run`, and `clone` so that it can be copied.
// Tensors may be replaced between calls, so read them from the module each time.
class Module : public Object, public std::enable_shared_from_this<Module> {
 public:
  static constexpr std::string_view kTypeName = "module";
  // Deeper trees are refused, so that code which walks one may recurse.
  static constexpr int kMaxDepth = 200;

  explicit Module(Arguments options);
  explicit Module(std::string class_name) : Module(Arguments(std::move(class_name), {})) {}

  // With the hooks, and the host's forward if there is one.
  Value call(Inputs inputs);
  at::Tensor forward(const at::Tensor& input);
  // Whether `call` does no more than `run`.
  [[nodiscard]] bool is_plain() const {
    return !forward_ && hooks_.empty() && computed_.size() == 0;
  }

  // The module's own computation.
  virtual Value run(Inputs inputs);
  // Methods other than forward.
  [[nodiscard]] virtual std::vector<std::string> method_names() const { return {}; }
  virtual Value call_method(std::string_view name, Inputs inputs);
  // A copy that shares this one's tensors and children.
  [[nodiscard]] virtual ModulePtr clone() const;
  virtual void reset_parameters() {}
  // Runs after this module's tensors were moved, converted or copied.
  virtual void tensors_replaced() {}
  // What is printed between the brackets.
  [[nodiscard]] virtual std::string extra_repr(const print::Spelling& spelling) const;

  [[nodiscard]] const std::string& class_name() const { return class_name_; }
  void set_class_name(std::string_view name) { class_name_ = name; }
  void set_description(std::optional<std::string_view> text) { description_ = text; }
  [[nodiscard]] const std::optional<std::string>& description() const { return description_; }
  [[nodiscard]] int64_t id() const { return id_.number; }
  [[nodiscard]] bool is_training() const { return training_; }
  virtual void train(bool mode);
  void note_use() const override;

  [[nodiscard]] const Arguments& options() const { return options_; }
  virtual void set_option(std::string_view name, const Value& value);
  // As Python's getattr: a parameter, a buffer, a child, an option or `training`.
  [[nodiscard]] virtual std::optional<Value> find_attribute(std::string_view name) const;

  [[nodiscard]] const Named<Held>& own_parameters() const { return parameters_; }
  [[nodiscard]] const Named<Held>& own_buffers() const { return buffers_; }
  [[nodiscard]] const Named<ModulePtr>& own_children() const { return children_; }
  [[nodiscard]] const Reparametrizations& own_reparametrizations() const { return computed_; }

  // These follow a dotted path, and fail with a key error.
  [[nodiscard]] const at::Tensor& parameter(std::string_view path) const;
  // The parameter, or what is computed in its place.
  [[nodiscard]] at::Tensor weight(std::string_view path) const;
  [[nodiscard]] const at::Tensor& buffer(std::string_view path) const;
  [[nodiscard]] const ModulePtr& child(std::string_view path) const;

  // These add or replace. A dotted path makes the plain modules that it lacks.
  void register_parameter(std::string_view path, const std::optional<at::Tensor>& tensor);
  void register_buffer(std::string_view path, const std::optional<at::Tensor>& tensor,
                       bool persistent = true);
  void add_module(std::string_view path, const ModulePtr& module);
  void reparametrize(std::string_view name, std::shared_ptr<const Reparametrization> how);
  void remove(std::string_view name);
  void set_children(Named<ModulePtr> children);
  // Puts `replace(tensor, is_parameter)` in place of each of this module's own tensors.
  void replace_tensors(c10::function_ref<at::Tensor(const at::Tensor&, bool)> replace);

  void set_forward(std::shared_ptr<Callback> forward);
  int64_t register_forward_pre_hook(std::shared_ptr<Callback> hook, bool prepend);
  int64_t register_forward_hook(std::shared_ptr<Callback> hook, bool prepend);
  void remove_hook(int64_t id);

 protected:
  // Checks options that are about to replace the present ones, and puts them in normal form.
  virtual void check_options(Arguments& /*options*/) const {}
  // Call when anything changes, but for the mode, that decides which operators a call runs.
  void note_change() { ++revision_; }

 private:
  // Never repeated, not even by a copy.
  struct Id {
    Id();
    Id(const Id& /*other*/) : Id() {}
    Id& operator=(const Id&) = delete;
    ~Id() = default;
    int64_t number;
  };
  struct Hook {
    int64_t id;
    bool before;
    std::shared_ptr<Callback> callback;
  };
  using Depths = std::unordered_map<Module*, int>;

  Value call_with_host(Inputs inputs);
  int64_t add_hook(std::shared_ptr<Callback> callback, bool before, bool prepend);
  const Module& owner_of(std::string_view& path) const;
  Module& make_owner_of(std::string_view& path);
  void require_free(std::string_view name, const void* except) const;
  void hold(Named<Held>& group, std::string_view name, Held held);
  void adopt(Module& module);
  void find_depths(int depth, const Module& parent, Depths& deeper);

  Id id_;
  std::string class_name_;
  std::optional<std::string> description_;
  Arguments options_;
  bool training_ = true;
  uint64_t revision_ = 0;
  int depth_ = 0;  // more than that of any parent
  Named<Held> parameters_;
  Named<Held> buffers_;
  Named<ModulePtr> children_;
  Reparametrizations computed_;
  std::shared_ptr<Callback> forward_;
  std::vector<Hook> hooks_;
};

}  // namespace torchc::nn
