#include "distributed/data_parallel.h"

#include <torch/csrc/distributed/c10d/comm.hpp>
#include <torch/csrc/distributed/c10d/reducer.hpp>

#include "constructors/distributed.h"
#include "nn/tree.h"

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

void collect_tensors(const Value& value, std::vector<at::Tensor>& tensors) {
  if (value.is_tensor()) tensors.push_back(value.to_tensor());
  if (value.is_sequence()) {
    for (const Value& item : value.items()) collect_tensors(item, tensors);
  } else if (value.is_dict()) {
    for (const auto& entry : value.entries()) collect_tensors(entry.second, tensors);
  }
}

class DataParallel final : public nn::Module {
 public:
  explicit DataParallel(const Arguments& arguments)
      : Module("DistributedDataParallel"),
        group_(arguments["process_group"].to_object<ProcessGroup>()),
        broadcast_buffers_(arguments["broadcast_buffers"].to_bool()),
        find_unused_(arguments["find_unused_parameters"].to_bool()) {
    const double megabytes = arguments["bucket_cap_mb"].to_float();
    if (std::isnan(megabytes) || megabytes <= 0 || megabytes > kMebibyte) {
      fail(ErrorKind::Value, "bucket_cap_mb must be above 0 and at most {}, not {}", kMebibyte,
           megabytes);
    }
    add_module("module", arguments["module"].to_object<Module>());
    const std::vector<at::Tensor> all = nn::parameters(child("module"), true);
    std::ranges::copy_if(all, std::back_inserter(trained_), &at::Tensor::requires_grad);
    if (trained_.empty()) fail(ErrorKind::Value, "the module has no parameter that requires grad");

    const at::NoGradGuard no_grad;
    reporting_peers([&] {
      c10d::verify_params_across_processes(group_->engine(), trained_, std::nullopt);
      broadcast(all);
      broadcast(nn::buffers(child("module"), true));
    });
    make_reducer(static_cast<int64_t>(megabytes * kMebibyte),
                 arguments["gradient_as_bucket_view"].to_bool());
  }

  Value run(nn::Inputs inputs) override {
    const bool syncs = sync_ && at::GradMode::is_enabled();
    reporting_peers([&] {
      if (syncs) reducer_->prepare_for_forward();
      if (at::GradMode::is_enabled()) reducer_->rebuild_buckets();
      const at::NoGradGuard no_grad;
      if (broadcast_buffers_ && buffers_may_differ_) broadcast(nn::buffers(child("module"), true));
    });
    buffers_may_differ_ = syncs;
    Value output = child("module")->call(inputs);
    if (syncs) {
      std::vector<at::Tensor> outputs;
      if (find_unused_) collect_tensors(output, outputs);
      reducer_->prepare_for_backward(outputs);
    }
    return output;
  }

  [[nodiscard]] nn::ModulePtr clone() const override {
    fail(ErrorKind::Value, "a DistributedDataParallel cannot be copied; copy its child \"module\"");
  }

  void set_sync(bool enabled) { sync_ = enabled; }

 private:
  void broadcast(const std::vector<at::Tensor>& tensors) const {
    std::vector<at::Tensor> detached;
    detached.reserve(tensors.size());
    for (const at::Tensor& tensor : tensors) detached.push_back(tensor.detach());
    if (!detached.empty()) c10d::broadcast_coalesced(group_->engine(), detached, kBroadcastBytes);
  }

  void make_reducer(int64_t bucket_bytes, bool gradients_as_views) {
    const std::vector<bool> sparse(trained_.size(), false);
    // One bucket at first, unless buckets are never rebuilt in the order that gradients arrive.
    const auto limits = find_unused_ ? std::vector<size_t>{c10d::kDefaultFirstBucketBytes,
                                                           static_cast<size_t>(bucket_bytes)}
                                     : std::vector<size_t>{INT64_MAX};
    auto buckets = std::get<0>(c10d::compute_bucket_assignment_by_size(trained_, limits, sparse));
    std::ranges::reverse(buckets);
    reducer_ = construct<c10d::Reducer>(trained_, buckets, group_->engine(), sparse, bucket_bytes,
                                        find_unused_, gradients_as_views,
                                        std::unordered_map<size_t, std::string>(),
                                        int64_t{c10d::kDefaultFirstBucketBytes}, false, false);
  }

  std::shared_ptr<ProcessGroup> group_;
  bool broadcast_buffers_;
  bool find_unused_;
  bool sync_ = true;
  bool buffers_may_differ_ = false;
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
