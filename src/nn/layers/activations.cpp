#include "nn/functional/activations.h"

#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

namespace F = functional;

void check_range(Arguments& options) {
  if (!std::isless(options["min_val"].to_float(), options["max_val"].to_float())) {
    reject(options, "max_val", "greater than min_val");
  }
}

void check_slopes(Arguments& options) {
  if (!std::islessequal(options["lower"].to_float(), options["upper"].to_float())) {
    reject(options, "upper", "at least lower");
  }
}

Value softmax2d(const Call& call) {
  F::require_rank("input", call.tensor("input"), 3, 4);
  return call.tensor("input").softmax(-3);
}

Recipe in_place(Tensor (*function)(const Tensor&, bool), std::string_view shown = "inplace=False") {
  return {.forward = applying(function, "input inplace"), .shown = shown};
}

Recipe along_dim(decltype(&F::softmax) function) {
  return {.forward = applying(function, "input dim None"), .shown = "dim"};
}

Recipe dropping(Forward forward) {
  return {.forward = std::move(forward), .shown = "p inplace", .check = [](Arguments& options) {
            require_probability(options, "p");
          }};
}

}  // namespace

Recipes activation_recipes() {
  return {
      {"ReLU", in_place(F::relu)},
      {"ReLU6", in_place(F::relu6)},
      {"SELU", in_place(F::selu)},
      {"SiLU", in_place(F::silu)},
      {"Mish", in_place(F::mish)},
      {"Hardsigmoid", in_place(F::hardsigmoid, "")},
      {"Hardswish", in_place(F::hardswish, "")},
      {"Sigmoid", {applying(at::sigmoid, "input")}},
      {"Tanh", {applying(at::tanh, "input")}},
      {"LogSigmoid", {applying(F::logsigmoid, "input")}},
      {"Softsign", {applying(F::softsign, "input")}},
      {"Tanhshrink", {applying(F::tanhshrink, "input")}},
      {"Softmax", along_dim(F::softmax)},
      {"Softmin", along_dim(F::softmin)},
      {"LogSoftmax", along_dim(F::log_softmax)},
      {"Softmax2d", {softmax2d}},
      {"GLU", {.forward = applying(at::glu, "input dim"), .shown = "dim"}},
      {"Hardshrink", {.forward = applying(at::hardshrink, "input lambd"), .shown = "*lambd"}},
      {"Softshrink",
       {.forward = applying(at::softshrink, "input lambd"),
        .shown = "*lambd",
        .check = [](Arguments& options) { require_non_negative(options, "lambd"); }}},
      {"Softplus",
       {.forward = applying(at::softplus, "input beta threshold"), .shown = "beta threshold"}},
      {"Threshold",
       {.forward = applying(F::threshold, "input threshold value inplace"),
        .shown = "threshold value inplace=False"}},
      {"Hardtanh",
       {.forward = applying(F::hardtanh, "input min_val max_val inplace"),
        .shown = "min_val max_val inplace=False",
        .check = check_range}},
      {"ELU", {.forward = applying(F::elu, "input alpha inplace"), .shown = "alpha inplace=False"}},
      {"CELU",
       {.forward = applying(F::celu, "input alpha inplace"),
        .shown = "alpha inplace=False",
        .check = [](Arguments& options) { require_nonzero(options, "alpha"); }}},
      {"GELU",
       {.forward = applying(at::gelu, "input approximate"),
        .shown = "'approximate",
        .check = [](Arguments& options) { require_one_of(options, "approximate", "none tanh"); }}},
      {"LeakyReLU",
       {.forward = applying(F::leaky_relu, "input negative_slope inplace"),
        .shown = "negative_slope inplace=False"}},
      {"RReLU",
       {.forward = applying(F::rrelu, "input lower upper training inplace"),
        .shown = "lower upper inplace=False",
        .check = check_slopes}},
      {"PReLU",
       {.forward = applying(at::prelu, "input weight"),
        .shown = "num_parameters",
        .check = [](Arguments& options) { require_positive(options, "num_parameters"); },
        .build = [](Builder& with) { with.parameter("weight", with.number("num_parameters")); },
        .reset =
            [](Module& layer) {
              layer.parameter("weight").fill_(layer.options()["init"].to_float());
            }}},
      {"Dropout", dropping(applying(F::dropout, "input p training inplace"))},
      {"DropoutNd", dropping(applying(F::channel_dropout, "dims input p training inplace"))},
      // As in Python, these two layers never work in place.
      {"AlphaDropout", dropping(applying(at::alpha_dropout, "input p training"))},
      {"FeatureAlphaDropout", dropping(applying(at::feature_alpha_dropout, "input p training"))},
  };
}

}  // namespace torchc::nn
