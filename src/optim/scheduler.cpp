#include "optim/scheduler.h"

#include <c10/util/ScopeExit.h>

#include <cmath>

#include "optim/options.h"

namespace torchc::optim {
namespace {

// Composites may nest and share members, so their whole size is bounded.
constexpr size_t kMostInFamily = 1000;

// MultiStepLR counts how often each milestone is named.
Value counted_milestones(const Value& given) {
  std::map<int64_t, int64_t> counts;
  if (given.is_dict()) {
    for (const auto& [epoch, count] : given.entries())
      counts[checks::integer(INT64_MIN)(epoch).to_int()] = count.to_int();
  } else {
    for (const int64_t epoch : given.to_ints()) ++counts[epoch];
  }
  return Value::counter(Value::Entries(counts.begin(), counts.end()));
}

Value checked_phase(const Value& phase) {
  std::ignore = phase.at("end_step").to_float();
  for (const char* key : {"start_lr", "end_lr", "start_momentum", "end_momentum"}) {
    std::ignore = phase.at(key).to_string();
  }
  return phase;
}

checks::Table make_checks() {
  using namespace checks;
  // The state of a Python callable means nothing to a callback.
  const Check dropped = [](const Value& /*state*/) { return Value(); };
  Table table = {
      {"last_epoch", integer(-2)},
      {"T_mult", integer(1, 1000)},
      {"start_factor", number("a number in (0, 1]", [](double x) { return x > 0 && x <= 1; })},
      {"milestones", counted_milestones},
      {"_milestones", list(integer(0))},
      {"lr_lambdas", list(dropped)},
      {"_scale_fn_custom", dropped},
      {"_schedule_phases", list(checked_phase)},
      {"default_min_lr", or_none(not_negative())},
      {"threshold_mode", one_of({"rel", "abs"})},
      {"scale_mode", one_of({"cycle", "iterations"})},
      {"ConstantLR.total_iters", integer(0)},
      {"CyclicLR.mode", one_of({"triangular", "triangular2", "exp_range"})},
      {"ReduceLROnPlateau.mode", one_of({"min", "max"})},
      {"ReduceLROnPlateau.factor",
       number("a number in [0, 1)", [](double x) { return x >= 0 && x < 1; })},
  };
  const auto share = [&](const Check& check, std::initializer_list<const char*> names) {
    for (const char* name : names) table[name] = check;
  };
  share(integer(0), {"_step_count", "patience", "cooldown", "cooldown_counter", "num_bad_epochs",
                     "step_size_down"});
  share(integer(1),
        {"step_size", "total_iters", "T_max", "T_0", "T_i", "step_size_up", "total_steps"});
  share(integer(1, INT32_MAX), {"epochs", "steps_per_epoch"});
  share(any_number(), {"T_cur", "best", "mode_worse"});
  share(not_negative(), {"gamma", "power", "eta_min", "threshold", "eps"});
  share(positive(), {"total_size", "step_ratio", "div_factor", "final_div_factor"});
  share(fraction(), {"factor", "end_factor", "pct_start"});
  share(flag(), {"cycle_momentum", "use_beta1"});
  share(one_of({"cos", "linear"}), {"anneal_strategy", "_anneal_func_type"});
  share(list(any_number()), {"base_lrs", "_last_lr"});
  share(list(not_negative()), {"base_lr", "max_lr", "max_lrs", "min_lr", "min_lrs", "base_momentum",
                               "base_momentums", "max_momentum", "max_momentums"});
  share(list([](const Value& item) { return Value(item.to_object<Callback>()); }), {"lr_lambda"});
  return table;
}

bool is_ignored(std::string_view key) {
  return key == "verbose" || key == "_is_initial" || key == "_get_lr_called_within_step" ||
         key == "_schedulers";
}

}  // namespace

Scheduler::Scheduler(const Arguments& arguments, std::initializer_list<const char*> kept)
    : Object(kTypeName), state_(arguments.constructor(), {}) {
  optimizer_ = arguments["optimizer"].to_object<Optimizer>();
  for (const char* key : kept) state_.set(key, checked(key, arguments[key]));
}

Value Scheduler::checked(std::string_view key, const Value& value) const {
  static const checks::Table kChecks = make_checks();
  return checks::apply(kChecks, name(), key, value);
}

Value Scheduler::for_each_group(const Arguments& arguments, std::string_view key) const {
  const Value& given = arguments[key];
  if (!given.is_sequence()) return checked(key, Value::list(Value::Items(groups().size(), given)));
  if (given.items().size() != groups().size()) {
    fail(ErrorKind::Value, "{}: {} has {} items, but the optimizer has {} groups", name(), key,
         given.items().size(), groups().size());
  }
  return checked(key, given);
}

const Value& Scheduler::of_group(const Value& list, size_t group) const {
  if (list.items().size() != groups().size()) {
    fail(ErrorKind::Value, "{} is for {} parameter groups, but the optimizer has {}", name(),
         list.items().size(), groups().size());
  }
  return list.items()[group];
}

double Scheduler::base_lr(size_t group) const {
  return of_group(state_["base_lrs"], group).to_float();
}

double Scheduler::current_lr(size_t group) const {
  return number_of(groups()[group].options["lr"]);
}

void Scheduler::set_rates(c10::function_ref<double(size_t)> rate_of_group) {
  // All are worked out first, since groups may share a tensor.
  std::vector<double> rates;
  for (size_t group = 0; group < groups().size(); ++group) {
    const double rate = rates.emplace_back(rate_of_group(group));
    if (!std::isfinite(rate)) {
      fail(ErrorKind::Value, "{}: the learning rate would become {}", name(), rate);
    }
  }
  for (size_t group = 0; group < rates.size(); ++group) groups()[group].set_lr(rates[group]);
  record_rates();
}

void Scheduler::record_rates() {
  Value::Items rates;
  for (size_t group = 0; group < groups().size(); ++group) rates.emplace_back(current_lr(group));
  state_.set("_last_lr", Value::list(std::move(rates)));
}

void Scheduler::start(const Arguments& arguments) {
  const int64_t epoch = arguments["last_epoch"].to_int();
  if (epoch < -1) fail(ErrorKind::Value, "{}: last_epoch must be at least -1", name());
  Value::Items rates;
  for (size_t group = 0; group < groups().size(); ++group) {
    Arguments& options = groups()[group].options;
    if (options.find("initial_lr") == nullptr) {
      if (epoch != -1) {
        fail(
            ErrorKind::Key,
            "{}: with a last_epoch, group {} needs an initial_lr; load the optimizer's state first",
            name(), group);
      }
      options.set("initial_lr", current_lr(group));
    }
    rates.emplace_back(number_of(options["initial_lr"]));
  }
  state_.set("base_lrs", Value::list(std::move(rates)));
  state_.set("last_epoch", checked("last_epoch", epoch));
  first_step();
}

void Scheduler::first_step() {
  state_.set("_step_count", 0);
  is_first_step_ = true;
  const auto finish = c10::make_scope_exit([&] { is_first_step_ = false; });
  advance();
}

void Scheduler::advance() {
  const int64_t steps = state_["_step_count"].to_int();
  if (steps == 1 && !optimizer_->has_stepped()) {
    TORCH_WARN(name(), " stepped before its optimizer, so the first learning rate is skipped");
  }
  state_.set("_step_count", steps + 1);
  state_.set("last_epoch", last_epoch() + 1);
  set_rates([&](size_t group) { return next_rate(group); });
}

void Scheduler::advance_on(double /*metrics*/) {
  fail(ErrorKind::Value, "{} steps without metrics; only ReduceLROnPlateau takes them", name());
}

void Scheduler::jump_to(double epoch) {
  if (epoch != std::floor(epoch)) {
    fail(ErrorKind::Value, "{}: epoch must be a whole number, not {}", name(), epoch);
  }
  state_.set("last_epoch", static_cast<int64_t>(epoch));
  set_rates([&](size_t group) { return rate_from_scratch(group); });
}

void Scheduler::step(std::optional<double> metrics, std::optional<double> epoch) {
  if (epoch && (std::isnan(*epoch) || *epoch < 0 || *epoch >= 0x1p53)) {
    fail(ErrorKind::Value, "{}: epoch must be at least 0 and finite, not {}", name(), *epoch);
  }
  if (epoch && (metrics || !children_.empty())) {
    fail(ErrorKind::Value, "{} cannot step to an epoch{}", name(), metrics ? " with metrics" : "");
  }
  atomically([&] { metrics ? advance_on(*metrics) : epoch ? jump_to(*epoch) : advance(); });
}

void Scheduler::gather(std::vector<Scheduler*>& family) {
  if (family.size() == kMostInFamily) {
    fail(ErrorKind::Value, "at most {} schedulers can be combined", kMostInFamily);
  }
  family.push_back(this);
  for (const auto& child : children_) child->gather(family);
}

void Scheduler::atomically(c10::function_ref<void()> work) {
  std::vector<Scheduler*> family;
  gather(family);
  std::vector<Arguments> states;
  states.reserve(family.size());
  for (const Scheduler* member : family) states.push_back(member->state_);
  std::vector<std::pair<Arguments, double>> options;
  options.reserve(groups().size());
  for (const Group& group : groups()) {
    options.emplace_back(group.options, number_of(group.options["lr"]));
  }
  try {
    work();
  } catch (...) {
    for (size_t index = 0; index < family.size(); ++index) family[index]->state_ = states[index];
    for (size_t group = 0; group < options.size(); ++group) {
      groups()[group].options = options[group].first;
      groups()[group].set_lr(options[group].second);
    }
    throw;
  }
}

Value Scheduler::state_dict() const {
  Value::Entries entries = entries_of(state_);
  if (!children_.empty()) {
    Value::Items states;
    for (const auto& child : children_) states.push_back(child->state_dict());
    entries.emplace_back("_schedulers", Value::list(std::move(states)));
  }
  return Value::dict(std::move(entries));
}

void Scheduler::load_state_dict(const Value& saved) {
  atomically([&] { load(saved); });
}

void Scheduler::load(const Value& saved) {
  const auto mismatch = [&](std::string_view problem, std::string_view key) {
    fail(ErrorKind::Key, "{}: the state {} '{}'; is it from another kind of scheduler?", name(),
         problem, key);
  };
  for (const auto& [key, value] : state_.named()) {
    if (saved.find(key) == nullptr) mismatch("lacks", key);
  }
  for (const auto& [key, value] : saved.entries()) {
    if (is_ignored(key.to_string())) continue;
    if (state_.find(key.to_string()) == nullptr) mismatch("has", key.to_string());
    state_.set(key.to_string(), checked(key.to_string(), value));
  }
  if (children_.empty()) return;
  const Value::Items& states = saved.at("_schedulers").items();
  if (states.size() != children_.size()) {
    fail(ErrorKind::Value, "{} has {} schedulers, but the state has {}", name(), children_.size(),
         states.size());
  }
  for (size_t index = 0; index < states.size(); ++index) children_[index]->load(states[index]);
}

}  // namespace torchc::optim
