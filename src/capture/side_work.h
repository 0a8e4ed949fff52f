// A parameter's gradient is wanted only when backward ends, so on a GPU it can be worked out on a
// second stream, beside the chain of layers. Small kernels then overlap.
#pragma once

#include <c10/core/Stream.h>

#include "capture/trace.h"

namespace torchc::capture {

// An optimizer's step.
inline bool stays_on_host(const graph::Node& node) { return !node.op && node.results.empty(); }

// For each node, whether it leads to one gradient and to nothing else.
std::vector<bool> find_side_work(const Trace& trace);

// Launches nodes on the current stream or on a second one.
class TwoStreams {
 public:
  TwoStreams(c10::Stream main, c10::Stream side, std::vector<c10::IValue>& values)
      : main_(main), side_(side), values_(values) {}

  void run(const graph::Node& node, bool is_side_work);
  // Has the main stream wait for the other.
  void join();

 private:
  c10::Stream main_;
  c10::Stream side_;
  std::vector<c10::IValue>& values_;
  graph::Stack scratch_;
  // What the second stream may still be reading, so that its memory must not be used again.
  std::vector<c10::IValue> in_use_;
  size_t bytes_in_use_ = 0;
  bool is_forked_ = false;
};

}  // namespace torchc::capture
