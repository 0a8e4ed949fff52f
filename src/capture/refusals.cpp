#include "capture/refusals.h"

#include "runtime/error.h"
#include "runtime/recording.h"
#include "tensor/for_each.h"

namespace torchc::capture {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_among(const c10::OperatorHandle& op, Names names) {
  constexpr std::string_view kPrefix = "aten::";
  const std::string_view name = op.schema().name();
  return name.starts_with(kPrefix) && std::ranges::count(names, name.substr(kPrefix.size())) > 0;
}

bool is_tensor_type(const c10::Argument& argument) {
  const auto is_tensor = [](const c10::TypePtr& type) {
    return type->kind() == c10::TypeKind::TensorType;
  };
  return is_tensor(argument.type()) ||
         std::ranges::any_of(argument.type()->containedTypes(), is_tensor);
}

// Any number that an operator finds in tensors counts, unless it is known to come from shapes.
bool tells_of_values(const c10::OperatorHandle& op) {
  const c10::FunctionSchema& schema = op.schema();
  if (op.hasTag(at::Tag::data_dependent_output) || is_among(op, {"_pack_padded_sequence"})) {
    return true;
  }
  if (std::ranges::none_of(schema.arguments(), is_tensor_type) ||
      std::ranges::all_of(schema.returns(), is_tensor_type)) {
    return false;
  }
  const bool is_attention =
      schema.name().starts_with("aten::") && schema.name().find("attention") != std::string::npos;
  return !is_attention &&
         !is_among(op, {"_dimI", "_dimV", "_fused_sdp_choice", "_has_same_storage_numel", "_nnz",
                        "_use_cudnn_ctc_loss", "dense_dim", "is_coalesced", "is_pinned",
                        "is_same_size", "q_per_channel_axis", "qscheme", "sparse_dim"});
}

bool shape_varies(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments) {
  if (is_among(op, {"index", "_unsafe_index"})) {
    bool has_mask = false;
    tensor::for_each_tensor(
        arguments[1], [&](const at::Tensor& index) { has_mask |= index.element_size() == 1; });
    return has_mask;
  }
  // These lack the tag in some overloads.
  return op.hasTag(at::Tag::dynamic_output_shape) ||
         is_among(op, {"_ctc_loss", "_nested_tensor_from_mask", "_unique", "_unique2", "bincount",
                       "repeat_interleave", "unique_consecutive", "unique_dim",
                       "unique_dim_consecutive"});
}

bool shows_sparsity(const c10::OperatorHandle& op) {
  return is_among(op, {"_indices", "_indices_copy", "_nnz", "_values", "_values_copy",
                       "col_indices", "col_indices_copy", "indices", "indices_copy", "row_indices",
                       "row_indices_copy", "values", "values_copy"});
}

}  // namespace

void check_replayable(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments,
                      bool sparsity_varies) {
  const std::string& name = op.schema().name();
  if (name.starts_with("c10d::")) recording::forbid("talking to other processes");
  if (tells_of_values(op)) recording::forbid("reading a tensor's value on the host");
  if (shape_varies(op, arguments)) {
    fail(ErrorKind::Runtime,
         "{} cannot be captured, since the shape of its result depends on values", name);
  }
  // Autograd itself takes sparse gradients apart, so an error would stop steps that are right.
  if (sparsity_varies && shows_sparsity(op)) {
    recording::decline("it takes apart a sparse tensor whose number of entries depends on values");
  }
}

bool keeps_sparsity(const c10::OperatorHandle& op) {
  return is_among(op, {"_coalesced_", "_sparse_coo_tensor_with_dims_and_tensors", "_to_copy",
                       "alias", "clone", "detach"});
}

// These are the composites whose code in LibTorch 2.14 asks for a tensor's data pointer.
bool reads_through_pointer(const c10::OperatorHandle& op) {
  const c10::OperatorName& name = op.operator_name();
  const bool is_packed_rnn =
      is_among(op, {"gru", "lstm", "rnn_relu", "rnn_tanh"}) && name.overload_name == "data";
  return is_packed_rnn || name.name.starts_with("aten::_sobol_engine") ||
         name.name.starts_with("aten::fbgemm_") ||
         (is_among(op, {"tensor_split"}) && name.overload_name == "tensor_indices_or_sections") ||
         (is_among(op, {"sparse_coo_tensor"}) && name.overload_name == "indices") ||
         (is_among(op, {"ctc_loss"}) && name.overload_name == "Tensor") ||
         is_among(op, {"_grid_sampler_2d_cpu_fallback_backward", "_pack_padded_sequence_backward",
                       "_pad_packed_sequence", "_reshape_from_tensor", "_rowwise_prune",
                       "_saturate_weight_to_fp16", "_wrapped_quantized_linear_prepacked",
                       "choose_qparams_optimized", "nanquantile", "quantile"});
}

}  // namespace torchc::capture
