// The optimizers that treat each element alone, each written once.
//
// A rule is made for one step from a Moment (optim/elementwise.cpp), which has the options and the
// counters. `Number` is double, or a tensor where the step must not leave the device. The rule is
// then applied to `Array`s: Lanes of a CPU register (optim/lanes.h) or whole Tensors
// (optim/tensors.h). Copies of an Array may share memory, so a rule writes only to the parameter,
// its state and its own results. `state` follows the order of the Parameter slots in kSlots.
#pragma once

#include <array>
#include <cmath>

#include "optim/traits.h"

namespace torchc::optim::rules {

inline constexpr size_t kMostBuffers = 3;
template <class Array>
using Buffers = std::array<Array, kMostBuffers>;

using std::pow;
using std::sqrt;
inline double where(bool condition, double yes, double no) { return condition ? yes : no; }
inline double clamp_min(double number, double least) { return number < least ? least : number; }

// What all rules do first: `maximize`, and weight decay of either kind.
template <class Number>
struct Preamble {
  bool maximize;
  bool decoupled;
  double weight_decay;
  Number shrink;

  template <class Moment>
  explicit Preamble(const Moment& now)
      : maximize(now.is_on("maximize")),
        decoupled(now.is_on("decoupled_weight_decay")),
        weight_decay(now.is_on("weight_decay") ? now["weight_decay"] : 0),
        shrink(1 - now.lr * weight_decay) {}

  template <class Array>
  [[gnu::always_inline]] void prepare(Array& param, Array& grad) const {
    if (maximize) grad = grad.neg();
    if (weight_decay == 0) return;
    if (decoupled) {
      param.mul_(shrink);
    } else {
      grad = grad.add(param, weight_decay);
    }
  }
};

// Running averages of the gradient and of its square.
template <class Number>
struct Averages : Preamble<Number> {
  double beta1, beta2, eps;
  Number correction1, correction2;

  template <class Moment>
  explicit Averages(const Moment& now)
      : Preamble<Number>(now),
        beta1(now.item("betas", 0)),
        beta2(now.item("betas", 1)),
        eps(now["eps"]),
        correction1(1 - pow(beta1, now.step)),
        correction2(1 - pow(beta2, now.step)) {}

  template <class Array>
  [[gnu::always_inline]] void average(const Array& grad, Buffers<Array>& state) const {
    state[0].lerp_(grad, 1 - beta1);
    state[1].mul_(beta2).addcmul_(grad, grad, 1 - beta2);
  }
};

template <class Number>
struct SGD : Preamble<Number> {
  static constexpr std::array kSlots = {Slot{.name = "momentum_buffer", .only_with = "momentum"}};
  static constexpr Traits kTraits{kSlots, SparseGradients::Added};

  double momentum, dampening;
  bool nesterov, first;
  Number rate;

  template <class Moment>
  explicit SGD(const Moment& now)
      : Preamble<Number>(now),
        momentum(now["momentum"]),
        dampening(now["dampening"]),
        nesterov(now.is_on("nesterov")),
        first(now.new_state),
        rate(-now.lr) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    if (momentum != 0) {
      Array& velocity = state[0];
      if (first) {
        velocity.copy_(grad);
      } else {
        velocity.mul_(momentum).add_(grad, 1 - dampening);
      }
      grad = nesterov ? grad.add(velocity, momentum) : velocity;
    }
    param.add_(grad, rate);
  }
};

template <class Number>
struct Adam : Averages<Number> {
  static constexpr std::array kSlots = {kStep, Slot{"exp_avg"}, Slot{"exp_avg_sq"},
                                        Slot{.name = "max_exp_avg_sq", .only_with = "amsgrad"}};
  static constexpr Traits kTraits{kSlots};

  bool amsgrad;
  Number unbias, rate;

  template <class Moment>
  explicit Adam(const Moment& now)
      : Averages<Number>(now),
        amsgrad(now.is_on("amsgrad")),
        unbias(sqrt(this->correction2)),
        rate(-now.lr / this->correction1) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    this->average(grad, state);
    Array root = amsgrad ? state[2].maximum_(state[1]).sqrt() : state[1].sqrt();
    param.addcdiv_(state[0], root.div_(unbias).add_(this->eps), rate);
  }
};

