#pragma once

#include "nn/module.h"

namespace torchc::model {

// A module that was loaded from a file.
class Model : public nn::Module {
 public:
  using Module::Module;

  [[nodiscard]] virtual std::string signature() const = 0;
};

}  // namespace torchc::model
