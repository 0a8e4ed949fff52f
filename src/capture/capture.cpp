#include "capture/capture.h"

#include "capture/recorder.h"
#include "capture/replay.h"
#include "profiler/span.h"
#include "runtime/gate.h"
#include "runtime/modes.h"
#include "runtime/recording.h"
#include "runtime/value_tree.h"

namespace torchc::capture {
namespace {

constexpr size_t kMaxVariants = 16;

// Everything about a call, but its tensors' values, that the step's operators can depend on.
Value signature_of(const Value& arguments) {
  const Modes modes = Modes::of_this_thread();
  const auto describe = [](const Value& leaf) {
    if (!leaf.is_tensor()) return Value::tuple({static_cast<int>(leaf.kind()), leaf});
    const at::Tensor& tensor = leaf.to_tensor();
    if (tensor.requires_grad() || tensor.layout() != at::kStrided || tensor.is_nested()) {
      fail(ErrorKind::Value,
           "a captured step's arguments must be dense tensors that do not require grad");
    }
    return Value::tuple({tensor.scalar_type(), tensor.device(), Value::tuple_of(tensor.sizes())});
  };
  Value::Items signature = {modes.grad, modes.inference, modes.cpu_autocast, modes.cuda_autocast};
  for (const Value& argument : arguments.items())
    signature.push_back(map_leaves(argument, describe));
  return Value::tuple(std::move(signature));
}

}  // namespace

struct Capture::Recording {
  Replay replay;
  Value result;  // its structure; the tensors are placeholders
};

// What is kept for one signature.
struct Capture::Variant {
  Value signature;
  // The step always sees these copies of its arguments, so that their addresses and strides hold.
  std::vector<at::Tensor> inputs;
  std::vector<at::Tensor> leaves;
  bool has_run = false;
  // One for each pattern of which leaves have gradients on entry.
  std::list<Recording> recordings;

  // Null if the step must be recorded.
  Recording* fitting_recording() {
    std::erase_if(recordings, [](const Recording& kept) { return !kept.replay.is_current(); });
    const auto found =
        std::ranges::find_if(recordings, &Replay::fits_gradients, &Recording::replay);
    return found == recordings.end() ? nullptr : &*found;
  }

  void take(const std::vector<at::Tensor>& arguments) const {
    for (size_t index = 0; index < inputs.size(); ++index) inputs[index].copy_(arguments[index]);
  }

  // Copies would hide a write to an argument from what shares its memory, or the reverse.
  void require_apart(const Trace& trace, const std::vector<at::Tensor>& arguments) const {
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (inputs[index].sizes() != arguments[index].sizes()) {
        fail(ErrorKind::Runtime, "a step that changes an argument's shape cannot be captured");
      }
      const auto shares = [&](const at::Tensor& other) {
        return other.is_alias_of(arguments[index]);
      };
      const bool is_shared = std::ranges::count_if(arguments, shares) > 1 ||
                             std::ranges::any_of(trace.externals, shares, &External::tensor);
      if (is_shared && (trace.writes(inputs[index]) || trace.writes(arguments[index]))) {
        fail(ErrorKind::Runtime,
             "a captured step cannot write to memory that an argument shares with another tensor "
             "that it uses");
      }
    }
  }

  // What the step did to its copies, it meant for the arguments.
  void write_back(const Trace& trace, const std::vector<at::Tensor>& arguments) const {
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (trace.writes(inputs[index])) arguments[index].copy_(inputs[index]);
    }
  }
};

Capture::Capture(Step step) : Object(kTypeName), step_(std::move(step)) {}

Capture::~Capture() = default;

std::shared_ptr<Capture> Capture::of_callback(const std::shared_ptr<Callback>& step) {
  return std::make_shared<Capture>(
      [step](const Value::Items& arguments) { return step->call(arguments); });
}

std::shared_ptr<Capture> Capture::of_module(const nn::ModulePtr& module) {
  return std::make_shared<Capture>(
      [module](const Value::Items& arguments) { return module->call({arguments, {}}); });
}

Capture::Variant* Capture::find_variant(const Value& signature) {
  if (const uint64_t now = recording::epoch(); std::exchange(epoch_, now) != now) variants_.clear();
  const auto found = std::ranges::find(variants_, signature, &Variant::signature);
  if (found == variants_.end()) return nullptr;
  variants_.splice(variants_.begin(), variants_, found);
  return &variants_.front();
}

Capture::Variant& Capture::variant_for(const Value& arguments) {
  Value signature = signature_of(arguments);
  if (Variant* known = find_variant(signature)) return *known;
  Variant variant{.signature = std::move(signature)};
  for (const at::Tensor& tensor : tensors_in(arguments))
    variant.inputs.push_back(at::empty_like(tensor));
  if (variants_.size() == kMaxVariants) variants_.pop_back();
  return variants_.emplace_front(std::move(variant));
}

Value Capture::record_step(Variant& variant, const Value& arguments) {
  const profiler::Span span("capture", "record");
  variant.take(tensors_in(arguments));
  Value result;
  Trace trace = record(
      [&] {
        result = step_(with_tensors(arguments, variant.inputs).items());
        return tensors_in(result);
      },
      variant.leaves);
  ++recordings_;
  std::vector<at::Tensor> outputs = tensors_in(result);
  try {
    variant.require_apart(trace, tensors_in(arguments));
  } catch (const Error&) {
    variants_.pop_front();
    throw;
  }
  variant.write_back(trace, tensors_in(arguments));
  // A first run may make state, such as an accumulator, that later ones only use.
  if (std::exchange(variant.has_run, true) && trace.is_complete) {
    const Value structure = with_tensors(result, std::vector(outputs.size(), at::empty({0})));
    if (variant.recordings.size() == kMaxVariants) variant.recordings.pop_front();
    variant.recordings.push_back({Replay(std::move(trace)), structure});
  }
  for (at::Tensor& output : outputs) output = output.detach().clone();
  return with_tensors(result, outputs);
}

std::vector<at::Tensor> Capture::replay(const Variant& variant, Recording& recording,
                                        const std::vector<at::Tensor>& arguments) {
  variant.take(arguments);
  variant.require_apart(recording.replay.trace(), arguments);
  std::vector<at::Tensor> outputs = recording.replay.run();
  variant.write_back(recording.replay.trace(), arguments);
  ++replays_;
  cuda_graph_replays_ += recording.replay.used_cuda_graph() ? 1 : 0;
  return outputs;
}

Value Capture::run(const std::optional<Value>& arguments) {
  const std::scoped_lock lock(mutex_);
  const LockedAcrossCallbacks locked;
  const Value given = arguments && !arguments->is_none() ? *arguments : Value::tuple({});
  Variant& variant = variant_for(given);
  Recording* recording = variant.fitting_recording();
  if (recording == nullptr) return record_step(variant, given);
  return with_tensors(recording->result, replay(variant, *recording, tensors_in(given)));
}

at::Tensor Capture::try_replay(at::TensorList arguments) {
  const std::scoped_lock lock(mutex_);
  Variant* variant = find_variant(signature_of(Value::list_of(arguments)));
  Recording* recording = variant != nullptr ? variant->fitting_recording() : nullptr;
  if (recording == nullptr || !recording->result.is_tensor()) return {};
  return replay(*variant, *recording, arguments.vec()).front();
}

Value Capture::stats() {
  const std::scoped_lock lock(mutex_);
  return Value::dict({{"recordings", recordings_},
                      {"replays", replays_},
                      {"cuda_graph_replays", cuda_graph_replays_}});
}

}  // namespace torchc::capture
