#include "graph/aliases.h"

#include <numeric>
#include <unordered_set>

#include "runtime/schema.h"

namespace torchc::graph {
namespace {

// A schema can hide that an operator returns its argument, as dropout's and dequantize's do. So a
// result counts as new only if its kernel is of a kind, or has a name, that always makes one.
bool makes_new_tensors(const Node& node) {
  static const std::unordered_set<std::string_view> kAllocating = {
      "_adaptive_avg_pool2d",
      "_native_batch_norm_legit",
      "_native_batch_norm_legit_functional",
      "_native_batch_norm_legit_no_training",
      "_scaled_dot_product_flash_attention_for_cpu",
      "_to_copy",
      "adaptive_avg_pool2d",
      "batch_norm",
      "constant_pad_nd",
      "conv1d",
      "conv2d",
      "conv3d",
      "conv_transpose1d",
      "conv_transpose2d",
      "convolution",
      "embedding",
      "empty_like",
      "full_like",
      "group_norm",
      "gru",
      "hardswish",
      "hardtanh",
      "index_select",
      "instance_norm",
      "item",
      "layer_norm",
      "linear",
      "log_softmax",
      "lstm",
      "masked_fill",
      "matmul",
      "max_pool2d",
      "mean",
      "native_group_norm",
      "native_layer_norm",
      "new_empty",
      "new_full",
      "new_ones",
      "new_zeros",
      "ones_like",
      "relu6",
      "repeat",
      "roll",
      "scaled_dot_product_attention",
      "softmax",
      "stack",
      "sum",
      "sym_size",
      "upsample_bilinear2d",
      "upsample_nearest2d",
      "zeros_like"};
  constexpr std::string_view kPrefix = "aten::";
  if (!node.op) return node.bodies.empty();
  const auto is_alias = [](const c10::Argument& result) { return result.alias_info() != nullptr; };
  if (!node.name.starts_with(kPrefix) ||
      std::ranges::any_of(node.op->schema().returns(), is_alias)) {
    return false;
  }
  const auto has_kernel = [&](c10::DispatchKey key) {
    return node.op->hasKernelForDispatchKey(key);
  };
  // Structured kernels, whose results generated code allocates, are registered under this key.
  return has_kernel(c10::DispatchKey::CompositeExplicitAutogradNonFunctional) ||
         (node.op->hasTag(at::Tag::pointwise) &&
          !has_kernel(c10::DispatchKey::CompositeImplicitAutograd)) ||
         kAllocating.contains(std::string_view(node.name).substr(kPrefix.size()));
}

const Operand* find_training_flag(const Node& node) {
  for (const std::string_view name : {"train", "training", "use_input_stats"}) {
    if (const Operand* flag = node.find(name)) return flag;
  }
  return nullptr;
}

bool may_be_true(const Operand* flag) {
  return flag != nullptr && (!flag->constant.isBool() || flag->constant.toBool());
}

// These put one argument over another's memory.
bool rebinds(const Node& node) {
  return node.name == "aten::set_" || node.name == "aten::set_data";
}

// `relu_(self)` and its like, which return the one argument that they change.
std::optional<Slot> changed_and_returned(const Node& node, const std::vector<Slot>& written) {
  const bool fits = node.op && node.result() && written.size() == 1 && node.name.ends_with('_') &&
                    !rebinds(node) && node.operands[0].is_slot() &&
                    node.operands[0].slot == written[0];
  return fits ? std::optional(written[0]) : std::nullopt;
}

}  // namespace

bool may_write(const Node& node, size_t index) {
  const c10::Argument& argument = node.op->schema().arguments()[index];
  // No schema says that batch norm updates its statistics.
  const bool is_updated = argument.name().starts_with("running_") &&
                          (may_be_true(find_training_flag(node)) || node.name.ends_with("stats"));
  return is_updated || is_written(argument);
}

std::vector<Slot> written_slots(const Node& node) {
  std::vector<Slot> slots;
  const auto add = [&](c10::ArrayRef<Operand> operands) {
    for_each_read(operands, [&](const Operand& read) { slots.push_back(read.slot); });
  };
  for (const auto& body : node.bodies) {
    const Aliases inner(*body);
    // A body's inputs are the last operands.
    const auto given =
        c10::ArrayRef(node.operands).slice(node.operands.size() - body->inputs.size());
    for (size_t index = 0; index < given.size(); ++index) {
      if (inner.is_written(body->inputs[index])) add(given[index]);
    }
  }
  for (size_t index = 0; node.op && index < node.operands.size(); ++index) {
    if (may_write(node, index)) add(node.operands[index]);
  }
  return slots;
}

std::optional<bool> training_mode(const Node& node) {
  // Attention has no flag: it is given a rate only in training.
  const Operand* attention_rate = node.find("dropout_p");
  if (attention_rate != nullptr && attention_rate->constant.isDouble() &&
      attention_rate->constant.toDouble() > 0)
    return true;
  const Operand* flag = find_training_flag(node);
  if (node.name == "aten::_native_batch_norm_legit_no_training") return false;
  if (flag == nullptr || !flag->constant.isBool()) return std::nullopt;
  const Operand* mean = node.find("running_mean");
  const Operand* rate = node.find("p") != nullptr ? node.find("p") : node.find("dropout");
  const bool drops = rate != nullptr && rate->constant.isDouble() && rate->constant.toDouble() > 0;
  if (!drops && (mean == nullptr || !mean->is_slot())) return std::nullopt;
  return flag->constant.toBool();
}

Slot Aliases::group_of(Slot slot) {
  while (groups_[slot] != slot) slot = groups_[slot] = groups_[groups_[slot]];
  return slot;
}

Aliases::Aliases(const Graph& graph)
    : groups_(graph.types.size()),
      reads_(groups_.size()),
      written_(groups_.size()),
      visible_(groups_.size()),
      returned_(groups_.size()) {
  std::iota(groups_.begin(), groups_.end(), 0);
  const auto count = [&](const Operand& read) { ++reads_[read.slot]; };
  for_each_read(graph.outputs, count);
  for (const Node& node : graph.nodes) for_each_read(node.operands, count);

  std::vector<bool> is_new(groups_.size());
  std::vector<std::pair<Slot, bool>> writes;
  for (const Node& node : graph.nodes) {
    const std::vector<Slot> written = written_slots(node);
    const std::optional<Slot> self = changed_and_returned(node, written);
    const bool is_private = self && is_new[*self] && reads_[*self] == 1;
    for (const Slot slot : written) writes.emplace_back(slot, !is_private);

    const bool makes_new = makes_new_tensors(node);
    std::optional<Slot> shared = self;
    const auto share = [&](Slot slot) {
      if (!graph.types[slot].is_tensor) return;
      if (shared) groups_[group_of(slot)] = group_of(*shared);
      shared = slot;
    };
    for (const Result& result : node.results) {
      for (const Slot slot : result.slots) {
        is_new[slot] = makes_new || is_private;
        if (!makes_new) share(slot);
      }
    }
    if ((shared && !self) || rebinds(node))
      for_each_read(node.operands, [&](const Operand& in) { share(in.slot); });
  }

  for (Slot slot = 0; slot < groups_.size(); ++slot) groups_[slot] = group_of(slot);
  for (const auto& [slot, is_visible] : writes) {
    written_[groups_[slot]] = true;
    if (is_visible) visible_[groups_[slot]] = true;
  }
  for_each_read(graph.outputs, [&](const Operand& read) { returned_[groups_[read.slot]] = true; });
}

}  // namespace torchc::graph
