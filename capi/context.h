#pragma once

#include <c10/util/Exception.h>
#include <c10/util/FunctionRef.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/callback.h"
#include "runtime/modes.h"
#include "scopes.h"
#include "torchc/types.h"

namespace torchc::capi {

struct Context final : c10::WarningHandler {
  Modes modes;
  Scopes scopes;
  std::optional<Error> error;
  std::vector<std::string> warnings;
  std::string taken_warning;
  std::shared_ptr<Callback> warning_handler;
  // Made for a callback of a step that is being recorded, which only its thread can see.
  bool is_recorded = false;
  // Set by a second caller that found the context busy, and so could not store its error.
  std::atomic<bool> contended = false;

  void process(const c10::Warning& warning) override;
  // Keeps the first error. Call in a catch block.
  void record_current_error() noexcept;
};

torchc_context new_context(const Modes& modes, bool is_recorded = false);

// Sole use of a context, for the length of one call.
class Entry {
 public:
  explicit Entry(torchc_context ctx) noexcept;

  // Null if the context is not live, or is busy.
  [[nodiscard]] Context* get() const { return context_; }

 private:
  Pin pin_;
  Context* context_ = nullptr;
};

// Runs `body` in the context's modes, unless it has failed. Whatever is thrown becomes its error.
bool run_guarded(torchc_context ctx, c10::function_ref<void(Context&)> body) noexcept;

// Like run_guarded, for clean-up: `body` runs in a failed context too, and in no particular mode.
bool run_always(torchc_context ctx, c10::function_ref<void(Context&)> body) noexcept;

// The result of `body`, or a zero one on failure. A `body` with no result gives a bool.
template <class Body>
auto guarded(torchc_context ctx, const Body& body) noexcept {
  using Result = std::invoke_result_t<Body, Context&>;
  if constexpr (std::is_void_v<Result>) {
    return run_guarded(ctx, body);
  } else {
    Result result{};
    run_guarded(ctx, [&](Context& context) { result = body(context); });
    return result;
  }
}

void report_unavailable(torchc_context ctx, const char* reason) noexcept;

}  // namespace torchc::capi
