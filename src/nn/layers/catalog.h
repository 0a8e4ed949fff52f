// The recipe of each built-in layer, by name. `ConvNd` stands for Conv1d, Conv2d and Conv3d.
#pragma once

#include "nn/layer.h"

namespace torchc::nn {

using Recipes = std::vector<std::pair<std::string_view, Recipe>>;

Recipes activation_recipes();
Recipes adaptive_softmax_recipes();
Recipes attention_recipes();
Recipes convolution_recipes();
Recipes embedding_recipes();
Recipes linear_recipes();
Recipes loss_recipes();
Recipes normalization_recipes();
Recipes pooling_recipes();
Recipes recurrent_recipes();
Recipes shaping_recipes();
Recipes transformer_recipes();

// The reset that Linear and the convolutions share.
void reset_weight_and_bias(Module& layer);

}  // namespace torchc::nn