template <class Number>
struct SparseAdam : Averages<Number> {
  static constexpr std::array kSlots = {Slot{"step", Slot::Shape::Integer}, Slot{"exp_avg"},
                                        Slot{"exp_avg_sq"}};
  static constexpr Traits kTraits{kSlots, SparseGradients::Required, /*complex=*/false};

  Number rate;

  template <class Moment>
  explicit SparseAdam(const Moment& now)
      : Averages<Number>(now), rate(-now.lr * sqrt(this->correction2) / this->correction1) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    this->average(grad, state);
    param.addcdiv_(state[0], state[1].sqrt().add_(this->eps), rate);
  }
};

template <class Number>
struct Adamax : Averages<Number> {
  static constexpr std::array kSlots = {kStep, Slot{"exp_avg"}, Slot{"exp_inf"}};
  static constexpr Traits kTraits{kSlots};

  Number rate;

  template <class Moment>
  explicit Adamax(const Moment& now) : Averages<Number>(now), rate(-now.lr / this->correction1) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    state[0].lerp_(grad, 1 - this->beta1);
    state[1].mul_(this->beta2).maximum_(grad.abs().add_(this->eps));
    param.addcdiv_(state[0], state[1], rate);
  }
};

template <class Number>
struct NAdam : Averages<Number> {
  static constexpr std::array kSlots = {kStep, Slot{"mu_product", Slot::Shape::Counter, 1},
                                        Slot{"exp_avg"}, Slot{"exp_avg_sq"}};
  static constexpr Traits kTraits{kSlots};

  Number grad_rate, average_rate;

  template <class Moment>
  explicit NAdam(const Moment& now) : Averages<Number>(now) {
    const auto mu_at = [&](const Number& step) {
      return this->beta1 * (1 - 0.5 * pow(0.96, step * now["momentum_decay"]));
    };
    const Number mu = mu_at(now.step);
    const Number next_mu = mu_at(now.step + 1);
    now.set_counter("mu_product", now.counter("mu_product") * mu);
    const Number product = now.counter("mu_product");
    grad_rate = -now.lr * (1 - mu) / (1 - product);
    average_rate = -now.lr * next_mu / (1 - product * next_mu);
  }

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    this->average(grad, state);
    Array root = state[1].clone();
    root.div_(this->correction2).sqrt_().add_(this->eps);
    param.addcdiv_(grad, root, grad_rate).addcdiv_(state[0], root, average_rate);
  }
};

template <class Number>
struct RAdam : Averages<Number> {
  static constexpr std::array kSlots = {kStep, Slot{"exp_avg"}, Slot{"exp_avg_sq"}};
  static constexpr Traits kTraits{kSlots};

  // Until the variance can be trusted, the denominator is 0 * root + 1.
  Number root_weight, offset, rate;

  template <class Moment>
  explicit RAdam(const Moment& now) : Averages<Number>(now) {
    const double limit = 2 / (1 - this->beta2) - 1;
    const Number rho = limit - 2 * now.step * pow(this->beta2, now.step) / this->correction2;
    const Number trusted = clamp_min(rho, 5.0);
    const Number rectifier = sqrt((trusted - 4) * (trusted - 2) * limit * this->correction2 /
                                  ((limit - 4) * (limit - 2) * trusted));
    const Number one = now.step * 0 + 1;
    root_weight = where(rho > 5, one, 0.0);
    offset = where(rho > 5, one * this->eps, 1.0);
    rate = -now.lr / this->correction1 * where(rho > 5, rectifier, 1.0);
  }

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    this->average(grad, state);
    param.addcdiv_(state[0], state[1].sqrt().mul_(root_weight).add_(offset), rate);
  }
};

template <class Number>
struct Adagrad : Preamble<Number> {
  static constexpr std::array kSlots = {
      kStep, Slot{.name = "sum", .fill_option = "initial_accumulator_value"}};
  static constexpr Traits kTraits{
      .slots = kSlots, .sparse = SparseGradients::ByRow, .eager_state = true};

  double eps;
  Number rate;

  template <class Moment>
  explicit Adagrad(const Moment& now)
      : Preamble<Number>(now),
        eps(now["eps"]),
        rate(-now.lr / (1 + (now.step - 1) * now["lr_decay"])) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    param.addcdiv_(grad, state[0].addcmul_(grad, grad, 1).sqrt().add_(eps), rate);
  }
};

