#include "nn/functional/normalization.h"

#include <torch/nn/modules/normalization.h>

#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/functional/sync_batch_norm.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

namespace F = functional;

void check_norm(Arguments& options) {
  require_non_negative(options, "num_features num_channels normalized_shape eps");
  require_probability(options, "momentum");
  require_positive(options, "size");
}

void check_shaped(Arguments& options) {
  const Value& shape = options["normalized_shape"];
  if (!shape.is_sequence()) options.set("normalized_shape", Value::tuple({shape}));
  check_norm(options);
}

void check_groups(Arguments& options) {
  check_norm(options);
  require_divisible(options, "num_channels", "num_groups");
}

void add_affine(const Builder& with, std::string_view shape_option,
                std::string_view switch_option) {
  const Ints shape = ints_of(with.options[shape_option]);
  with.parameter("weight", shape, with.flag(switch_option));
  if (with.options.find("bias") != nullptr) {
    with.parameter("bias", shape, with.flag(switch_option) && with.flag("bias"));
  }
}

void build_shaped(Builder& with) { add_affine(with, "normalized_shape", "elementwise_affine"); }

void build_tracked(Builder& with) {
  add_affine(with, "num_features", "affine");
  const bool tracked = with.flag("track_running_stats");
  for (const std::string_view name : {"running_mean", "running_var"}) {
    with.layer.register_buffer(
        name, tracked ? at::empty({with.number("num_features")}, with.factory) : Tensor());
  }
  with.layer.register_buffer("num_batches_tracked",
                             tracked ? at::empty({}, with.factory.dtype(at::kLong)) : Tensor());
}

void set_all(const Named<Held>& tensors, std::string_view names, int number) {
  for (const std::string_view name : words(names)) {
    const Held* held = tensors.find(name);
    if (held != nullptr && held->tensor.defined()) held->tensor.fill_(number);
  }
}

void reset_running_stats(const Module& layer) {
  set_all(layer.own_buffers(), "running_mean num_batches_tracked", 0);
  set_all(layer.own_buffers(), "running_var", 1);
}

void reset_norm(Module& layer) {
  reset_running_stats(layer);
  set_all(layer.own_parameters(), "weight", 1);
  set_all(layer.own_parameters(), "bias", 0);
}

Value batch_norm(const Call& call) {
  const Tensor input = call.tensor("input");
  const auto dims = static_cast<int64_t>(spatial_dims(call.module().options()));
  const Value* group = call.module().options().find("process_group");
  if (group == nullptr) F::require_rank("input", input, dims == 1 ? 2 : dims + 2, dims + 2);
  const bool training = call.module().is_training();
  const bool tracking = training && call.flag("track_running_stats");
  const F::MaybeTensor count =
      tracking ? call.optional_tensor("num_batches_tracked") : std::nullopt;
  const auto statistic = [&](std::string_view name) {
    return training && !tracking ? std::nullopt : call.optional_tensor(name);
  };
  const F::MaybeTensor mean = statistic("running_mean");
  const F::MaybeTensor variance = statistic("running_var");
  // Without a momentum, every batch weighs the same.
  const Value momentum = call["momentum"];
  const double factor = !momentum.is_none() ? momentum.to_float()
                        : count             ? 1 / (count->item<double>() + 1)
                                            : 0;
  const F::MaybeTensor weight = call.optional_tensor("weight");
  const F::MaybeTensor bias = call.optional_tensor("bias");
  const double eps = call["eps"].to_float();
  Tensor output = group != nullptr && training
                      ? F::sync_batch_norm(input, mean, variance, weight, bias, factor, eps, *group)
                      : F::batch_norm(input, mean, variance, weight, bias,
                                      training || (!mean && !variance), factor, eps);
  if (count) count->add_(1);
  return output;
}

Value instance_norm(const Call& call) {
  const Tensor input = call.tensor("input");
  const auto dims = static_cast<int64_t>(spatial_dims(call.module().options()));
  F::require_rank("input", input, dims + 1, dims + 2);
  if (call.flag("affine") && input.size(-dims - 1) != call.number("num_features")) {
    fail(ErrorKind::Value, "input has {} channels, but num_features is {}", input.size(-dims - 1),
         call.number("num_features"));
  }
  const bool batched = input.dim() == dims + 2;
  const Value momentum = call["momentum"];
  const Tensor output =
      F::instance_norm(batched ? input : input.unsqueeze(0), call.optional_tensor("running_mean"),
                       call.optional_tensor("running_var"), call.optional_tensor("weight"),
                       call.optional_tensor("bias"),
                       call.module().is_training() || !call.flag("track_running_stats"),
                       momentum.is_none() ? 0 : momentum.to_float(), call["eps"].to_float());
  return batched ? output : output.squeeze(0);
}

// Its window and gradient differ slightly from local_response_norm's.
Tensor cross_map_lrn(const Tensor& input, int64_t size, double alpha, double beta, int64_t k) {
  F::require_rank("input", input, 4, 4);
  return torch::nn::CrossMapLRN2dImpl(
             torch::nn::CrossMapLRN2dOptions(size).alpha(alpha).beta(beta).k(k))
      .forward(input);
}

Recipe tracked(Forward forward) {
  const auto reset_statistics = [](const Call& call) {
    reset_running_stats(call.module());
    return Value();
  };
  return {.forward = std::move(forward),
          .shown = "*num_features eps momentum affine +bias track_running_stats",
          .check = check_norm,
          .build = build_tracked,
          .reset = reset_norm,
          .methods = {{"reset_running_stats", "", reset_statistics}}};
}

}  // namespace

Recipes normalization_recipes() {
  return {
      {"BatchNormNd", tracked(batch_norm)},
      {"SyncBatchNorm", tracked(batch_norm)},
      {"InstanceNormNd", tracked(instance_norm)},
      {"LayerNorm",
       {.forward = applying(F::layer_norm, "input normalized_shape weight bias eps"),
        .shown = "*normalized_shape eps elementwise_affine +bias",
        .check = check_shaped,
        .build = build_shaped,
        .reset = reset_norm}},
      {"RMSNorm",
       {.forward = applying(at::rms_norm, "x normalized_shape weight eps"),
        .inputs = "x",
        .shown = "*normalized_shape eps elementwise_affine",
        .check = check_shaped,
        .build = build_shaped,
        .reset = reset_norm}},
      {"GroupNorm",
       {.forward = applying(F::group_norm, "input num_groups weight bias eps"),
        .shown = "*num_groups *num_channels eps affine +bias",
        .check = check_groups,
        .build = [](Builder& with) { add_affine(with, "num_channels", "affine"); },
        .reset = reset_norm}},
      {"LocalResponseNorm",
       {.forward = applying(F::local_response_norm, "input size alpha beta k"),
        .shown = "*size alpha beta k",
        .check = check_norm}},
      {"CrossMapLRN2d",
       {.forward = applying(cross_map_lrn, "input size alpha beta k"),
        .shown = "*size alpha beta k",
        .check = check_norm}},
  };
}

}  // namespace torchc::nn
