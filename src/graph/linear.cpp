#include <ATen/ATen.h>

#include "graph/rewrites.h"
#include "tuning/matmul.h"

namespace torchc::graph {
namespace {

// Below this many multiply-adds, oneDNN's set-up costs more than it gains.
constexpr int64_t kMinimumWork = 1 << 20;

bool is_plain(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kFloat && tensor.layout() == at::kStrided &&
         tensor.is_contiguous();
}

// The weights are not packed: that gains a twentieth, for twice the memory.
void linear_gelu(Stack& stack) {
  const at::Tensor& input = stack[0].toTensor();
  const at::Tensor& weight = stack[1].toTensor();
  const auto bias = stack[2].toOptional<at::Tensor>();
  const bool suits = is_plain(input) && is_plain(weight) && input.dim() >= 2 && weight.dim() == 2 &&
                     input.size(-1) == weight.size(1) &&
                     input.numel() * weight.size(0) >= kMinimumWork &&
                     (!bias || (is_plain(*bias) && bias->sizes() == weight.sizes().slice(0, 1)));
  const std::string_view approximate = stack[3].toStringView();
  stack = {suits ? tuning::onednn_linear(input, weight, bias, "gelu", approximate)
                 : at::gelu(at::linear(input, weight, bias), approximate)};
}

}  // namespace

void fuse_linear_layers(Graph& graph) {
  const std::vector<Node*> readers = sole_readers(graph);
  for (Node& node : graph.nodes) {
    Node* const next =
        node.name == "aten::linear" && node.result() ? readers[*node.result()] : nullptr;
    if (next == nullptr || next->name != "aten::gelu" || next->operands.size() != 2 ||
        node.operands.size() != 3) {
      continue;
    }
    node.operands.push_back(next->operands[1]);
    node = {.name = "linear_gelu",
            .kernel = linear_gelu,
            .operands = std::move(node.operands),
            .results = next->results};
    next->name.clear();
  }
  remove_absorbed_nodes(graph);
}

}  // namespace torchc::graph
