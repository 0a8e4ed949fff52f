// Schedulers that follow a formula, a callback or a metric.
#include <cmath>
#include <numbers>

#include "constructors/lr_scheduler.h"
#include "optim/checks.h"

namespace torchc::optim {
namespace {

using Made = std::shared_ptr<Scheduler>;
using std::numbers::pi;

// What a formula knows of one group.
struct Now {
  const Arguments& state;
  double epoch;
  double lr;
  c10::function_ref<double()> base;
  bool first;

  double operator[](std::string_view key) const { return state[key].to_float(); }
};

// `next` goes on from the current rate, so that schedulers can be chained; `closed` does not.
struct Formulas {
  double (*next)(const Now&);
  double (*closed)(const Now&);
};

class ByFormula final : public Scheduler {
 public:
  ByFormula(const Arguments& arguments, std::initializer_list<const char*> kept, Formulas formulas)
      : Scheduler(arguments, kept), formulas_(formulas) {}

 private:
  double next_rate(size_t group) override { return evaluate(formulas_.next, group); }
  double rate_from_scratch(size_t group) override { return evaluate(formulas_.closed, group); }

  double evaluate(double (*formula)(const Now&), size_t group) const {
    return formula({state_, number("last_epoch"), current_lr(group), [&] { return base_lr(group); },
                    is_first_step_});
  }

  Formulas formulas_;
};

Made by_formula(const Arguments& arguments, std::initializer_list<const char*> kept,
                Formulas formulas) {
  return Scheduler::make<ByFormula>(arguments, kept, formulas);
}

class ByCallback final : public Scheduler {
 public:
  ByCallback(const Arguments& arguments, bool compounds)
      : Scheduler(arguments, {}),
        callbacks_(for_each_group(arguments, "lr_lambda")),
        compounds_(compounds) {
    state_.set("lr_lambdas", checked("lr_lambdas", callbacks_));
  }

 private:
  double next_rate(size_t group) override {
    if (compounds_ && is_first_step_) return current_lr(group);
    const Value factor = of_group(callbacks_, group).to_object<Callback>()->call({last_epoch()});
    return (compounds_ ? current_lr(group) : base_lr(group)) *
           located([&] { return number_of(factor); }, "{}: the result of lr_lambda", name());
  }

  Value callbacks_;
  bool compounds_;
};

class OnPlateau final : public Scheduler {
 public:
  explicit OnPlateau(const Arguments& arguments)
      : Scheduler(arguments, {"factor", "patience", "cooldown", "eps", "mode", "threshold",
                              "threshold_mode"}) {}

 private:
  void start(const Arguments& arguments) override {
    state_.set("min_lrs", for_each_group(arguments, "min_lr"));
    state_.set("default_min_lr", arguments["min_lr"].is_sequence() ? Value() : arguments["min_lr"]);
    for (const char* key : {"mode_worse", "best"})
      state_.set(key, minimizes() ? HUGE_VAL : -HUGE_VAL);
    for (const char* key : {"last_epoch", "cooldown_counter", "num_bad_epochs"}) state_.set(key, 0);
    record_rates();
  }

  void advance() override { fail(ErrorKind::Value, "ReduceLROnPlateau steps only with metrics"); }
  void jump_to(double /*epoch*/) override { advance(); }

  void advance_on(double metrics) override {
    state_.set("last_epoch", last_epoch() + 1);
    int64_t bad_epochs = state_["num_bad_epochs"].to_int() + 1;
    if (is_better(metrics)) {
      state_.set("best", metrics);
      bad_epochs = 0;
    }
    if (const int64_t cooling = state_["cooldown_counter"].to_int(); cooling > 0) {
      state_.set("cooldown_counter", cooling - 1);
      bad_epochs = 0;
    }
    const bool reduces = bad_epochs > state_["patience"].to_int();
    state_.set("num_bad_epochs", reduces ? 0 : bad_epochs);
    if (reduces) state_.set("cooldown_counter", state_["cooldown"]);
    set_rates([&](size_t group) { return reduces ? reduced(group) : current_lr(group); });
  }

  [[nodiscard]] bool minimizes() const { return state_["mode"] == "min"; }

  [[nodiscard]] bool is_better(double metrics) const {
    const double margin = minimizes() ? -number("threshold") : number("threshold");
    const double bar =
        state_["threshold_mode"] == "rel" ? number("best") * (1 + margin) : number("best") + margin;
    return minimizes() ? metrics < bar : metrics > bar;
  }

