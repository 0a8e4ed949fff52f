#include "runtime/modes.h"

#include <ATen/autocast_mode.h>
#include <c10/core/InferenceMode.h>

#include "runtime/error.h"

namespace torchc {
namespace {

std::optional<at::ScalarType> thread_autocast(at::DeviceType device) {
  if (!at::autocast::is_autocast_enabled(device)) return std::nullopt;
  return at::autocast::get_autocast_dtype(device);
}

void set_thread_autocast(at::DeviceType device, std::optional<at::ScalarType> dtype) {
  at::autocast::set_autocast_enabled(device, dtype.has_value());
  if (dtype) at::autocast::set_autocast_dtype(device, *dtype);
}

}  // namespace

Modes Modes::of_this_thread() {
  const c10::AutogradState& state = c10::AutogradState::get_tls_state();
  return {.grad = state.get_grad_mode(),
          .inference = state.get_inference_mode(),
          .cpu_autocast = thread_autocast(at::kCPU),
          .cuda_autocast = thread_autocast(at::kCUDA)};
}

std::optional<at::ScalarType>& Modes::autocast(at::Device device) {
  if (device.is_cpu()) return cpu_autocast;
  if (device.is_cuda()) return cuda_autocast;
  fail(ErrorKind::Value, "autocast is for cpu and cuda, not {}", device.str());
}

struct ModesGuard::RareModes {
  explicit RareModes(const Modes& modes) : inference(modes.inference) {
    set_thread_autocast(at::kCPU, modes.cpu_autocast);
    set_thread_autocast(at::kCUDA, modes.cuda_autocast);
  }
  RareModes(const RareModes&) = delete;
  RareModes& operator=(const RareModes&) = delete;
  ~RareModes() {
    set_thread_autocast(at::kCPU, previous.cpu_autocast);
    set_thread_autocast(at::kCUDA, previous.cuda_autocast);
    // Cached casts of weights would go stale at the next optimizer step.
    if (autocasting) at::autocast::clear_cache();
  }

  Modes previous = Modes::of_this_thread();
  c10::InferenceMode inference;
  bool autocasting = false;
};

void ModesGuard::enter_stream(const c10::Stream& stream) { stream_.reset_stream(stream); }

void ModesGuard::enter_rare_modes(const Modes& modes) {
  rare_.reset(new RareModes(modes));
  rare_->autocasting = modes.cpu_autocast || modes.cuda_autocast;
}

void ModesGuard::Leave::operator()(RareModes* modes) const noexcept { delete modes; }

}  // namespace torchc
