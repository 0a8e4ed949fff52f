#pragma once

#include <unordered_map>

#include "nn/module.h"

namespace torchc::model {

// The modules that an exported model was made of. Its graph has their code, so those in its tree
// only hold tensors, and anything else that is done to them could have no effect.
class Parts {
 public:
  // `has_fixed_mode` if it is, or contains, a dropout or a batch norm.
  void add(std::string_view path, bool has_fixed_mode);

  // Fails, naming the part, if one was replaced, overridden, hooked or put in another mode.
  void require_unchanged(const nn::Module& model) const;

 private:
  void check_children(const nn::Module& module, bool training, std::string& path) const;

  std::unordered_map<std::string, bool> has_fixed_mode_;
};

}  // namespace torchc::model
