#pragma once

#include <c10/core/AutogradState.h>
#include <c10/core/ScalarType.h>
#include <c10/core/Stream.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <optional>

namespace torchc {

// The switches that LibTorch keeps for each thread, as data that can follow a caller around.
struct Modes {
  bool grad = true;
  bool inference = false;
  std::optional<at::ScalarType> cpu_autocast;
  std::optional<at::ScalarType> cuda_autocast;
  std::optional<c10::Stream> stream;  // absent: whichever is current

  static Modes of_this_thread();

  [[nodiscard]] std::optional<at::ScalarType>& autocast(at::Device device);
};

inline bool is_grad_enabled(const Modes& modes) { return modes.grad && !modes.inference; }
inline void set_grad_enabled(Modes& modes, bool enabled) { modes.grad = enabled; }
inline bool is_inference_mode(const Modes& modes) { return modes.inference; }
inline void set_inference_mode(Modes& modes, bool enabled) { modes.inference = enabled; }

// Puts this thread in `modes`, and back afterwards.
class ModesGuard {
 public:
  explicit ModesGuard(const Modes& modes);
  ModesGuard(const ModesGuard&) = delete;
  ModesGuard& operator=(const ModesGuard&) = delete;
  ~ModesGuard();

 private:
  // The rare modes cost more to switch, so they are only touched when they differ.
  struct RareModes;

  c10::AutogradState& state_ = c10::AutogradState::get_tls_state();
  bool previous_grad_ = state_.get_grad_mode();
  std::unique_ptr<RareModes> rare_;
};

}  // namespace torchc
