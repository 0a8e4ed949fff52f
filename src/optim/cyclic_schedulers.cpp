// Schedulers whose rate rises and falls.
#include <cmath>
#include <numbers>

#include "constructors/lr_scheduler.h"
#include "optim/options.h"

namespace torchc::optim {
namespace {

// From 1 at the start to 0 at the end.
double half_cosine(double progress) { return (1 + std::cos(std::numbers::pi * progress)) / 2; }

class WarmRestarts final : public Scheduler {
 public:
  explicit WarmRestarts(const Arguments& arguments)
      : Scheduler(arguments, {"T_0", "T_mult", "eta_min"}) {
    state_.set("T_i", state_["T_0"]);
    state_.set("T_cur", arguments["last_epoch"]);
  }

 private:
  void advance() override {
    if (last_epoch() < 0) return jump_to(0);
    const double place = number("T_cur") + 1;
    state_.set("T_cur", std::fmod(place, number("T_i")));
    if (place >= number("T_i")) lengthen();
    Scheduler::jump_to(number("last_epoch") + 1);
  }

  void jump_to(double epoch) override {
    state_.set("T_i", state_["T_0"]);
    double place = number("T_mult") == 1 ? std::fmod(epoch, number("T_0")) : epoch;
    for (; place >= number("T_i"); lengthen()) place -= number("T_i");
    state_.set("T_cur", place);
    Scheduler::jump_to(std::floor(epoch));
  }

  void lengthen() { state_.set("T_i", state_["T_i"].to_int() * state_["T_mult"].to_int()); }

  double next_rate(size_t group) override {
    return number("eta_min") +
           (base_lr(group) - number("eta_min")) * half_cosine(number("T_cur") / number("T_i"));
  }
};

// Moves the momentum, or Adam's first beta, against the rate.
class WithMomentum : public Scheduler {
 protected:
  using Scheduler::Scheduler;

  [[nodiscard]] bool cycles_momentum() const { return state_["cycle_momentum"].to_bool(); }

  // Returns the lowest and the highest momentum of each group.
  std::pair<Value, Value> start_momentum(const Arguments& arguments) {
    if (!optimizer()->has_option("momentum") && !optimizer()->has_option("betas")) {
      fail(ErrorKind::Value, "{}: cycle_momentum needs a momentum or betas, which {} lacks", name(),
           optimizer()->name());
    }
    state_.set("use_beta1", optimizer()->has_option("betas"));
    const Value least = for_each_group(arguments, "base_momentum");
    const Value most = for_each_group(arguments, "max_momentum");
    for (size_t group = 0; arguments["last_epoch"] == -1 && group < groups().size(); ++group) {
      groups()[group].options.set("max_momentum", of_group(most, group));
      groups()[group].options.set("base_momentum", of_group(least, group));
    }
    return {least, most};
  }

  void set_momentum(size_t group, double momentum) {
    Arguments& options = groups()[group].options;
    if (optimizer()->has_option("betas")) {
      const Value betas = Value::tuple({momentum, options["betas"].items()[1]});
      options.set("betas", checked_option(name(), "betas", betas));
    } else {
      options.set("momentum", momentum);
    }
  }
};

class Cyclic final : public WithMomentum {
 public:
  explicit Cyclic(const Arguments& arguments)
      : WithMomentum(arguments, {"mode", "gamma", "scale_mode", "cycle_momentum"}),
        scale_(arguments["scale_fn"]) {}

 private:
  void start(const Arguments& arguments) override {
    const double up = checked("step_size_up", arguments["step_size_up"]).to_float();
    const Value& down = arguments["step_size_down"];
    state_.set("total_size",
               up + (down.is_none() ? up : checked("step_size_down", down).to_float()));
    state_.set("step_ratio", up / number("total_size"));
    state_.set("max_lrs", for_each_group(arguments, "max_lr"));
    state_.set("_scale_fn_custom", Value());
    if (scale_.is_none()) {
      state_.set("scale_mode", state_["mode"] == "exp_range" ? "iterations" : "cycle");
    }
    if (cycles_momentum()) {
      const auto [least, most] = start_momentum(arguments);
      state_.set("base_momentums", least);
      state_.set("max_momentums", most);
    }
    const Value bases = for_each_group(arguments, "base_lr");
    if (arguments["last_epoch"] == -1) {
      set_rates([&](size_t group) { return of_group(bases, group).to_float(); });
    }
    Scheduler::start(arguments);
    state_.set("base_lrs", bases);
  }

  [[nodiscard]] double amplitude(double cycle) const {
    const double x = state_["scale_mode"] == "cycle" ? cycle : number("last_epoch");
    if (!scale_.is_none()) {
      const Value result = scale_.to_object<Callback>()->call({static_cast<int64_t>(x)});
      return located([&] { return number_of(result); }, "{}: the result of scale_fn", name());
    }
    if (state_["mode"] == "triangular2") return std::pow(2, 1 - x);
    return state_["mode"] == "exp_range" ? std::pow(number("gamma"), x) : 1;
  }

