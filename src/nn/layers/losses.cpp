// Losses and distances.
#include "nn/functional/losses.h"

#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

namespace F = functional;

void check_loss(Arguments& options) {
  const std::string& name = options.constructor();
  require_one_of(options, "reduction",
                 name == "KLDivLoss" ? "none mean sum batchmean" : "none mean sum");
  require_probability(options, "label_smoothing");
  require_non_negative(options, "beta eps blank");
  require_positive(options, name.starts_with("Triplet") ? "margin" : "delta");
  if (name == "MultiMarginLoss") {
    require(options, "p", "1 or 2", [](double p) { return p == 1 || p == 2; });
    if (const Value& weight = options["weight"]; weight.is_tensor()) {
      F::require_rank("weight", weight.to_tensor(), 1, 1);
    }
  }
}

void build_loss(Builder& with) {
  with.buffer_from_option("weight");
  with.buffer_from_option("pos_weight");
}

Recipe loss(Forward forward, std::string_view inputs = "input target") {
  return {
      .forward = std::move(forward), .inputs = inputs, .check = check_loss, .build = build_loss};
}

void build_linear_loss(Builder& with) {
  require_positive(with.options, "num_classes out_features");
  const int64_t classes = with.number("num_classes");
  if (const Value& weight = with.options["weight"]; weight.is_tensor()) {
    F::require_shape("weight", weight.to_tensor(), classes);
  }
  build_loss(with);
  const int64_t outputs = classes * c10::multiply_integers(ints_of(with.options["out_features"]));
  with.layer.add_module("linear",
                        with.linear(with.number("in_features"), outputs, with.flag("bias")));
  // Python prints its options for chunking, which this layer does not have.
  with.layer.Module::set_option("options", Value());
}

Value linear_loss(const Call& call) {
  Ints outputs = {call.number("num_classes")};
  outputs.append(ints_of(call["out_features"]));
  const Tensor bias = call.module().weight("linear.bias");
  return F::linear_cross_entropy(
      call.tensor("input"), call.module().weight("linear.weight").unflatten(0, outputs),
      call.tensor("target"), bias.defined() ? bias.reshape(outputs) : F::MaybeTensor(),
      call.optional_tensor("weight"), call["reduction"].to_string(),
      Operand(call, "ignore_index").as<std::optional<int64_t>>(),
      call["label_smoothing"].to_float());
}

void build_distance(Builder& with) {
  if (with.child_from_option("distance_function")) return;
  with.layer.add_module(
      "distance_function",
      with.make("PairwiseDistance", {{"p", 2.0}, {"eps", 1e-6}, {"keepdim", false}}));
}

Value triplet_with_distance(const Call& call) {
  const ModulePtr measure = call.module().child("distance_function");
  const auto distance = [&](const Tensor& from, const Tensor& to) -> Tensor {
    return measure->call({.arguments = {from, to}}).to_tensor();
  };
  return F::triplet_loss(call.tensor("anchor"), call.tensor("positive"), call.tensor("negative"),
                         distance, call["margin"].to_float(), call.flag("swap"),
                         call["reduction"].to_string());
}

}  // namespace

Recipes loss_recipes() {
  constexpr std::string_view kPair = "input1 input2 target";
  constexpr std::string_view kTriplet = "anchor positive negative";
  return {
      {"L1Loss", loss(applying(F::l1_loss, "input target reduction None"))},
      {"MSELoss", loss(applying(F::mse_loss, "input target reduction None"))},
      {"SmoothL1Loss", loss(applying(F::smooth_l1_loss, "input target reduction beta"))},
      {"HuberLoss", loss(applying(F::huber_loss, "input target reduction delta None"))},
      {"NLLLoss", loss(applying(F::nll_loss, "input target weight ignore_index reduction"))},
      {"CrossEntropyLoss",
       loss(applying(F::cross_entropy,
                     "input target weight ignore_index reduction label_smoothing"))},
      {"BCELoss", loss(applying(F::binary_cross_entropy, "input target weight reduction"))},
      {"BCEWithLogitsLoss", loss(applying(F::binary_cross_entropy_with_logits,
                                          "input target weight reduction pos_weight"))},
      {"PoissonNLLLoss",
       loss(applying(F::poisson_nll_loss, "input target log_input full eps reduction"))},
      {"GaussianNLLLoss",
       loss(applying(F::gaussian_nll_loss, "input target var full eps reduction"),
            "input target var")},
      {"KLDivLoss", loss(applying(F::kl_div, "input target reduction log_target"))},
      {"CTCLoss",
       loss(
           applying(F::ctc_loss,
                    "log_probs targets input_lengths target_lengths blank reduction zero_infinity"),
           "log_probs targets input_lengths target_lengths")},
      {"HingeEmbeddingLoss",
       loss(applying(F::hinge_embedding_loss, "input target margin reduction"))},
      {"SoftMarginLoss", loss(applying(F::soft_margin_loss, "input target reduction"))},
      {"MultiLabelMarginLoss", loss(applying(F::multilabel_margin_loss, "input target reduction"))},
      {"MultiLabelSoftMarginLoss",
       loss(applying(F::multilabel_soft_margin_loss, "input target weight reduction"))},
      {"MultiMarginLoss",
       loss(applying(F::multi_margin_loss, "input target p margin weight reduction"))},
      {"MarginRankingLoss",
       loss(applying(F::margin_ranking_loss, "input1 input2 target margin reduction"), kPair)},
      {"CosineEmbeddingLoss",
       loss(applying(F::cosine_embedding_loss, "input1 input2 target margin reduction"), kPair)},
      {"TripletMarginLoss", loss(applying(F::triplet_margin_loss,
                                          "anchor positive negative margin p eps swap reduction"),
                                 kTriplet)},
      {"TripletMarginWithDistanceLoss",
       {.forward = triplet_with_distance,
        .inputs = kTriplet,
        .check = check_loss,
        .build = build_distance}},
      {"LinearCrossEntropyLoss",
       {.forward = linear_loss,
        .inputs = "input target",
        .shown = "in_features num_classes out_features bias reduction ignore_index "
                 "label_smoothing options",
        .check = check_loss,
        .build = build_linear_loss}},
      {"PairwiseDistance", loss(applying(at::pairwise_distance, "x1 x2 p eps keepdim"), "x1 x2")},
      {"CosineSimilarity", loss(applying(at::cosine_similarity, "x1 x2 dim eps"), "x1 x2")},
  };
}

}  // namespace torchc::nn
