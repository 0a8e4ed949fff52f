#include "boundary.h"
#include "runtime/libtorch_version.h"
#include "runtime/startup.h"
#include "torchc/context.h"
#include "tuning/processor.h"

using namespace torchc;
using namespace torchc::capi;

namespace {

const Error kNoError(ErrorKind::None, "");
const Error kUnusable(
    ErrorKind::Handle,
    "the context has been released, was never issued, or is busy with another call");

template <class Read>
auto read_error(torchc_context ctx, const Read& read) {
  const Entry entry(ctx);
  if (entry.get() == nullptr) return read(kUnusable);
  const std::optional<Error>& error = entry.get()->error;
  return read(error ? *error : kNoError);
}

}  // namespace

torchc_context torchc_context_new() {
  try {
    if (libtorch_mismatch()) {
      const torchc_context unusable = new_context({});
      run_always(unusable, [](Context& context) { context.error = libtorch_mismatch(); });
      return unusable;
    }
    start_library();
    const torchc_context ctx = new_context({});
    if (tuning::bad_setting())
      run_always(ctx, [](Context& context) { context.error = tuning::bad_setting(); });
    return ctx;
  } catch (...) {
    return {};
  }
}

bool torchc_failed(torchc_context ctx) { return torchc_error_get_kind(ctx) != TORCHC_ERROR_NONE; }

torchc_error_kind torchc_error_get_kind(torchc_context ctx) {
  return read_error(ctx, [](const Error& error) { return enum_to_c(error.kind()); });
}

const char* torchc_error_message(torchc_context ctx) {
  return read_error(ctx, [](const Error& error) { return error.what(); });
}

uint64_t torchc_error_tag(torchc_context ctx) {
  return read_error(ctx, [](const Error& error) { return error.tag(); });
}

void torchc_error_clear(torchc_context ctx) {
  run_always(ctx, [](Context& context) { context.error = libtorch_mismatch(); });
}

void torchc_error_set(torchc_context ctx, torchc_error_kind kind, const char* message,
                      uint64_t tag) {
  run_always(ctx, [&](Context&) {
    if (kind == TORCHC_ERROR_NONE) fail(ErrorKind::Value, "kind: an error cannot be of kind none");
    throw Error(in<ErrorKind>(kind, "kind"), in<std::string>(message, "message"), tag);
  });
}

const char* torchc_warning_take(torchc_context ctx) {
  const char* text = nullptr;
  run_always(ctx, [&](Context& context) {
    if (context.warnings.empty()) return;
    context.taken_warning = std::move(context.warnings.front());
    context.warnings.erase(context.warnings.begin());
    text = context.taken_warning.c_str();
  });
  return text;
}

bool torchc_warning_set_handler(torchc_context ctx, torchc_callback handler) {
  return guarded(ctx, [&](Context& context) {
    context.warning_handler = optional_in<std::shared_ptr<Callback>>(handler, "handler");
  });
}