  double next_rate(size_t group) override {
    const double cycles = 1 + number("last_epoch") / number("total_size");
    const double place = cycles - std::floor(cycles);
    const double peak = number("step_ratio");
    const double height =
        (place <= peak ? place / peak : (place - 1) / (peak - 1)) * amplitude(std::floor(cycles));
    const auto of = [&](const char* key) { return of_group(state_[key], group).to_float(); };
    if (cycles_momentum()) {
      set_momentum(group, std::lerp(of("max_momentums"), of("base_momentums"), height));
    }
    return std::lerp(base_lr(group), of("max_lrs"), height);
  }

  Value scale_;
};

class OneCycle final : public WithMomentum {
 public:
  explicit OneCycle(const Arguments& arguments) : WithMomentum(arguments, {"cycle_momentum"}) {}

 private:
  void start(const Arguments& arguments) override {
    const auto given = [&](const char* key) { return checked(key, arguments[key]); };
    if (!arguments["total_steps"].is_none()) {
      state_.set("total_steps", given("total_steps"));
    } else if (!arguments["epochs"].is_none() && !arguments["steps_per_epoch"].is_none()) {
      state_.set("total_steps", given("epochs").to_int() * given("steps_per_epoch").to_int());
    } else {
      fail(ErrorKind::Value, "OneCycleLR needs total_steps, or epochs and steps_per_epoch");
    }
    state_.set("_anneal_func_type", given("anneal_strategy"));
    plan(given("pct_start").to_float(), arguments["three_phase"].to_bool());
    const Value peaks = for_each_group(arguments, "max_lr");
    for (size_t group = 0; arguments["last_epoch"] == -1 && group < groups().size(); ++group) {
      const double initial = of_group(peaks, group).to_float() / given("div_factor").to_float();
      Arguments& options = groups()[group].options;
      options.set("initial_lr", initial);
      options.set("max_lr", of_group(peaks, group));
      options.set("min_lr", initial / given("final_div_factor").to_float());
    }
    if (cycles_momentum()) start_momentum(arguments);
    Scheduler::start(arguments);
  }

  // A phase runs between options of the groups, which it names.
  void plan(double rising, bool three_phases) {
    Value::Items phases;
    const auto add = [&](double end, std::string_view from, std::string_view to) {
      const auto momentum = [](std::string_view lr) {
        return lr == "max_lr" ? "base_momentum" : "max_momentum";
      };
      phases.push_back(Value::dict({{"end_step", end},
                                    {"start_lr", from},
                                    {"end_lr", to},
                                    {"start_momentum", momentum(from)},
                                    {"end_momentum", momentum(to)}}));
    };
    const double total = number("total_steps");
    add(rising * total - 1, "initial_lr", "max_lr");
    if (three_phases) add(2 * rising * total - 2, "max_lr", "initial_lr");
    add(total - 1, three_phases ? "initial_lr" : "max_lr", "min_lr");
    state_.set("_schedule_phases", Value::list(std::move(phases)));
  }

  double next_rate(size_t group) override {
    const double step = number("last_epoch");
    if (step > number("total_steps")) {
      fail(ErrorKind::Value, "OneCycleLR cannot take step {}: total_steps is {}", step,
           number("total_steps"));
    }
    const Value::Items& phases = state_["_schedule_phases"].items();
    const auto end_of = [&](size_t index) { return phases.at(index).at("end_step").to_float(); };
    size_t index = 0;
    while (index + 1 < phases.size() && step > end_of(index)) ++index;
    const double begin = index == 0 ? 0 : end_of(index - 1);
    const double progress = end_of(index) == begin ? 1 : (step - begin) / (end_of(index) - begin);
    const double left = state_["_anneal_func_type"] == "cos" ? half_cosine(progress) : 1 - progress;
    const auto anneal = [&](const char* from, const char* to) {
      const auto option = [&](const char* key) {
        return number_of(groups()[group].options[phases[index].at(key).to_string()]);
      };
      return option(to) + (option(from) - option(to)) * left;
    };
    if (cycles_momentum()) set_momentum(group, anneal("start_momentum", "end_momentum"));
    return anneal("start_lr", "end_lr");
  }
};

}  // namespace

std::shared_ptr<Scheduler> CosineAnnealingWarmRestarts(const Arguments& arguments) {
  return Scheduler::make<WarmRestarts>(arguments);
}

std::shared_ptr<Scheduler> CyclicLR(const Arguments& arguments) {
  return Scheduler::make<Cyclic>(arguments);
}

std::shared_ptr<Scheduler> OneCycleLR(const Arguments& arguments) {
  return Scheduler::make<OneCycle>(arguments);
}

}  // namespace torchc::optim
