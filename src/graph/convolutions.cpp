#include <ATen/ATen.h>
#include <c10/util/strides.h>

#include <cmath>

#include "graph/aliases.h"
#include "graph/packed_convolution.h"
#include "graph/rewrites.h"

namespace torchc::graph {
namespace {

using Order = SlotType::Order;

constexpr std::string_view kPacked = "packed_conv2d";

bool knows_all_but_input(const Node& node, const Weights& weights) {
  return std::ranges::all_of(c10::ArrayRef(node.operands).slice(1),
                             [&](const Operand& operand) { return weights.knows(operand); });
}

bool is_float_vector(const c10::IValue& value, int64_t length) {
  return value.isNone() || (value.toTensor().scalar_type() == at::kFloat &&
                            value.toTensor().dim() == 1 && value.toTensor().size(0) == length);
}

bool is_float_image(const SlotType& type) {
  return type.dtype == at::kFloat && type.rank == 4 && type.order != Order::Other;
}

std::shared_ptr<PackedConvolution> read_convolution(const Node& node, Weights& weights) {
  const auto known = [&](std::string_view name) { return weights.rely_on(*node.find(name)); };
  if (node.find("transposed") != nullptr && known("transposed").toBool()) return nullptr;
  auto conv = std::make_shared<PackedConvolution>();
  conv->weight = known("weight").toTensor();
  conv->groups = known("groups").toInt();
  if (conv->weight.scalar_type() != at::kFloat || conv->weight.dim() != 4 ||
      conv->weight.numel() == 0 || conv->groups < 1 || conv->weight.size(0) % conv->groups != 0 ||
      !is_float_vector(known("bias"), conv->weight.size(0))) {
    return nullptr;
  }
  if (!known("bias").isNone()) conv->bias = known("bias").toTensor().contiguous();
  for (const auto& [name, pair, least] : {std::tuple("stride", &conv->stride, 1),
                                          {"padding", &conv->padding, 0},
                                          {"dilation", &conv->dilation, 1}}) {
    if (!known(name).isIntList()) return nullptr;
    *pair = known(name).toIntVector();
    if (pair->size() == 1) pair->push_back(pair->front());
    if (pair->size() != 2 || std::ranges::min(*pair) < least) return nullptr;
  }
  return conv;
}

// Whether every product keeps its digits: none overflows, or falls among the denormals.
bool can_scale(const at::Tensor& weight, const at::Tensor& scale) {
  const at::Tensor sizes = (weight.to(at::kDouble) * scale.view({-1, 1, 1, 1})).abs();
  using Limits = std::numeric_limits<float>;
  return ((sizes == 0) | ((sizes >= Limits::min()) & (sizes <= Limits::max()))).all().item<bool>();
}

bool absorb_batch_norm(PackedConvolution& conv, const Node& norm, Weights& weights) {
  const auto known = [&](std::string_view name) { return weights.rely_on(*norm.find(name)); };
  if (!knows_all_but_input(norm, weights) || known("running_mean").isNone() ||
      known("running_var").isNone() ||
      (norm.find("training") != nullptr && known("training").toBool())) {
    return false;
  }
  for (const std::string_view name : {"weight", "bias", "running_mean", "running_var"}) {
    if (!is_float_vector(known(name), conv.weight.size(0))) return false;
  }
  at::Tensor scale = (known("running_var").toTensor() + known("eps").toDouble()).rsqrt();
  if (!known("weight").isNone()) scale *= known("weight").toTensor();
  at::Tensor shift = -known("running_mean").toTensor() * scale;
  if (!known("bias").isNone()) shift += known("bias").toTensor();
  if (!shift.isfinite().all().item<bool>()) return false;
  if (conv.weight.is_cuda()) {
    // cuDNN adds the bias last, and has no scale.
    if (!can_scale(conv.weight, scale)) return false;
    conv.bias = conv.bias ? shift.addcmul(*conv.bias, scale) : shift;
  } else {
    // oneDNN may start its sums from the bias, where a large shift would round every term.
    conv.shift = shift.contiguous();
  }
  conv.scale = scale.contiguous();
  return true;
}

bool is_lone_batch_norm(const Node* node, const Aliases& aliases) {
  if (node == nullptr || (node->name != "aten::batch_norm" &&
                          node->name != "aten::_native_batch_norm_legit_no_training")) {
    return false;
  }
  const auto is_unread = [&](const Result& result) {
    return aliases.reads(result.slots.at(0)) == 0;
  };
  return !aliases.is_visibly_written(node->results[0].slots.at(0)) &&
         std::ranges::all_of(c10::ArrayRef(node->results).slice(1), is_unread);
}

bool is_named(const Node* node, std::string_view name) {
  return node != nullptr && node->op && node->result() && node->name.starts_with(name) &&
         (node->name.size() == name.size() || node->name.substr(name.size()) == "_");
}

// Takes in the `relu` or the `relu(add)` that follows. The packed node then stands in the last
// one's place, where the residual is ready.
Node* absorb_activation(PackedConvolution& conv, Node& packed, const Graph& graph,
                        const Aliases& aliases, const std::vector<Node*>& readers) {
  const Slot result = packed.results[0].slots[0];
  Node* const next = readers[result];
  const bool adds =
      is_named(next, "aten::add") && next->operands.size() == 3 && next->operands[0].is_slot() &&
      next->operands[0].slot == result && next->operands[1].is_slot() &&
      is_float_image(graph.types[next->operands[1].slot]) && next->operands[2].is_constant() &&
      next->operands[2].constant.toScalar().equal(1);
  Node* const relu = adds ? readers[*next->result()] : next;
  const auto stays = [&](const Operand& operand) {
    return operand.is_slot() && !aliases.is_visibly_written(operand.slot);
  };
  if (!is_named(relu, "aten::relu") || relu->operands.size() != 1 || !stays(packed.operands[0]) ||
      !stays(Operand::in(*relu->result())) || (adds && !stays(next->operands[1])) ||
      graph.types[*relu->result()].order != graph.types[result].order) {
    return nullptr;
  }
  if (adds) {
    packed.operands.push_back(next->operands[1]);
    next->name.clear();
  }
  conv.rectifies = true;
  packed.results = relu->results;
  return relu;
}

void pack_convolutions(Graph& graph, Weights& weights) {
  const Aliases aliases(graph);
  const std::vector<Node*> readers = sole_readers(graph);
  for (Node& node : graph.nodes) {
    if (node.name != "aten::conv2d" && node.name != "aten::convolution") continue;
    std::optional<Slot> result = node.result();
    if (!result || !is_float_image(graph.types[*result]) || aliases.is_visibly_written(*result) ||
        !knows_all_but_input(node, weights)) {
      continue;
    }
    const std::shared_ptr<PackedConvolution> conv = read_convolution(node, weights);
    if (!conv) continue;
    Node* const next = readers[*result];
    if (is_lone_batch_norm(next, aliases) && absorb_batch_norm(*conv, *next, weights)) {
      result = next->results[0].slots[0];
      next->name.clear();
    }
    node = {.name = std::string(kPacked),
            .kernel =
                [conv](Stack& stack) {
                  stack = {conv->run(stack[0].toTensor(),
                                     stack.size() > 1 ? stack[1].toTensor() : at::Tensor())};
                },
            .operands = {node.operands[0]},
            .results = {{{*result}}}};
    if (Node* const place = absorb_activation(*conv, node, graph, aliases, readers)) {
      *place = node;
      node.name.clear();
    }
  }
  remove_absorbed_nodes(graph);
}

bool is_absent_or_whole(const Operand& scales) {
  const auto is_whole = [](double scale) { return scale == std::floor(scale); };
  return scales.is_constant() &&
         (scales.constant.isNone() ||
          (scales.constant.isDoubleList() &&
           std::ranges::all_of(scales.constant.toDoubleVector(), is_whole)));
}

// Whether a node's values are as exact for inputs in any layout, and it makes no view of them.
bool ignores_layout(const Node& node) {
  static const std::unordered_set<std::string_view> kNames = {
      "aten::_native_batch_norm_legit_no_training",
      "aten::adaptive_avg_pool2d",
      "aten::avg_pool2d",
      "aten::cat",
      "aten::hardsigmoid",
      "aten::hardswish",
      "aten::hardtanh",
      "aten::leaky_relu",
      "aten::max_pool2d",
      "aten::max_pool2d_with_indices",
      "aten::mean",
      "aten::relu6",
      "aten::sym_size",
      "aten::upsample_bilinear2d"};
  const std::string_view name = node.name;
  // Where a size was rounded from its scale, LibTorch picks other pixels in each layout.
  if (name == "aten::upsample_nearest2d") {
    return std::ranges::all_of(c10::ArrayRef(node.operands).slice(2), is_absent_or_whole);
  }
  // A batch's own statistics are far less exact channels-last.
  if (name == "aten::batch_norm") {
    const Operand& training = *node.find("training");
    return training.is_constant() && !training.constant.toBool();
  }
  // Random numbers are drawn in memory order.
  if (node.op && node.op->hasTag(at::Tag::nondeterministic_seeded)) return false;
  return (node.op && node.op->hasTag(at::Tag::pointwise)) ||
         kNames.contains(name.substr(0, name.size() - (name.ends_with('_') ? 1 : 0)));
}

void make_row_major(Stack& stack) {
  const at::Tensor& tensor = stack[0].toTensor();
  if (tensor.strides() == at::IntArrayRef(c10::contiguous_strides(tensor.sizes()))) return;
  stack[0] = tensor.clone(at::MemoryFormat::Contiguous);
}

// Packed convolutions give channels-last images. These go on through the nodes that ignore layout,
// and any other reader gets a row-major copy.
void restore_layouts(Graph& graph) {
  const Aliases aliases(graph);
  std::vector<Node> nodes;
  std::unordered_map<Slot, std::optional<Slot>> relaid;  // to its row-major copy, once made
  const auto restore = [&](Operand& read) {
    const auto found = relaid.find(read.slot);
    if (found == relaid.end()) return;
    if (!found->second) {
      found->second = graph.add_slot(graph.types[read.slot]);
      nodes.push_back({.name = "make_row_major",
                       .kernel = make_row_major,
                       .operands = {read},
                       .results = {{{*found->second}}}});
    }
    read.slot = *found->second;
  };
  for (Node& node : graph.nodes) {
    std::vector<Slot> tensors;
    for (const Result& result : node.results) {
      std::ranges::copy_if(result.slots, std::back_inserter(tensors),
                           [&](Slot slot) { return graph.types[slot].is_tensor; });
    }
    const bool can_be_relaid = std::ranges::all_of(tensors, [&](Slot slot) {
      return graph.types[slot].order == Order::RowMajor && !aliases.is_visibly_written(slot);
    });
    bool passes_on = node.name == kPacked && can_be_relaid;
    if (can_be_relaid && ignores_layout(node)) {
      for_each_read(node.operands,
                    [&](const Operand& in) { passes_on |= relaid.contains(in.slot); });
    } else if (node.name != kPacked) {
      for_each_read(node.operands, restore);
    }
    for (const Slot slot : tensors) {
      if (passes_on) relaid[slot] = std::nullopt;
    }
    nodes.push_back(std::move(node));
  }
  for_each_read(graph.outputs, restore);
  graph.nodes = std::move(nodes);
}

}  // namespace

void fuse_convolutions(Graph& graph, Weights& weights) {
  pack_convolutions(graph, weights);
  restore_layouts(graph);
}

}  // namespace torchc::graph
