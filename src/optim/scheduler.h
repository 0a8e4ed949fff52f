#pragma once

#include "optim/optimizer.h"

namespace torchc::optim {

// Sets an optimizer's learning rates. Whatever fails, a callback included, changes nothing.
class Scheduler : public Object {
 public:
  static constexpr std::string_view kTypeName = "scheduler";

  void step(std::optional<double> metrics = {}, std::optional<double> epoch = {});
  [[nodiscard]] Value last_lr() const { return state_["_last_lr"]; }
  [[nodiscard]] int64_t last_epoch() const { return state_["last_epoch"].to_int(); }
  [[nodiscard]] const std::string& name() const { return state_.constructor(); }
  [[nodiscard]] const std::shared_ptr<Optimizer>& optimizer() const { return optimizer_; }
  [[nodiscard]] Value state_dict() const;
  void load_state_dict(const Value& saved);

  // Makes a scheduler and takes its first step.
  template <class Kind, class... Extra>
  static std::shared_ptr<Scheduler> make(const Arguments& arguments, Extra... extra) {
    const std::shared_ptr<Scheduler> made = std::make_shared<Kind>(arguments, extra...);
    made->atomically([&] { made->start(arguments); });
    return made;
  }

 protected:
  friend class Composite;

  // `kept` are the arguments that become attributes.
  Scheduler(const Arguments& arguments, std::initializer_list<const char*> kept);

  // Checks an argument or an attribute by its name.
  [[nodiscard]] Value checked(std::string_view key, const Value& value) const;
  // An argument as a list with an item for each group.
  [[nodiscard]] Value for_each_group(const Arguments& arguments, std::string_view key) const;
  [[nodiscard]] double number(std::string_view key) const { return state_[key].to_float(); }
  [[nodiscard]] const Value& of_group(const Value& list, size_t group) const;
  [[nodiscard]] double base_lr(size_t group) const;
  [[nodiscard]] double current_lr(size_t group) const;
  [[nodiscard]] std::vector<Group>& groups() const { return optimizer_->groups(); }
  void set_rates(c10::function_ref<double(size_t)> rate_of_group);
  void record_rates();

  virtual void start(const Arguments& arguments);
  // The step that a scheduler takes as it is made.
  void first_step();
  virtual void advance();
  virtual void advance_on(double metrics);
  virtual void jump_to(double epoch);
  // What the group's rate becomes, now that last_epoch has advanced.
  virtual double next_rate(size_t group) { return current_lr(group); }
  // The same after a jump.
  virtual double rate_from_scratch(size_t group) { return next_rate(group); }

  // Python's attributes, by their names there.
  Arguments state_;
  bool is_first_step_ = false;
  std::vector<std::shared_ptr<Scheduler>> children_;

 private:
  void atomically(c10::function_ref<void()> work);
  void gather(std::vector<Scheduler*>& family);
  void load(const Value& saved);

  std::shared_ptr<Optimizer> optimizer_;
};

}  // namespace torchc::optim
