#include "context.h"

#include <algorithm>
#include <future>

#include "cuda/devices.h"
#include "runtime/gate.h"
#include "runtime/recording.h"
#include "runtime/threads.h"

namespace torchc::capi {
namespace {

constexpr size_t kMaxWarnings = 64;

// Made in advance, since recording an error can itself run out of memory.
const Error kOutOfMemory(ErrorKind::OutOfMemory, "out of memory");
const Error kContended(ErrorKind::Handle,
                       "two calls used this context at once; give each caller its own, and in a "
                       "callback use the context that it was given");

void deliver_warnings(Context& context) noexcept {
  const std::vector<std::string> warnings = std::exchange(context.warnings, {});
  for (const std::string& warning : warnings) {
    try {
      const InsideLibrary inside;
      std::ignore = context.warning_handler->call({warning});
    } catch (...) {  // NOLINT(bugprone-empty-catch): the call that warned has already succeeded.
    }
  }
}

void run_in_modes(Context& context, c10::function_ref<void(Context&)> body) {
  if (context.is_recorded && !recording::is_active()) {
    fail(ErrorKind::Runtime, "a step that is being captured must stay on its thread");
  }
  const c10::WarningUtils::WarningHandlerGuard warnings(&context);
  const TeamGuard team;
  const ModesGuard modes(context.modes);
  body(context);
}

}  // namespace

void Context::process(const c10::Warning& warning) {
  if (warnings.size() < kMaxWarnings && std::ranges::count(warnings, warning.msg()) == 0) {
    warnings.push_back(warning.msg());
  }
}

void Context::record_current_error() noexcept {
  if (error) return;
  try {
    error = cuda::explained(current_error());
  } catch (...) {
    error = kOutOfMemory;
  }
}

torchc_context new_context(const Modes& modes, bool is_recorded) {
  auto context = std::make_shared<Context>();
  context->modes = modes;
  context->is_recorded = is_recorded;
  return {handles::insert(HandleKind::Context, {.object = std::move(context)})};
}

Entry::Entry(torchc_context ctx) noexcept
    : pin_(handles::has_kind(ctx.id, HandleKind::Context) ? ctx.id : 0, Pin::Sharing::Alone) {
  if (pin_) {
    context_ = static_cast<Context*>(pin_->payload.object.get());
    if (context_->contended.load(std::memory_order_relaxed) &&
        context_->contended.exchange(false) && !context_->error) {
      context_->error = kContended;
    }
  } else if (handles::has_kind(ctx.id, HandleKind::Context)) {
    if (const Pin busy(ctx.id); busy)
      static_cast<Context*>(busy->payload.object.get())->contended = true;
  }
}

bool run_guarded(torchc_context ctx, c10::function_ref<void(Context&)> body) noexcept {
  const Entry entry(ctx);
  Context* context = entry.get();
  if (context == nullptr || context->error) return false;
  try {
    const InsideLibrary inside;
    if (can_thread_compute()) [[likely]] {
      run_in_modes(*context, body);
    } else {
      std::async(std::launch::async, [&] { run_in_modes(*context, body); }).get();
    }
  } catch (...) {
    context->record_current_error();
  }
  if (context->warning_handler && !context->warnings.empty()) deliver_warnings(*context);
  return !context->error;
}

bool run_always(torchc_context ctx, c10::function_ref<void(Context&)> body) noexcept {
  const Entry entry(ctx);
  if (entry.get() == nullptr) return false;
  try {
    body(*entry.get());
    return true;
  } catch (...) {
    entry.get()->record_current_error();
    return false;
  }
}

void report_unavailable(torchc_context ctx, const char* reason) noexcept {
  run_guarded(ctx, [&](Context&) { throw Error(ErrorKind::Unavailable, reason); });
}

}  // namespace torchc::capi