  [[nodiscard]] double reduced(size_t group) const {
    const Value& shared = state_["default_min_lr"];
    const Value& least = shared.is_none() ? of_group(state_["min_lrs"], group) : shared;
    const double lower = std::max(current_lr(group) * number("factor"), least.to_float());
    return current_lr(group) - lower > number("eps") ? lower : current_lr(group);
  }
};

double cosine(const Now& now, double epoch) { return 1 + std::cos(pi * epoch / now["T_max"]); }

double milestones_between(const Now& now, double first, double last) {
  double count = 0;
  for (const auto& [epoch, times] : now.state["milestones"].entries()) {
    if (epoch.to_float() >= first && epoch.to_float() <= last) count += times.to_float();
  }
  return count;
}

double done(const Now& now, double epoch) {
  return std::min(epoch, now["total_iters"]) / now["total_iters"];
}

}  // namespace

Made LambdaLR(const Arguments& arguments) { return Scheduler::make<ByCallback>(arguments, false); }

Made MultiplicativeLR(const Arguments& arguments) {
  return Scheduler::make<ByCallback>(arguments, true);
}

Made ReduceLROnPlateau(const Arguments& arguments) { return Scheduler::make<OnPlateau>(arguments); }

Made StepLR(const Arguments& arguments) {
  const auto next = [](const Now& now) {
    const bool due = now.epoch != 0 && std::fmod(now.epoch, now["step_size"]) == 0;
    return due ? now.lr * now["gamma"] : now.lr;
  };
  const auto closed = [](const Now& now) {
    return now.base() * std::pow(now["gamma"], std::floor(now.epoch / now["step_size"]));
  };
  return by_formula(arguments, {"step_size", "gamma"}, {next, closed});
}

Made MultiStepLR(const Arguments& arguments) {
  const auto next = [](const Now& now) {
    return now.lr * std::pow(now["gamma"], milestones_between(now, now.epoch, now.epoch));
  };
  const auto closed = [](const Now& now) {
    return now.base() * std::pow(now["gamma"], milestones_between(now, -HUGE_VAL, now.epoch));
  };
  return by_formula(arguments, {"milestones", "gamma"}, {next, closed});
}

Made ConstantLR(const Arguments& arguments) {
  const auto next = [](const Now& now) {
    if (now.epoch == 0) return now.lr * now["factor"];
    return now.epoch == now["total_iters"] ? now.lr * (1 / now["factor"]) : now.lr;
  };
  const auto closed = [](const Now& now) {
    return now.epoch < now["total_iters"] ? now.base() * now["factor"] : now.base();
  };
  return by_formula(arguments, {"factor", "total_iters"}, {next, closed});
}

Made LinearLR(const Arguments& arguments) {
  const auto next = [](const Now& now) {
    if (now.epoch == 0) return now.lr * now["start_factor"];
    if (now.first || now.epoch > now["total_iters"]) return now.lr;
    const double rise = now["end_factor"] - now["start_factor"];
    return now.lr *
           (1 + rise / (now["total_iters"] * now["start_factor"] + (now.epoch - 1) * rise));
  };
  const auto closed = [](const Now& now) {
    return now.base() * std::lerp(now["start_factor"], now["end_factor"], done(now, now.epoch));
  };
  return by_formula(arguments, {"start_factor", "end_factor", "total_iters"}, {next, closed});
}

Made ExponentialLR(const Arguments& arguments) {
  const auto next = [](const Now& now) { return now.first ? now.lr : now.lr * now["gamma"]; };
  const auto closed = [](const Now& now) { return now.base() * std::pow(now["gamma"], now.epoch); };
  return by_formula(arguments, {"gamma"}, {next, closed});
}

Made PolynomialLR(const Arguments& arguments) {
  const auto next = [](const Now& now) {
    if (now.first || now.epoch > now["total_iters"]) return now.lr;
    return now.lr *
           std::pow((1 - done(now, now.epoch)) / (1 - done(now, now.epoch - 1)), now["power"]);
  };
  const auto closed = [](const Now& now) {
    return now.base() * std::pow(1 - done(now, now.epoch), now["power"]);
  };
  return by_formula(arguments, {"total_iters", "power"}, {next, closed});
}

Made CosineAnnealingLR(const Arguments& arguments) {
  const auto next = [](const Now& now) {
    if (now.first) return now.lr;
    const double least = now["eta_min"];
    // At the bottom of the wave the ratio below would divide by zero.
    if (std::fmod(now.epoch - 1 - now["T_max"], 2 * now["T_max"]) == 0) {
      return now.lr + (now.base() - least) * (1 - std::cos(pi / now["T_max"])) / 2;
    }
    return cosine(now, now.epoch) / cosine(now, now.epoch - 1) * (now.lr - least) + least;
  };
  const auto closed = [](const Now& now) {
    return now["eta_min"] + (now.base() - now["eta_min"]) * cosine(now, now.epoch) / 2;
  };
  return by_formula(arguments, {"T_max", "eta_min"}, {next, closed});
}

}  // namespace torchc::optim
