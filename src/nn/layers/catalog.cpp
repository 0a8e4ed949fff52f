#include "nn/layers/catalog.h"

#include <map>

#include "constructors/nn.h"

namespace torchc::nn {
namespace {

using Catalog = std::map<std::string_view, Recipe>;

const Catalog& catalog() {
  // Never destroyed, since layers may be in use while the process ends.
  static const Catalog* const kCatalog = [] {
    auto* all = new Catalog;
    for (const auto family :
         {activation_recipes, adaptive_softmax_recipes, attention_recipes, convolution_recipes,
          embedding_recipes, linear_recipes, loss_recipes, normalization_recipes, pooling_recipes,
          recurrent_recipes, shaping_recipes, transformer_recipes}) {
      for (auto& [name, recipe] : family()) all->emplace(name, std::move(recipe));
    }
    return all;
  }();
  return *kCatalog;
}

}  // namespace

ModulePtr layer(const Arguments& arguments) {
  std::string name = arguments.constructor();
  if (!catalog().contains(name) && spatial_dims(arguments) > 0) name[name.size() - 2] = 'N';
  return make_layer(arguments, catalog().at(name));
}

}  // namespace torchc::nn
