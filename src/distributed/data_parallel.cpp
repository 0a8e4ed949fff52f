#include "distributed/data_parallel.h"

#include <torch/csrc/autograd/custom_function.h>

#include <torch/csrc/distributed/c10d/comm.hpp>
#include <torch/csrc/distributed/c10d/reducer.hpp>
#include <unordered_set>

#include "constructors/distributed.h"
#include "distributed/engine.h"
#include "nn/tree.h"
#include "runtime/recording.h"
#include "runtime/value_tree.h"

namespace torchc::distributed {
namespace {

constexpr int64_t kMebibyte = 1 << 20;
constexpr size_t kBroadcastBytes = 250 * kMebibyte;

// Later releases added a list of bucket sizes, with no default.
template <class Reducer, class... Arguments>
std::unique_ptr<Reducer> construct(Arguments... arguments) {
  if constexpr (std::is_constructible_v<Reducer, Arguments...>) {
    return std::make_unique<Reducer>(std::move(arguments)...);
  } else {
    return std::make_unique<Reducer>(std::move(arguments)..., std::vector<int64_t>());
  }
}

int64_t bucket_bytes(const Value& cap) {
  if (cap.is_none()) return c10d::kDefaultBucketBytesCap;
  const double megabytes = cap.to_float();
  if (std::isnan(megabytes) || megabytes <= 0 || megabytes > kMebibyte) {
    fail(ErrorKind::Value, "bucket_cap_mb must be above 0 and at most {}, not {}", kMebibyte,
         megabytes);
  }
  return static_cast<int64_t>(megabytes * kMebibyte);
}

std::vector<bool> have_sparse_gradients(const nn::ModulePtr& root, at::TensorList parameters) {
  std::unordered_set<const c10::TensorImpl*> sparse;
  for (const nn::ModulePtr& module : nn::modules(root)) {
    const Value* option = module->options().find("sparse");
    if (option == nullptr || *option != Value(true)) continue;
    for (const at::Tensor& weight : nn::parameters(module, false))
      sparse.insert(weight.unsafeGetTensorImpl());
  }
  std::vector<bool> answers;
  for (const at::Tensor& parameter : parameters)
    answers.push_back(sparse.contains(parameter.unsafeGetTensorImpl()));
  return answers;
}

}  // namespace

// One node behind all of a forward's outputs, so that a backward from some of them reaches the
// parameters of the others too, which the reducer waits for.
struct JoinedOutputs : torch::autograd::Function<JoinedOutputs> {
  using Tensors = std::vector<at::Tensor>;

  static Tensors forward(torch::autograd::AutogradContext* context, at::TensorList outputs) {
    context->set_materialize_grads(false);
    Tensors copies;
    // Views of them could not be written to.
    for (const at::Tensor& output : outputs) copies.push_back(output.clone());
    return copies;
  }

  static Tensors backward(torch::autograd::AutogradContext* /*context*/, Tensors gradients) {
    return gradients;
  }
};

namespace {

Value joined(const Value& output) {
  std::vector<at::Tensor> tensors = tensors_in(output);
  auto computed = tensors | std::views::filter([](const at::Tensor& it) { return !it.is_leaf(); });
  const std::vector<at::Tensor> apart(computed.begin(), computed.end());
  if (apart.size() < 2) return output;
  std::ranges::copy(JoinedOutputs::apply(at::TensorList(apart)), computed.begin());
  return with_tensors(output, tensors);
}

class DataParallel final : public nn::Module {
 public:
  explicit DataParallel(const Arguments& arguments)
      : Module("DistributedDataParallel"),
        group_(arguments["process_group"].to_object<ProcessGroup>()),
        syncs_buffers_(arguments["forward_sync_buffers"].to_bool()),
        find_unused_(arguments["find_unused_parameters"].to_bool()) {
    const Value& cap = arguments["bucket_cap_mb"];
    const int64_t bytes = bucket_bytes(cap);
    const int64_t first_bytes = cap.is_none() ? c10d::kDefaultFirstBucketBytes : bytes;
    const bool init_sync = arguments["init_sync"].to_bool();
    add_module("module", arguments["module"].to_object<Module>());
    std::vector<at::Tensor> state = nn::parameters(child("module"));
    std::ranges::copy_if(state, std::back_inserter(trained_), &at::Tensor::requires_grad);
    const std::vector<bool> sparse = have_sparse_gradients(child("module"), trained_);
    require_alike(fmt::format("DDP(buckets={}/{}, find_unused={}, sync_buffers={}, init_sync={})",
                              first_bytes, bytes, find_unused_, syncs_buffers_, init_sync),
                  sparse, init_sync);
    if (trained_.empty()) fail(ErrorKind::Value, "the module has no parameter that requires grad");

    if (init_sync) {
      group_->engine()->watch(
          [&] { c10d::verify_params_across_processes(group_->engine(), trained_, std::nullopt); });
      std::ranges::copy(nn::buffers(child("module")), std::back_inserter(state));
      for (at::Tensor& tensor : state) tensor = tensor.detach();
      broadcast(state);
    }
    make_reducer(sparse, first_bytes, bytes, arguments["gradient_as_bucket_view"].to_bool());
  }

