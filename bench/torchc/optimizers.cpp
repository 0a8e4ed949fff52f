// bench/python/cases/optimizers.py describes these cases.
#include "session.h"

namespace bench {
namespace {

using Shape = std::vector<int64_t>;
using Make = std::function<torchc_optimizer(torchc_context, torchc_value)>;

constexpr int64_t kDefault = TORCHC_DEFAULT_LENGTH;

torchc_tensor make(decltype(torchc_zeros) factory, const Shape& shape) {
  return factory(context(), shape.data(), std::ssize(shape), TORCHC_NO_OPTIONS);
}

Case stepping(const Make& make_optimizer, const std::vector<torchc_tensor>& params) {
  const torchc_context ctx = context();
  const torchc_optimizer optimizer =
      make_optimizer(ctx, torchc_value_from_tensors(ctx, params.data(), std::ssize(params)));
  const auto step = [=] { require(torchc_optimizer_step(ctx, optimizer)); };
  step();
  return {step, {mean_magnitude(params.front()) * 1e4}};
}

Case dense_step(const std::string& name, const Make& make_optimizer) {
  const int64_t width = name == "Muon" ? 256 : 1024;
  std::vector<Shape> shapes = {{width, 784}, {width, width}, {10, width}};
  if (name != "Muon") shapes.insert(shapes.end(), {{width}, {width}, {10}});
  std::vector<torchc_tensor> params;
  for (const Shape& shape : shapes) {
    params.push_back(make(torchc_zeros, shape));
    torchc_tensor_set_grad(context(), params.back(), make(torchc_randn, shape));
  }
  return stepping(make_optimizer, params);
}

// Python's defaults, except that SGD has momentum.
template <class Constructor, class... Options>
Registration dense(const std::string& name, Constructor constructor, Options... options) {
  const Make make_optimizer = [=](torchc_context ctx, torchc_value params) {
    return constructor(ctx, params, options...);
  };
  return {"optim-" + name, "micro", [=] { return dense_step(name, make_optimizer); }};
}

const Registration kDense[] = {
    dense("Adadelta", torchc_optim_Adadelta, 1.0, 0.9, 1e-6, 0, nullptr, false, false, false),
    dense("Adafactor", torchc_optim_Adafactor, 0.01, -0.8, torchc_value{}, 1, 0, nullptr, false),
    dense("Adagrad", torchc_optim_Adagrad, 0.01, 0, 0, 0, 1e-10, nullptr, false, false, nullptr),
    dense("Adam", torchc_optim_Adam, 1e-3, nullptr, kDefault, 1e-8, 0, false, nullptr, false, false,
          false, nullptr, false),
    dense("Adamax", torchc_optim_Adamax, 2e-3, nullptr, kDefault, 1e-8, 0, nullptr, false, false,
          false),
    dense("AdamW", torchc_optim_AdamW, 1e-3, nullptr, kDefault, 1e-8, 0.01, false, false, nullptr,
          false, false, nullptr),
    dense("ASGD", torchc_optim_ASGD, 0.01, 1e-4, 0.75, 1e6, 0, nullptr, false, false, false),
    dense("Muon", torchc_optim_Muon, 1e-3, 0.1, 0.95, true, nullptr, kDefault, 1e-7, 5, nullptr),
    dense("NAdam", torchc_optim_NAdam, 2e-3, nullptr, kDefault, 1e-8, 0, 4e-3, false, nullptr,
          false, false, false),
    dense("RAdam", torchc_optim_RAdam, 1e-3, nullptr, kDefault, 1e-8, 0, false, nullptr, false,
          false, false),
    dense("RMSprop", torchc_optim_RMSprop, 0.01, 0.99, 1e-8, 0, 0, false, false, nullptr, false,
          false),
    dense("Rprop", torchc_optim_Rprop, 0.01, nullptr, kDefault, nullptr, kDefault, false, nullptr,
          false, false),
    dense("SGD", torchc_optim_SGD, 1e-3, 0.9, 0, 0, false, false, nullptr, false, nullptr),
};

const Registration kSparse("optim-SparseAdam", "micro", [] {
  const torchc_context ctx = context();
  const int64_t count = 2048;
  const torchc_tensor table = torchc_requires_grad_(ctx, make(torchc_zeros, {50'000, 128}), true);
  const torchc_tensor indices = torchc_randint(ctx, 50'000, &count, 1, TORCHC_NO_OPTIONS);
  const torchc_tensor rows = torchc_embedding(ctx, table, indices, -1, false, /*sparse=*/true);
  torchc_tensor_backward(ctx, rows, make(torchc_randn, {count, 128}), nullptr, false, nullptr,
                         kDefault);
  const Make make_optimizer = [](torchc_context ctx, torchc_value params) {
    return torchc_optim_SparseAdam(ctx, params, 1e-3, nullptr, kDefault, 1e-8, false);
  };
  return stepping(make_optimizer, {table});
});

struct Quadratic {
  torchc_tensor curvature;
  torchc_tensor point;
};

torchc_value evaluate(torchc_context ctx, torchc_value /*arguments*/, void* data) {
  const auto& [curvature, point] = *static_cast<Quadratic*>(data);
  torchc_scope_open(ctx);
  const torchc_tensor grad = torchc_mul_Tensor(ctx, point, curvature);
  torchc_tensor_set_grad(ctx, point, grad);
  return torchc_value_from_tensor(ctx, torchc_dot(ctx, point, grad));
}

const Registration kLbfgs("optim-LBFGS", "micro", [] {
  const torchc_context ctx = context();
  static Quadratic problem{make(torchc_rand, {100'000})};
  const torchc_callback closure = torchc_callback_new(ctx, evaluate, &problem, nullptr);
  return scoped_case([=] {
    problem.point = make(torchc_ones, {100'000});
    const torchc_optimizer optimizer =
        torchc_optim_LBFGS(ctx, torchc_value_from_tensors(ctx, &problem.point, 1), 1, 20, nullptr,
                           1e-7, 1e-9, 100, nullptr, false);
    require(torchc_optimizer_step_closure(ctx, optimizer, closure).id != 0);
    return problem.point;
  });
});

}  // namespace
}  // namespace bench
