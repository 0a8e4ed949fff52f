#pragma once

#include <c10/core/AutogradState.h>
#include <c10/core/ScalarType.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <optional>

namespace torchc {

// The switches that LibTorch keeps for each thread, as data that can follow a caller around.
struct Modes {
  bool grad = true;
  bool inference = false;
  std::optional<at::ScalarType> cpu_autocast;
  std::optional<at::ScalarType> cuda_autocast;
  std::optional<c10::Stream> stream;         // absent: whichever is current
  std::optional<c10::Stream> device_stream;  // the default one of the device that was chosen

  static Modes of_this_thread();

  [[nodiscard]] std::optional<at::ScalarType>& autocast(at::Device device);
};

inline bool is_grad_enabled(const Modes& modes) { return modes.grad && !modes.inference; }
inline void set_grad_enabled(Modes& modes, bool enabled) { modes.grad = enabled; }
inline bool is_inference_mode(const Modes& modes) { return modes.inference; }
inline void set_inference_mode(Modes& modes, bool enabled) { modes.inference = enabled; }

inline bool is_thread_autocasting() {
  constexpr c10::DispatchKeySet kAutocast(
      {c10::DispatchKey::AutocastCPU, c10::DispatchKey::AutocastCUDA});
  return !c10::impl::tls_local_dispatch_key_set().excluded_.has_all(kAutocast);
}

// Puts this thread in `modes`, and back afterwards.
class ModesGuard {
 public:
  explicit ModesGuard(const Modes& modes) {
    if (modes.stream) enter_stream(*modes.stream);
    if (modes.cpu_autocast || modes.cuda_autocast ||
        modes.inference != state_.get_inference_mode() || is_thread_autocasting()) [[unlikely]] {
      enter_rare_modes(modes);
    }
    state_.set_grad_mode(is_grad_enabled(modes));
  }
  ModesGuard(const ModesGuard&) = delete;
  ModesGuard& operator=(const ModesGuard&) = delete;
  ~ModesGuard() {
    rare_.reset();
    state_.set_grad_mode(previous_grad_);
  }

 private:
  // The rare modes cost more to switch, so they are only touched when they differ.
  struct RareModes;
  struct Leave {
    void operator()(RareModes* modes) const noexcept;
  };

  void enter_stream(const c10::Stream& stream);
  void enter_rare_modes(const Modes& modes);

  c10::AutogradState& state_ = c10::AutogradState::get_tls_state();
  bool previous_grad_ = state_.get_grad_mode();
  c10::OptionalStreamGuard stream_;
  std::unique_ptr<RareModes, Leave> rare_;
};

}  // namespace torchc
