#include "capture/refusals.h"

#include <torch/library.h>

#include "runtime/error.h"
#include "runtime/recording.h"

namespace torchc::capture {
namespace {

void refuse_while_recording(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                            torch::jit::Stack* stack) {
  recording::forbid(fmt::format("{}, which reads a tensor on the host,", op.schema().name()));
  op.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, kCompositeKey),
                     stack);
}

}  // namespace

void check_replayable(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments) {
  const std::string& name = op.schema().name();
  if (op.hasTag(at::Tag::data_dependent_output) || name == "aten::is_nonzero" ||
      name == "aten::_pack_padded_sequence") {
    recording::forbid("reading a tensor's value on the host");
  }
  bool shape_varies = op.hasTag(at::Tag::dynamic_output_shape);
  if (name == "aten::index") {
    shape_varies = false;
    for_each_tensor(arguments[1],
                    [&](const at::Tensor& index) { shape_varies |= index.element_size() == 1; });
  }
  if (shape_varies) {
    fail(ErrorKind::Runtime,
         "{} cannot be captured, since the shape of its result depends on values", name);
  }
  if (name.starts_with("c10d::")) recording::forbid("talking to other processes");
}

void refuse_composite_readers() {
  // Never destroyed: that would unregister the kernels while other threads may run them.
  static auto* const any =
      new torch::Library(torch::Library::IMPL, "_", kCompositeKey, __FILE__, __LINE__);
  static auto* const aten =
      new torch::Library(torch::Library::IMPL, "aten", kCompositeKey, __FILE__, __LINE__);
  any->fallback(torch::CppFunction::makeFallthrough());
  for (const char* name :
       {"tensor_split.tensor_indices_or_sections", "_pad_packed_sequence", "lstm.data", "gru.data",
        "rnn_tanh.data", "rnn_relu.data", "ctc_loss.Tensor"}) {
    aten->impl(name, torch::CppFunction::makeFromBoxedFunction<&refuse_while_recording>());
  }
}

}  // namespace torchc::capture
