// Schedulers that drive others.
#include <algorithm>

#include "constructors/lr_scheduler.h"
#include "optim/checks.h"

namespace torchc::optim {

class Composite : public Scheduler {
 public:
  explicit Composite(const Arguments& arguments) : Scheduler(arguments, {}) {
    for (const Value& item : arguments["schedulers"].items()) {
      const auto& child = children_.emplace_back(item.to_object<Scheduler>());
      if (child->name() == "ReduceLROnPlateau") {
        fail(ErrorKind::Value,
             "{}: schedulers cannot hold a ReduceLROnPlateau, which needs metrics", name());
      }
      if (child->optimizer() != optimizer()) {
        fail(ErrorKind::Value, "{}: schedulers must all drive the same optimizer", name());
      }
    }
  }

 protected:
  static void advance_child(Scheduler& child) { child.advance(); }
  static void begin_child(Scheduler& child) { child.first_step(); }
  static void restart_child(Scheduler& child) { child.jump_to(0); }

  // Takes back the step that each member took as it was made.
  static void undo_first_steps(Scheduler& scheduler) {
    for (const auto& child : scheduler.children_) undo_first_steps(*child);
    if (scheduler.children_.empty()) scheduler.state_.set("last_epoch", scheduler.last_epoch() - 1);
  }

  void reset_rates() {
    set_rates([&](size_t group) { return number_of(groups()[group].options["initial_lr"]); });
  }
};

namespace {

class Chained final : public Composite {
 public:
  using Composite::Composite;

 private:
  void start(const Arguments& /*arguments*/) override { record_rates(); }

  void advance() override {
    for (const auto& child : children_) advance_child(*child);
    record_rates();
  }

  // Only a SequentialLR asks for this, when it hands over.
  void jump_to(double /*epoch*/) override {
    reset_rates();
    for (const auto& child : children_) begin_child(*child);
    record_rates();
  }
};

class Sequential final : public Composite {
 public:
  using Composite::Composite;

 private:
  void start(const Arguments& arguments) override {
    const Value& given = arguments["milestones"];
    const std::vector<int64_t> milestones = given.to_ints();
    if (milestones.size() + 1 != children_.size() || !std::ranges::is_sorted(milestones)) {
      fail(ErrorKind::Value, "SequentialLR: milestones must be {} epochs, in rising order",
           children_.size() - 1);
    }
    state_.set("_milestones", checked("_milestones", given));
    state_.set("last_epoch", checked("last_epoch", arguments["last_epoch"]).to_int() + 1);
    reset_rates();
    undo_first_steps(*this);
    begin_child(child_at(0));
    record_rates();
  }

  void jump_to(double /*epoch*/) override {
    restart_child(child_at(0));
    record_rates();
  }

  void advance() override {
    state_.set("last_epoch", last_epoch() + 1);
    const Value::Items& milestones = state_["_milestones"].items();
    const bool takes_over = std::ranges::count(milestones, Value(last_epoch())) > 0;
    (takes_over ? restart_child : advance_child)(child_at(last_epoch()));
    record_rates();
  }

  Scheduler& child_at(int64_t epoch) {
    const std::vector<int64_t> milestones = state_["_milestones"].to_ints();
    return *children_.at(std::ranges::upper_bound(milestones, epoch) - milestones.begin());
  }
};

const Value& first_member(const Arguments& arguments) {
  const Value::Items& members = arguments["schedulers"].items();
  if (members.empty()) fail(ErrorKind::Value, "{}: schedulers is empty", arguments.constructor());
  return members.front();
}

}  // namespace

std::shared_ptr<Scheduler> ChainedScheduler(const Arguments& arguments) {
  const auto first = first_member(arguments).to_object<Scheduler>();
  Arguments completed = arguments;
  if (arguments["optimizer"].is_none()) completed.set("optimizer", first->optimizer());
  return Scheduler::make<Chained>(completed);
}

std::shared_ptr<Scheduler> SequentialLR(const Arguments& arguments) {
  first_member(arguments);
  return Scheduler::make<Sequential>(arguments);
}

}  // namespace torchc::optim
