#include <ATen/ATen.h>
#include <c10/util/strides.h>

#include <mutex>

#include "graph/aliases.h"
#include "graph/rewrites.h"

namespace torchc::graph {
namespace {

using Order = SlotType::Order;

constexpr std::string_view kPacked = "packed_conv2d";

c10::OperatorHandle onednn_operator(const char* name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
}

// A convolution and the batch norm after it. Activations stay apart, since oneDNN's turn NaN to 0.
class Convolution {
 public:
  at::Tensor weight;
  std::optional<at::Tensor> bias;
  std::optional<at::Tensor> scale;  // for each output channel; `bias` has been scaled already
  std::vector<int64_t> stride;
  std::vector<int64_t> padding;
  std::vector<int64_t> dilation;
  int64_t groups = 1;

  void run(Stack& stack) {
    static const c10::OperatorHandle kPack = onednn_operator("mkldnn::_reorder_convolution_weight");
    static const c10::OperatorHandle kConvolve = onednn_operator("mkldnn::_convolution_pointwise");
    const at::Tensor input = std::move(stack[0]).toTensor();
    if (input.numel() == 0 || input.dim() != 4 || input.size(1) != weight.size(1) * groups) {
      stack = {at::conv2d(input, scaled_weight(), bias, stride, padding, dilation, groups)};
      return;
    }
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    {
      // The best layout depends on the input's shape, and the first is the best guess at it.
      const std::lock_guard lock(packing_);
      if (packed_.isNone()) {
        stack = {scaled_weight(), padding, stride, dilation, groups, input.sizes()};
        kPack.callBoxed(stack);
        packed_ = std::move(stack[0]);
      }
    }
    stack = {input,    packed_, bias,   padding,     stride,
             dilation, groups,  "none", no_scalars_, c10::IValue()};
    kConvolve.callBoxed(stack);
  }

 private:
  [[nodiscard]] at::Tensor scaled_weight() const {
    return scale ? weight * scale->view({-1, 1, 1, 1}) : weight;
  }

  std::mutex packing_;
  c10::IValue packed_;
  c10::List<std::optional<at::Scalar>> no_scalars_;
};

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

std::shared_ptr<Convolution> read_convolution(const Node& node, Weights& weights) {
  const auto known = [&](std::string_view name) { return weights.rely_on(*node.find(name)); };
  if (node.find("transposed") != nullptr && known("transposed").toBool()) return nullptr;
  auto conv = std::make_shared<Convolution>();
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

bool absorb_batch_norm(Convolution& conv, const Node& norm, Weights& weights) {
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
  const at::Tensor mean = known("running_mean").toTensor();
  conv.bias = (conv.bias ? *conv.bias - mean : -mean) * scale;
  if (!known("bias").isNone()) *conv.bias += known("bias").toTensor();
  conv.scale = scale;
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
    const std::shared_ptr<Convolution> conv = read_convolution(node, weights);
    if (!conv) continue;
    Node* const next = readers[*result];
    if (is_lone_batch_norm(next, aliases) && absorb_batch_norm(*conv, *next, weights)) {
      result = next->results[0].slots[0];
      next->name.clear();
    }
    node = {.name = std::string(kPacked),
            .kernel = [conv](Stack& stack) { conv->run(stack); },
            .operands = {node.operands[0]},
            .results = {{{*result}}}};
  }
  remove_absorbed_nodes(graph);
}

// Whether a node's values are the same for inputs in any layout, and it makes no view of them.
bool ignores_layout(const Node& node) {
  static const std::unordered_set<std::string_view> kNames = {
      "aten::_native_batch_norm_legit_no_training",
      "aten::adaptive_avg_pool2d",
      "aten::avg_pool2d",
      "aten::batch_norm",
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
      "aten::upsample_bilinear2d",
      "aten::upsample_nearest2d"};
  const std::string_view name = node.name;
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
