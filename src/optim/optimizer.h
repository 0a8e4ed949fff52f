#pragma once

#include <c10/util/FunctionRef.h>

#include "optim/state.h"
#include "runtime/callback.h"

namespace torchc::optim {

struct Group {
  std::vector<Parameter> parameters;
  // Beside the optimizer's own, they hold whatever the user or a scheduler has put there.
  Arguments options;

  // A tensor is filled, not replaced, so that captured graphs see the change.
  void set_lr(double lr);
};

// Groups, options and saved state. Each subclass adds how to step.
class Optimizer : public Object, public std::enable_shared_from_this<Optimizer> {
 public:
  static constexpr std::string_view kTypeName = "optimizer";

  Optimizer(const Arguments& arguments, const Traits& traits);

  Value step(const std::shared_ptr<Callback>& closure = nullptr);
  void zero_grad(bool set_to_none = true);

  [[nodiscard]] const std::string& name() const { return defaults_.constructor(); }
  [[nodiscard]] Value defaults() const;
  [[nodiscard]] Value param_groups() const;
  void add_param_group(const Value& description);
  [[nodiscard]] Value option(std::string_view name, int64_t group) const;
  void set_option(std::string_view name, const Value& value, std::optional<int64_t> group);

  [[nodiscard]] Value state_dict() const;
  void load_state_dict(const Value& saved);

  [[nodiscard]] std::vector<Group>& groups() { return groups_; }
  [[nodiscard]] std::vector<at::Tensor> parameters() const;
  [[nodiscard]] bool has_option(std::string_view name) const {
    return defaults_.find(name) != nullptr;
  }
  // Whether a step was taken, or skipped by a gradient scaler.
  [[nodiscard]] bool has_stepped() const { return has_stepped_; }
  void skip_step() { has_stepped_ = true; }
  void note_use() const override;

 protected:
  // Calls the user's closure; null if there is none.
  using Closure = c10::function_ref<Value()>;

  // By default: calls the closure, checks every gradient, and updates each group.
  virtual Value take_step(Closure closure);
  // `stepping` are those of the group's parameters that have a gradient.
  virtual void update(const Arguments& /*options*/, std::span<Parameter* const> /*stepping*/) {}
  [[nodiscard]] virtual Arguments loaded_state(const at::Tensor& parameter,
                                               const Value& saved) const {
    return load_state(traits_, parameter, saved);
  }

  const Traits traits_;

 private:
  void check_parameter(const at::Tensor& parameter) const;
  void check_gradient(const Arguments& options, const Parameter& parameter) const;
  template <class Read>
  Value depended_on(std::string_view subject, const Read& read) const;
  [[nodiscard]] Value described_groups() const;
  [[nodiscard]] size_t group_index(int64_t group) const;
  [[nodiscard]] Arguments loaded_options(const Group& group, const Value& saved) const;

  Arguments defaults_;
  std::vector<Group> groups_;
  bool has_stepped_ = false;
};

}  // namespace torchc::optim
