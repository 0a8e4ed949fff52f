#include "capture/capture.h"

#include <unordered_set>

#include "capture/recorder.h"
#include "capture/replay.h"
#include "capture/signature.h"
#include "profiler/span.h"
#include "runtime/gate.h"
#include "runtime/value_tree.h"

namespace torchc::capture {
namespace {

constexpr size_t kMaxVariants = 16;
// One run can be special, as when it makes state or follows a change. Two in a row are the rule.
constexpr int kObstaclesToWarn = 2;

using Identities = std::unordered_set<const c10::TensorImpl*>;

bool are_among(const std::vector<at::Tensor>& tensors, const std::vector<at::Tensor>& known) {
  Identities seen;
  for (const at::Tensor& tensor : known) seen.insert(tensor.unsafeGetTensorImpl());
  return std::ranges::all_of(
      tensors, [&](const at::Tensor& each) { return seen.contains(each.unsafeGetTensorImpl()); });
}

}  // namespace

struct Capture::Recording {
  Replay replay;
  Value result;  // its structure; the tensors are placeholders
};

// What is kept for one signature.
struct Capture::Variant {
  Signature signature;
  // Of the latest run of the host's code, unless one of them has changed since.
  std::optional<Dependencies> last_run;
  std::vector<Trace::Gradient> last_gradients;
  std::vector<at::Tensor> leaves;
  // One for each pattern of the leaves' gradients on entry.
  std::list<Recording> recordings;
  int obstacles_in_a_row = 0;

  // Null if the step must be recorded.
  Recording* fitting_recording(at::TensorList arguments) {
    const auto fits = [&](const Recording& kept) { return kept.replay.trace().fits(arguments); };
    const auto found = std::ranges::find_if(recordings, fits);
    if (found == recordings.end()) return nullptr;
    if (found->replay.trace().dependencies.first_change().empty()) return &*found;
    recordings.clear();
    last_run.reset();
    return nullptr;
  }

  // A variable of the host's can hold a gradient only if the run before met that tensor too.
  void pin_gradients(std::vector<Trace::Gradient>& gradients) {
    Identities met;
    for (const Trace::Gradient& each : last_gradients) met.insert(each.tensor._unsafe_get_target());
    if (last_run) {
      for (const External& each : last_run->tensors())
        met.insert(each.tensor.unsafeGetTensorImpl());
    }
    std::unordered_map<const c10::TensorImpl*, int> owners;
    for (const Trace::Gradient& each : gradients) ++owners[each.tensor._unsafe_get_target()];
    for (Trace::Gradient& each : gradients) {
      const c10::TensorImpl* identity = each.tensor._unsafe_get_target();
      each.is_pinned = met.contains(identity) || owners[identity] > 1;
    }
    last_gradients = gradients;
  }

  // A run is kept if the one before it took the same from outside. A first run may make state, such
  // as an accumulator, that later ones only use. A step that hands a new tensor on to its next run
  // never repeats.
  bool should_keep(Recorded& run) {
    const bool has_new_leaves = !are_among(run.leaves, leaves);
    leaves = std::move(run.leaves);
    pin_gradients(run.trace.gradients);
    const Dependencies& dependencies = run.trace.dependencies;
    if (last_run && run.obstacle.empty() && dependencies.has_tensor_beyond(*last_run)) {
      run.obstacle =
          "each run uses other tensors from outside; pass them as arguments, or write "
          "to the same ones in place";
    }
    obstacles_in_a_row =
        run.obstacle.empty() ? 0 : std::min(obstacles_in_a_row + 1, kObstaclesToWarn + 1);
    if (obstacles_in_a_row == kObstaclesToWarn) {
      TORCH_WARN("a captured step is run and not replayed, since ", run.obstacle);
    }
    const bool repeats = std::exchange(last_run, dependencies).has_value();
    return repeats && !has_new_leaves && run.obstacle.empty();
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

Capture::Variant* Capture::find_variant(const Signature& signature) {
  const auto found = std::ranges::find(variants_, signature, &Variant::signature);
  if (found == variants_.end()) return nullptr;
  variants_.splice(variants_.begin(), variants_, found);
  return &variants_.front();
}

Capture::Variant& Capture::variant_for(const Value& arguments) {
  Signature signature(arguments.items());
  if (Variant* known = find_variant(signature)) return *known;
  if (variants_.size() == kMaxVariants) variants_.pop_back();
  return variants_.emplace_front(Variant{.signature = std::move(signature)});
}

Value Capture::record_step(Variant& variant, const Value& arguments) {
  const profiler::Span span("capture", "record");
  if (variant.last_run && !variant.last_run->first_change().empty()) variant.last_run.reset();
  Value result;
  Recorded run = record(
      [&](const std::vector<at::Tensor>& tensors) {
        result = step_(with_tensors(arguments, tensors).items());
        return tensors_in(result);
      },
      tensors_in(arguments), variant.leaves);
  ++recordings_;
  std::vector<at::Tensor> outputs = tensors_in(result);
  if (variant.should_keep(run)) {
    const Value structure = with_tensors(result, std::vector(outputs.size(), at::empty({0})));
    if (variant.recordings.size() == kMaxVariants) variant.recordings.pop_front();
    variant.recordings.push_back({Replay(std::move(run.trace)), structure});
  }
  for (at::Tensor& output : outputs) output = output.detach().clone();
  return with_tensors(result, outputs);
}

std::vector<at::Tensor> Capture::replay(Recording& recording, at::TensorList arguments) {
  std::vector<at::Tensor> outputs = recording.replay.run(arguments);
  ++replays_;
  cuda_graph_replays_ += recording.replay.used_cuda_graph() ? 1 : 0;
  return outputs;
}

Value Capture::run(const std::optional<Value>& arguments) {
  const std::scoped_lock lock(mutex_);
  const LockedAcrossCallbacks locked;
  const Value given = arguments && !arguments->is_none() ? *arguments : Value::tuple({});
  Variant& variant = variant_for(given);
  const std::vector<at::Tensor> tensors = tensors_in(given);
  Recording* recording = variant.fitting_recording(tensors);
  if (recording == nullptr) return record_step(variant, given);
  return with_tensors(recording->result, replay(*recording, tensors));
}

at::Tensor Capture::try_replay(at::TensorList arguments) {
  const std::scoped_lock lock(mutex_);
  Variant* variant = find_variant(Signature(Value::Items(arguments.begin(), arguments.end())));
  Recording* recording = variant != nullptr ? variant->fitting_recording(arguments) : nullptr;
  if (recording == nullptr || !recording->result.is_tensor()) return {};
  return replay(*recording, arguments).front();
}

Value Capture::stats() {
  const std::scoped_lock lock(mutex_);
  return Value::dict({{"recordings", recordings_},
                      {"replays", replays_},
                      {"cuda_graph_replays", cuda_graph_replays_}});
}

}  // namespace torchc::capture
