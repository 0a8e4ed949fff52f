// The C++ side of the protocol that bench/run.py describes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bench {

// Low enough that no peer memorises its one batch, whose gradients would then be denormal and slow.
inline constexpr double kLearningRate = 1e-7;

// Sequences have a label for each token.
inline int64_t label_count(const std::vector<int64_t>& shape) {
  return shape.size() == 3 ? shape[0] * shape[1] : shape[0];
}

struct Case {
  std::function<void()> run;
  // Numbers that every peer must agree on before its times count, such as the first loss.
  std::vector<double> check;
  // Waits for work that `run` only queues.
  std::function<void()> finish = [] {};
};

// Make one of these at file scope. `kind` is "micro", "train" or "infer".
struct Registration {
  Registration(const std::string& name, const std::string& kind, std::function<Case()> set_up);
};

}  // namespace bench
