#include <ATen/ATen.h>

#include "constructors/optim.h"
#include "optim/line_search.h"
#include "optim/options.h"

namespace torchc::optim {
namespace {

double inner_product(const at::Tensor& first, const at::Tensor& second) {
  return first.dot(second).item<double>();
}

double largest(const at::Tensor& vector) { return vector.abs().max().item<double>(); }

// All parameters, seen as one real vector.
class Point {
 public:
  explicit Point(std::vector<at::Tensor> parameters) : parameters_(std::move(parameters)) {}

  [[nodiscard]] at::Tensor gradient() const {
    std::vector<at::Tensor> parts;
    for (const at::Tensor& parameter : parameters_) {
      const at::Tensor& grad = parameter.grad();
      parts.push_back(
          real(grad.defined() ? grad.to_dense().resolve_conj() : at::zeros_like(parameter))
              .reshape(-1));
    }
    return at::cat(parts);
  }

  void move(const at::Tensor& direction, double distance) const {
    int64_t offset = 0;
    for (const at::Tensor& parameter : parameters_) {
      const at::Tensor part = real(parameter);
      part.add_(direction.narrow(0, offset, part.numel()).view_as(part), distance);
      offset += part.numel();
    }
  }

  [[nodiscard]] std::vector<at::Tensor> save() const {
    std::vector<at::Tensor> copies;
    copies.reserve(parameters_.size());
    for (const at::Tensor& parameter : parameters_) copies.push_back(parameter.clone());
    return copies;
  }
  void restore(at::TensorList copies) const { at::_foreach_copy_(parameters_, copies); }

 private:
  static at::Tensor real(const at::Tensor& tensor) {
    return tensor.is_complex() ? at::view_as_real(tensor) : tensor;
  }

  std::vector<at::Tensor> parameters_;
};

// What one step leaves for the next. Python keeps it as the state of the first parameter.
struct History {
  int64_t evaluations = 0;
  int64_t iterations = 0;
  at::Tensor direction;
  double distance = 0;
  std::vector<at::Tensor> gradient_changes;
  std::vector<at::Tensor> moves;
  std::vector<double> inverse_curvatures;
  double scale = 1;
  at::Tensor gradient;
  double loss = 0;

  // `like` is a gradient: each vector must have its length, and takes its dtype and device.
  static History read(const Value& state, const at::Tensor& like, bool copy) {
    History history;
    if (state.entries().empty()) return history;
    history.evaluations = checks::integer(0)(state.at("func_evals")).to_int();
    history.iterations = checks::integer(0)(state.at("n_iter")).to_int();
    if (history.iterations == 0) return history;
    const auto vector = [&](const Value& value) {
      if (value.to_tensor().sizes() != like.sizes()) {
        fail(ErrorKind::Value, "the history is of {} numbers, but the parameters have {}",
             value.to_tensor().numel(), like.numel());
      }
      return value.to_tensor().to(like, /*non_blocking=*/false, copy);
    };
    history.direction = vector(state.at("d"));
    history.distance = number_of(state.at("t"));
    for (const Value& item : state.at("old_dirs").items()) {
      history.gradient_changes.push_back(vector(item));
    }
    for (const Value& item : state.at("old_stps").items()) history.moves.push_back(vector(item));
    for (const Value& item : state.at("ro").items()) {
      history.inverse_curvatures.push_back(number_of(item));
    }
    if (history.moves.size() != history.gradient_changes.size() ||
        history.moves.size() != history.inverse_curvatures.size()) {
      fail(ErrorKind::Value, "'old_dirs', 'old_stps' and 'ro' differ in length");
    }
    history.scale = number_of(state.at("H_diag"));
    history.gradient = vector(state.at("prev_flat_grad"));
    history.loss = number_of(state.at("prev_loss"));
    return history;
  }

  [[nodiscard]] Arguments written() const {
    Arguments::Named state = {{"func_evals", evaluations}, {"n_iter", iterations}};
    if (iterations > 0) {
      state.insert(state.end(), {{"d", direction},
                                 {"t", distance},
                                 {"old_dirs", Value::list_of(gradient_changes)},
                                 {"old_stps", Value::list_of(moves)},
                                 {"ro", Value::list_of(inverse_curvatures)},
                                 {"H_diag", scale},
                                 {"prev_flat_grad", gradient},
                                 {"prev_loss", loss}});
    }
    return {"LBFGS", std::move(state)};
  }

  // Learns from the last move, which led to the gradient `now`.
  void remember(const at::Tensor& now, size_t capacity) {
    const at::Tensor change = now - gradient;
    const at::Tensor move = direction * distance;
    const double curvature = inner_product(change, move);
    if (!(curvature > 1e-10)) return;
    while (moves.size() >= capacity) {
      gradient_changes.erase(gradient_changes.begin());
      moves.erase(moves.begin());
      inverse_curvatures.erase(inverse_curvatures.begin());
    }
    gradient_changes.push_back(change);
    moves.push_back(move);
    inverse_curvatures.push_back(1 / curvature);
    scale = curvature / inner_product(change, change);
  }

