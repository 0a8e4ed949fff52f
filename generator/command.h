#pragma once

#include "emitters.h"

namespace torchc::generator {

using Emitter = Files (*)(const Model& model);

// A generator's `main`: reads the inputs that the command line names, and writes what is emitted.
int run_command(int count, char** words, std::initializer_list<Emitter> emitters);

}  // namespace torchc::generator
