#include "tuning/route.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include "profiler/span.h"
#include "runtime/modes.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

using Key = c10::DispatchKey;
constexpr c10::DispatchKeySet kCpu(Key::CPU);
constexpr c10::DispatchKeySet kAutocast({Key::AutocastCPU, Key::AutocastCUDA});
constexpr c10::DispatchKeySet kOrdinary =
    kCpu | kAutocast |
    c10::DispatchKeySet({Key::AutogradCPU, Key::ADInplaceOrView, Key::BackendSelect});

// Whether it needs a gradient, or carries a tangent.
bool is_differentiated(const at::Tensor& tensor) {
  return tensor.unsafeGetTensorImpl()->autograd_meta() != nullptr &&
         (tensor.requires_grad() || tensor._fw_grad(0).defined());
}

// A profiler sees only the dispatcher's calls.
bool is_unwatched(c10::DispatchKeySet keys) {
  return are_ordinary(keys) && !profiler::is_running();
}

}  // namespace

bool are_ordinary(c10::DispatchKeySet keys) { return (keys | kOrdinary) == kOrdinary; }

bool can_skip_dispatcher(const at::Tensor& tensor) {
  return enabled() &&
         is_unwatched(tensor.key_set() | c10::impl::tls_local_dispatch_key_set().included_) &&
         tensor.has_storage() && !is_differentiated(tensor) &&
         !tensor.unsafeGetTensorImpl()->is_wrapped_number();
}

void Route::note_tensor(const at::Tensor& tensor) {
  tensors_keys_ = tensors_keys_ | tensor.key_set();
  needs_autograd_ = needs_autograd_ || is_differentiated(tensor);
}

c10::DispatchKeySet Route::skip(c10::DispatchKeySet keys) {
  if (needs_autograd_ || !enabled() || tensors_keys_.has_backend(c10::BackendComponent::CUDABit))
    return {};
  thread_ = &c10::impl::raw_local_dispatch_key_set;
  excluded_before_ = thread_->excluded();
  // That layer is absent for inference tensors, and in inference mode.
  const bool has_layer = tensors_keys_.empty() || tensors_keys_.has(Key::AutogradFunctionality);
  if (has_layer && !excluded_before_.has(Key::AutogradFunctionality))
    thread_->set_excluded(excluded_before_ | keys);
  const bool is_direct =
      is_unwatched(tensors_keys_ | thread_->included()) && !is_thread_autocasting();
  return is_direct ? tensors_keys_ & kCpu : c10::DispatchKeySet();
}

bool Route::take_over_versions() {
  if (!tensors_keys_.has(Key::ADInplaceOrView) || excluded_before_.has(Key::ADInplaceOrView))
    return false;
  thread_->set_excluded(thread_->excluded().add(Key::ADInplaceOrView));
  return true;
}

void count_write(const at::Tensor& written) { written.unsafeGetTensorImpl()->bump_version(); }

bool has_layer_above_backend(const char* name, const char* overload) {
  return c10::Dispatcher::singleton()
      .findSchemaOrThrow(name, overload)
      .hasKernelForDispatchKey(Key::BackendSelect);
}

}  // namespace torchc::tuning