  // The two-loop recursion: minus the gradient, times the estimated inverse Hessian.
  [[nodiscard]] at::Tensor descent(const at::Tensor& now) const {
    at::Tensor result = now.neg();
    std::vector<double> weights(moves.size());
    for (size_t index = moves.size(); index-- > 0;) {
      weights[index] = inner_product(moves[index], result) * inverse_curvatures[index];
      result.add_(gradient_changes[index], -weights[index]);
    }
    result.mul_(scale);
    for (size_t index = 0; index < moves.size(); ++index) {
      const double overlap =
          inner_product(gradient_changes[index], result) * inverse_curvatures[index];
      result.add_(moves[index], weights[index] - overlap);
    }
    return result;
  }
};

// One call of step: it iterates until a limit or a tolerance stops it.
class Descent {
 public:
  Descent(Arguments options, const Point& point, c10::function_ref<Value()> closure)
      : options_(std::move(options)), point_(point), closure_(closure) {}

  Probe measure(const Value& loss) {
    ++evaluations_;
    if (loss.is_none()) fail(ErrorKind::Type, "LBFGS: the closure must return the loss");
    if (!is_on(options_, "maximize")) return {.loss = number_of(loss), .grad = point_.gradient()};
    return {.loss = -number_of(loss), .grad = point_.gradient().neg_()};
  }

  void run(Probe here, History& history) {
    const double tolerance = options_["tolerance_change"].to_float();
    const int64_t most_iterations = options_["max_iter"].to_int();
    for (int64_t iteration = 1; iteration <= most_iterations; ++iteration) {
      if (largest(here.grad) <= options_["tolerance_grad"].to_float()) break;
      choose_move(here, history);
      here.distance = 0;
      here.slope = inner_product(here.grad, history.direction);
      if (here.slope > -tolerance) break;

      const bool searches = !options_["line_search_fn"].is_none();
      if (searches) {
        here = search(here, history);
        history.distance = here.distance;
      }
      point_.move(history.direction, history.distance);
      if (iteration == most_iterations) break;
      if (!searches) here = measure(closure_());
      if (evaluations_ >= options_["max_eval"].to_int() ||
          largest(history.direction) * std::abs(history.distance) <= tolerance ||
          std::abs(here.loss - history.loss) < tolerance) {
        break;
      }
    }
    history.evaluations += evaluations_;
  }

 private:
  void choose_move(const Probe& here, History& history) const {
    const bool first = history.iterations++ == 0;
    if (!first) history.remember(here.grad, options_["history_size"].to_int());
    history.direction = history.descent(here.grad);
    history.gradient = here.grad;
    history.loss = here.loss;
    history.distance = number_of(options_["lr"]);
    if (first) history.distance *= std::min(1.0, 1 / here.grad.abs().sum().item<double>());
  }

  Probe search(const Probe& start, const History& history) {
    const std::vector<at::Tensor> origin = point_.save();
    const auto probe = [&](double distance) {
      point_.move(history.direction, distance);
      Probe found = measure(closure_());
      point_.restore(origin);
      found.distance = distance;
      found.slope = inner_product(found.grad, history.direction);
      return found;
    };
    return strong_wolfe(probe, start, history.distance,
                        options_["max_eval"].to_int() - evaluations_,
                        1e-9 / largest(history.direction));
  }

  Arguments options_;
  const Point& point_;
  c10::function_ref<Value()> closure_;
  int64_t evaluations_ = 0;
};

class LbfgsOptimizer final : public Optimizer {
 public:
  explicit LbfgsOptimizer(const Arguments& arguments)
      : Optimizer(arguments, {.only_one_group = true}) {}

 private:
  Value take_step(Closure closure) override {
    if (!closure) fail(ErrorKind::Value, "LBFGS steps only with a closure");
    Value loss = closure();
    if (groups().front().parameters.empty()) return loss;
    const Point point(parameters());
    Descent descent(groups().front().options, point, closure);
    const Probe start = descent.measure(loss);
    History history = History::read(Value::dict(entries_of(state())), start.grad, /*copy=*/false);
    const std::vector<at::Tensor> origin = point.save();
    try {
      descent.run(start, history);
    } catch (...) {
      point.restore(origin);
      throw;
    }
    state() = history.written();
    return loss;
  }

  [[nodiscard]] Arguments loaded_state(const at::Tensor& /*parameter*/,
                                       const Value& saved) const override {
    return History::read(saved, Point(parameters()).gradient(), /*copy=*/true).written();
  }

  Arguments& state() { return groups().front().parameters.front().state; }
};

}  // namespace

std::shared_ptr<Optimizer> LBFGS(const Arguments& arguments) {
  Arguments completed = arguments;
  if (arguments["max_eval"].is_none()) {
    const int64_t iterations = checked_option("LBFGS", "max_iter", arguments["max_iter"]).to_int();
    completed.set("max_eval", iterations * 5 / 4);
  }
  return std::make_shared<LbfgsOptimizer>(completed);
}

}  // namespace torchc::optim
