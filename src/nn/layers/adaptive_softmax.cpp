// The head scores the frequent classes and one entry for each cluster of rarer ones. Each cluster
// has a smaller network of its own in the tail.
#include "constructors/nn_containers.h"
#include "nn/checks.h"
#include "nn/containers.h"
#include "nn/layers/catalog.h"
#include "nn/tree.h"

namespace torchc::nn {
namespace {

// Cluster i has the classes from bound i up to bound i + 1.
Ints bounds_of(const Arguments& options) {
  Ints bounds = ints_of(options["cutoffs"]);
  bounds.push_back(options["n_classes"].to_int());
  return bounds;
}

void check(Arguments& options) {
  require_positive(options, "in_features cutoffs div_value");
  const Ints bounds = bounds_of(options);
  if (bounds.size() < 2 ||
      std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end()) {
    reject(options, "cutoffs", "rising numbers below n_classes");
  }
}

void build(Builder& with) {
  const Ints bounds = bounds_of(with.options);
  const int64_t features = with.number("in_features");
  const int64_t clusters = std::ssize(bounds) - 1;
  with.layer.add_module("head",
                        with.linear(features, bounds[0] + clusters, with.flag("head_bias")));
  const auto tail = std::make_shared<Module>("ModuleList");
  for (int64_t cluster = 0; cluster < clusters; ++cluster) {
    const double divisor = std::pow(with.options["div_value"].to_float(), cluster + 1);
    const auto hidden =
        c10::checked_convert<int64_t>(static_cast<double>(features) / divisor, "int64");
    const Value steps =
        Value::tuple({with.linear(features, hidden, false),
                      with.linear(hidden, bounds[cluster + 1] - bounds[cluster], false)});
    append(tail, Sequential({"Sequential", {{"modules", steps}}}));
  }
  with.layer.add_module("tail", tail);
  with.initialized = true;
}

void reset(Module& layer) {
  for (const ModulePtr& module : modules(layer.shared_from_this())) {
    if (module.get() != &layer) module->reset_parameters();
  }
}

Tensor within_cluster(const Call& call, int64_t cluster, const Tensor& input) {
  return call.through(fmt::format("tail.{}", cluster), input).log_softmax(1);
}

Value output_and_loss(const Call& call) {
  const Tensor given = call.tensor("target_");
  functional::require_rank("target", given, 0, 1);
  functional::require_rank("input", call.tensor("input_"), given.dim() + 1, given.dim() + 1);
  const Tensor input = at::atleast_2d(call.tensor("input_"));
  const Tensor target = at::atleast_1d(given);
  functional::require_shape("target", target, input.size(0));
  const Ints bounds = bounds_of(call.module().options());
  if (target.lt(0).logical_or(target.ge(bounds.back())).any().item<bool>()) {
    fail(ErrorKind::Value, "target must be from 0 to {}", bounds.back() - 1);
  }
  Tensor output = input.new_zeros(target.sizes());
  const Tensor head_entry = target.clone();
  for (int64_t cluster = 0; cluster + 1 < std::ssize(bounds); ++cluster) {
    const Tensor rows =
        target.ge(bounds[cluster]).logical_and(target.lt(bounds[cluster + 1])).nonzero().squeeze(1);
    if (rows.numel() == 0) continue;
    head_entry.index_fill_(0, rows, bounds[0] + cluster);
    const Tensor classes = target.index_select(0, rows).unsqueeze(1) - bounds[cluster];
    const Tensor scores = within_cluster(call, cluster, input.index_select(0, rows));
    output.index_copy_(0, rows, scores.gather(1, classes).squeeze(1));
  }
  output +=
      call.through("head", input).log_softmax(1).gather(1, head_entry.unsqueeze(1)).squeeze(1);
  return Value::tuple({output.view(given.sizes()), (-output).mean()});
}

Tensor all_scores(const Call& call, const Tensor& input, const Tensor& head) {
  const Ints bounds = bounds_of(call.module().options());
  std::vector<Tensor> parts = {head.narrow(1, 0, bounds[0])};
  for (int64_t cluster = 0; cluster + 1 < std::ssize(bounds); ++cluster) {
    parts.push_back(within_cluster(call, cluster, input) + head.narrow(1, bounds[0] + cluster, 1));
  }
  return at::cat(parts, 1);
}

Value log_prob(const Call& call) {
  const Tensor input = call.tensor("input");
  return all_scores(call, input, call.through("head", input).log_softmax(1));
}

// The tail is only run for rows where the head prefers a cluster.
Value predict(const Call& call) {
  const Tensor input = call.tensor("input");
  const Tensor head = call.through("head", input).log_softmax(1);
  const Tensor best = head.argmax(1);
  const Tensor rows = best.ge(bounds_of(call.module().options())[0]).nonzero().squeeze(1);
  const Tensor scores = all_scores(call, input.index_select(0, rows), head.index_select(0, rows));
  return best.index_copy(0, rows, scores.argmax(1));
}

}  // namespace

Recipes adaptive_softmax_recipes() {
  return {{"AdaptiveLogSoftmaxWithLoss",
           {.forward = output_and_loss,
            .inputs = "input_ target_",
            .check = check,
            .build = build,
            .reset = reset,
            .methods = {{"log_prob", "input", log_prob}, {"predict", "input", predict}}}}};
}

}  // namespace torchc::nn
