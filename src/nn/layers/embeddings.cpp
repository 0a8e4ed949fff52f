#include "nn/functional/embeddings.h"

#include "constructors/nn.h"
#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/layers/catalog.h"
#include "nn/tree.h"

namespace torchc::nn {
namespace {

namespace F = functional;

void check_table(Arguments& options) {
  require_non_negative(options, "num_embeddings embedding_dim");
  require_positive(options, "max_norm");
  if (const Value& padding = options["padding_idx"]; !padding.is_none()) {
    options.set("padding_idx",
                F::padding_row(padding.to_int(), options["num_embeddings"].to_int()));
  }
  if (const Value* mode = options.find("mode")) {
    F::bag_mode(mode->to_string(), options["scale_grad_by_freq"].to_bool(),
                options["sparse"].to_bool());
  }
}

void build_table(Builder& with) {
  const Ints shape = {with.number("num_embeddings"), with.number("embedding_dim")};
  if (const Tensor given = with.options["_weight"].to_optional_tensor(); given.defined()) {
    F::require_shape("_weight", given, shape);
    with.layer.register_parameter("weight", Parameter(given));
    with.initialized = true;
  } else {
    with.parameter("weight", shape);
  }
  if (with.options.find("_freeze") != nullptr && with.flag("_freeze")) {
    with.layer.parameter("weight").requires_grad_(false);
  }
}

void reset_table(Module& layer) {
  const Tensor& weight = layer.parameter("weight").normal_();
  const Value& padding = layer.options()["padding_idx"];
  if (!padding.is_none()) weight[padding.to_int()].zero_();
}

}  // namespace

ModulePtr from_pretrained(const Arguments& arguments) {
  const Tensor& embeddings = arguments["embeddings"].to_tensor();
  F::require_rank("embeddings", embeddings, 2, 2);
  Arguments::Named named = {{"num_embeddings", embeddings.size(0)},
                            {"embedding_dim", embeddings.size(1)},
                            {"_weight", embeddings},
                            {"_freeze", arguments["freeze"]}};
  // What follows `embeddings` and `freeze` passes as it is.
  named.insert(named.end(), arguments.named().begin() + 2, arguments.named().end());
  return layer({arguments.constructor(), std::move(named)});
}

Recipes embedding_recipes() {
  return {
      {"Embedding",
       {.forward = applying(
            F::embedding, "input weight padding_idx max_norm norm_type scale_grad_by_freq sparse"),
        .shown = "*num_embeddings *embedding_dim padding_idx=None max_norm=None norm_type=2.0 "
                 "scale_grad_by_freq=False sparse=False",
        .check = check_table,
        .build = build_table,
        .reset = reset_table}},
      {"EmbeddingBag",
       {.forward = applying(F::embedding_bag,
                            "input weight offsets max_norm norm_type scale_grad_by_freq mode "
                            "sparse per_sample_weights include_last_offset padding_idx"),
        .inputs = "input offsets? per_sample_weights?",
        .shown = "*num_embeddings *embedding_dim max_norm=None norm_type=2.0 "
                 "scale_grad_by_freq=False 'mode padding_idx=None",
        .check = check_table,
        .build = build_table,
        .reset = reset_table}},
  };
}

}  // namespace torchc::nn