template <class Number>
struct Adadelta : Preamble<Number> {
  static constexpr std::array kSlots = {kStep, Slot{"square_avg"}, Slot{"acc_delta"}};
  static constexpr Traits kTraits{kSlots};

  double rho, eps;
  Number rate;

  template <class Moment>
  explicit Adadelta(const Moment& now)
      : Preamble<Number>(now), rho(now["rho"]), eps(now["eps"]), rate(-now.lr) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    state[0].mul_(rho).addcmul_(grad, grad, 1 - rho);
    Array delta = state[1].add(eps);
    delta.sqrt_().div_(state[0].add(eps).sqrt_()).mul_(grad);
    state[1].mul_(rho).addcmul_(delta, delta, 1 - rho);
    param.add_(delta, rate);
  }
};

template <class Number>
struct RMSprop : Preamble<Number> {
  static constexpr std::array kSlots = {kStep, Slot{"square_avg"},
                                        Slot{.name = "momentum_buffer", .only_with = "momentum"},
                                        Slot{.name = "grad_avg", .only_with = "centered"}};
  static constexpr Traits kTraits{kSlots};

  double alpha, eps, momentum;
  bool centered;
  Number rate;

  template <class Moment>
  explicit RMSprop(const Moment& now)
      : Preamble<Number>(now),
        alpha(now["alpha"]),
        eps(now["eps"]),
        momentum(now["momentum"]),
        centered(now.is_on("centered")),
        rate(-now.lr) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    auto& [square, velocity, mean] = state;
    square.mul_(alpha).addcmul_(grad, grad, 1 - alpha);
    if (centered) mean.lerp_(grad, 1 - alpha);
    Array root = centered ? square.clone().addcmul_(mean, mean, -1).sqrt_() : square.sqrt();
    root.add_(eps);
    if (momentum != 0) {
      param.add_(velocity.mul_(momentum).addcdiv_(grad, root, 1.0), rate);
    } else {
      param.addcdiv_(grad, root, rate);
    }
  }
};

template <class Number>
struct ASGD : Preamble<Number> {
  static constexpr std::array kSlots = {
      kStep, Slot{.name = "eta", .shape = Slot::Shape::Counter, .fill_option = "lr"},
      Slot{"mu", Slot::Shape::Counter, 1}, Slot{"ax"}};
  static constexpr Traits kTraits{kSlots};

  // `kept` is 0 until the averaging starts, so that the average is then the parameter exactly.
  Number rate, decay, mu, kept;

  template <class Moment>
  explicit ASGD(const Moment& now)
      : Preamble<Number>(now),
        rate(-now.counter("eta")),
        decay(1 + now["lambd"] * rate),
        mu(now.counter("mu")),
        kept(where(mu == 1, mu * 0, 1.0)) {
    now.set_counter("eta", now.lr / pow(1 + now["lambd"] * now.lr * now.step, now["alpha"]));
    now.set_counter("mu", 1 / clamp_min(now.step - now["t0"], 1.0));
  }

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    param.mul_(decay).add_(grad, rate);
    Array& average = state[0].mul_(kept);
    average.add_(param.add(average, -1), mu);
  }
};

template <class Number>
struct Rprop : Preamble<Number> {
  static constexpr std::array kSlots = {kStep, Slot{"prev"},
                                        Slot{.name = "step_size", .fill_option = "lr"}};
  static constexpr Traits kTraits{kSlots};

  double decrease, increase, least, most;

  template <class Moment>
  explicit Rprop(const Moment& now)
      : Preamble<Number>(now),
        decrease(now.item("etas", 0)),
        increase(now.item("etas", 1)),
        least(now.item("step_sizes", 0)),
        most(now.item("step_sizes", 1)) {}

  template <class Array>
  [[gnu::always_inline]] void apply(Array& param, Array& grad, Buffers<Array>& state) const {
    Array& previous = state[0];
    Array& size = state[1];
    previous.mul_(grad);
    size.mul_(previous.by_sign(decrease, 1, increase)).clamp_(least, most);
    // Where the sign has flipped, this step is skipped and forgotten.
    previous.copy_(previous.by_sign(0, 1, 1).mul_(grad));
    param.addcmul_(previous.by_sign(-1, 0, 1), size, -1);
  }
};

}  // namespace torchc::optim::rules