  Value run(nn::Inputs inputs) override {
    recording::forbid("a DistributedDataParallel's forward");
    const bool trains = at::GradMode::is_enabled();
    const bool syncs = sync_ && trains;
    if (trains) {
      if (syncs) reducer_->prepare_for_forward();
      group_->engine()->watch([&] { reducer_->rebuild_buckets(); });
    }
    if (syncs_buffers_ && buffers_may_differ_) broadcast_buffers();
    buffers_may_differ_ = syncs;
    Value output = child("module")->call(inputs);
    if (!syncs) return output;
    reducer_->prepare_for_backward(find_unused_ ? tensors_in(output) : std::vector<at::Tensor>());
    return find_unused_ ? joined(output) : output;
  }

  [[nodiscard]] nn::ModulePtr clone() const override {
    fail(ErrorKind::Value, "a DistributedDataParallel cannot be copied; copy its child \"module\"");
  }

  void set_sync(bool enabled) { sync_ = enabled; }

 private:
  // In all that will be sent.
  void require_alike(std::string_view settings, const std::vector<bool>& sparse,
                     bool init_sync) const {
    std::vector<std::pair<std::string, at::Tensor>> sent;
    auto is_sparse = sparse.begin();
    for (size_t place = 0; const at::Tensor& parameter : nn::parameters(child("module"))) {
      if (parameter.requires_grad()) {
        sent.emplace_back(fmt::format("trained parameter {} ({}strides {})", place,
                                      *is_sparse++ ? "sparse, " : "", parameter.strides().vec()),
                          parameter);
      } else if (init_sync) {
        sent.emplace_back(fmt::format("frozen parameter {}", place), parameter);
      }
      ++place;
    }
    if (init_sync || syncs_buffers_) {
      for (size_t place = 0; const at::Tensor& buffer : nn::buffers(child("module")))
        sent.emplace_back(fmt::format("buffer {}", place++), buffer);
    }
    group_->require_agreement_on_each(settings, sent);
  }

  void broadcast(const std::vector<at::Tensor>& tensors) const {
    if (tensors.empty()) return;
    const at::NoGradGuard no_grad;
    group_->engine()->watch(
        [&] { c10d::broadcast_coalesced(group_->engine(), tensors, kBroadcastBytes); });
  }

  // Their versions stay, since an earlier forward may have saved them for its backward.
  void broadcast_buffers() const {
    std::vector<at::Tensor> buffers = nn::buffers(child("module"));
    for (at::Tensor& buffer : buffers) buffer = buffer.variable_data();
    broadcast(buffers);
  }

  void make_reducer(const std::vector<bool>& sparse, int64_t first_bytes, int64_t bytes,
                    bool gradients_as_views) {
    // One bucket at first, unless buckets are never rebuilt in the order that gradients arrive.
    const auto limits = find_unused_ ? std::vector<size_t>{static_cast<size_t>(first_bytes),
                                                           static_cast<size_t>(bytes)}
                                     : std::vector<size_t>{INT64_MAX};
    auto buckets = std::get<0>(c10d::compute_bucket_assignment_by_size(trained_, limits, sparse));
    std::ranges::reverse(buckets);
    reducer_ = construct<c10d::Reducer>(
        trained_, buckets, group_->engine(), sparse, bytes, find_unused_, gradients_as_views,
        std::unordered_map<size_t, std::string>(), first_bytes, false, false);
  }

  std::shared_ptr<ProcessGroup> group_;
  bool syncs_buffers_;
  bool find_unused_;
  bool sync_ = true;
  bool buffers_may_differ_ = true;
  std::vector<at::Tensor> trained_;
  std::unique_ptr<c10d::Reducer> reducer_;
};

}  // namespace

nn::ModulePtr DistributedDataParallel(const Arguments& arguments) {
  return std::make_shared<DataParallel>(arguments);
}

void set_gradient_sync(const nn::ModulePtr& module, bool enabled) {
  auto* parallel = dynamic_cast<DataParallel*>(module.get());
  if (parallel == nullptr)
    fail(ErrorKind::Type, "expected a DistributedDataParallel, but got {}", module->class_name());
  parallel->set_sync(enabled);
}

}  // namespace torchc::distributed
