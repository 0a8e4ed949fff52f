#include "capture/side_work.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include "graph/aliases.h"
#include "graph/executor.h"
#include "tensor/for_each.h"

namespace torchc::capture {
namespace {

using graph::Node;
using graph::Operand;

// What the overlap may add to the step's memory.
constexpr size_t kMostBytesInUse = 64 << 20;

bool only_reads(const Node& node) {
  return node.op && node.name.starts_with("aten::") &&
         !node.op->hasTag(at::Tag::nondeterministic_seeded) && graph::written_slots(node).empty();
}

void order(c10::Stream earlier, c10::Stream later) {
  c10::Event event(earlier.device_type());
  event.record(earlier);
  event.block(later);
}

}  // namespace

std::vector<bool> find_side_work(const Trace& trace) {
  const graph::Graph& graph = trace.graph;
  std::vector<int> reads(graph.types.size());
  std::vector<int> side_reads(reads.size());
  std::vector<bool> is_gradient(reads.size());
  const auto gradients = c10::ArrayRef(graph.outputs).slice(0, trace.leaves.size());
  graph::for_each_read(gradients, [&](const Operand& read) { is_gradient[read.slot] = true; });
  std::vector<bool> is_side_work(graph.nodes.size());
  for (size_t place = graph.nodes.size(); place-- > 0;) {
    const Node& node = graph.nodes[place];
    const std::optional<graph::Slot> result = node.result();
    is_side_work[place] = result && only_reads(node) &&
                          (reads[*result] == 0 ? is_gradient[*result]
                                               : reads[*result] == 1 && side_reads[*result] == 1);
    graph::for_each_read(node.operands, [&](const Operand& read) {
      if (stays_on_host(node)) {
        is_gradient[read.slot] = true;
      } else {
        ++reads[read.slot];
        side_reads[read.slot] += is_side_work[place] ? 1 : 0;
      }
    });
  }
  return is_side_work;
}

void TwoStreams::run(const Node& node, bool is_side_work) {
  if (!only_reads(node) || bytes_in_use_ > kMostBytesInUse) join();
  if (is_side_work) {
    graph::for_each_read(node.operands, [&](const Operand& read) {
      tensor::for_each_tensor(
          in_use_.emplace_back(values_[read.slot]),
          [&](const at::Tensor& tensor) { bytes_in_use_ += tensor.numel() * tensor.itemsize(); });
    });
    order(main_, side_);
    is_forked_ = true;
  }
  const c10::StreamGuard on_stream(is_side_work ? side_ : main_);
  graph::run_node(node, values_, scratch_);
  for (const graph::Slot slot : node.expiring) values_[slot] = c10::IValue();
}

void TwoStreams::join() {
  if (std::exchange(is_forked_, false)) order(side_, main_);
  in_use_.clear();
  bytes_in_use_ = 0;
}

}  // namespace torchc::capture
