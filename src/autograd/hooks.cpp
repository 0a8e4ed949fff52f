#include "autograd/hooks.h"

#include <torch/csrc/autograd/variable.h>

#include <mutex>

#include "runtime/gate.h"
#include "runtime/recording.h"

namespace torchc::autograd {
namespace {

// A callback that can be switched off, even while a backward pass runs.
class Switchable : public std::enable_shared_from_this<Switchable> {
 public:
  explicit Switchable(std::shared_ptr<Callback> callback) : callback_(std::move(callback)) {}

  // None once it is off.
  Value call(const at::Tensor& tensor) const {
    const std::shared_ptr<Callback> callback = current();
    if (!callback) return {};
    if (recording::is_active() && !recording::Listener::current().was_made_by_step(serial_)) {
      recording::Listener::current().depend_on("a hook", [self = weak_from_this()] {
        const auto hook = self.lock();
        return hook && hook->current();
      });
    }
    return callback->call({tensor});
  }

  void switch_off() {
    std::shared_ptr<Callback> removed;  // outlives the lock, since its destructor is the host's
    const std::lock_guard lock(mutex_);
    removed.swap(callback_);
  }

 private:
  std::shared_ptr<Callback> current() const {
    const std::lock_guard lock(mutex_);
    return callback_;
  }

  int64_t serial_ = recording::next_serial();
  mutable std::mutex mutex_;
  std::shared_ptr<Callback> callback_;
};

std::shared_ptr<Hook> removable(const std::weak_ptr<Switchable>& registered) {
  return std::make_shared<Hook>([registered] {
    if (const auto hook = registered.lock()) hook->switch_off();
  });
}

// A tensor has room for one such hook, so this one runs all of ours.
struct AfterAccumulation final : torch::autograd::PostAccumulateGradHook {
  void operator()(const at::Tensor& tensor) override {
    const LockedAcrossCallbacks by_accumulator;
    // A copy, because a hook may register another.
    for (const auto& hook : std::vector(hooks)) hook->call(tensor);
  }

  std::vector<std::shared_ptr<Switchable>> hooks;
};

void require_grad(const at::Tensor& tensor) {
  if (!tensor.requires_grad()) {
    fail(ErrorKind::Runtime, "a hook needs a tensor that requires gradients");
  }
}

}  // namespace

size_t hooks_ever_registered(const at::Tensor& tensor) {
  const torch::autograd::AutogradMeta* meta = torch::autograd::impl::get_autograd_meta(tensor);
  if (meta == nullptr) return 0;
  const auto* after = dynamic_cast<const AfterAccumulation*>(meta->post_acc_grad_hooks_.get());
  return (meta->cpp_hooks_list_ ? meta->cpp_hooks_list_->size() : 0) +
         (after != nullptr ? after->hooks.size() : 0);
}

std::shared_ptr<Hook> register_hook(const at::Tensor& self, std::shared_ptr<Callback> callback) {
  require_grad(self);
  auto hook = std::make_shared<Switchable>(std::move(callback));
  self.register_hook([hook](const at::Tensor& grad) -> at::Tensor {
    const at::Tensor replacement = hook->call(grad).to_optional_tensor();
    if (replacement.defined() && !grad.defined()) {
      fail(ErrorKind::Runtime, "a hook cannot replace a gradient that is None");
    }
    return replacement;
  });
  return removable(hook);
}

std::shared_ptr<Hook> register_post_accumulate_grad_hook(const at::Tensor& self,
                                                         std::shared_ptr<Callback> callback) {
  require_grad(self);
  if (!self.is_leaf()) fail(ErrorKind::Runtime, "only a leaf accumulates gradients");
  if (!torch::autograd::impl::post_acc_grad_hooks(self)) {
    torch::autograd::impl::set_post_acc_grad_hooks(self, std::make_unique<AfterAccumulation>());
  }
  auto& all = dynamic_cast<AfterAccumulation&>(*torch::autograd::impl::post_acc_grad_hooks(self));
  return removable(all.hooks.emplace_back(std::make_shared<Switchable>(std::move(callback))));
}

}  // namespace torchc::autograd
