#include "profiler/profiler.h"

#include <ATen/record_function.h>

#include "io/reading.h"
#include "profiler/log.h"
#include "profiler/span.h"

namespace torchc::profiler {
namespace {

const char* category_of(at::RecordScope scope) {
  switch (scope) {
    case at::RecordScope::BACKWARD_FUNCTION: return "backward";
    case at::RecordScope::TORCHSCRIPT_FUNCTION: return "model";
    case at::RecordScope::USER_SCOPE: return "user_annotation";
    default: return "cpu_op";
  }
}

struct Observed final : at::ObserverContext {
  explicit Observed(const at::RecordFunction& call)
      : span(std::in_place, category_of(call.scope()), call.name(),
             c10::ArrayRef<c10::IValue>(call.inputs().data(), call.inputs().size())) {}

  std::optional<Span> span;
};

at::RecordFunctionCallback listener() {
  return at::RecordFunctionCallback(
      [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
        return std::make_unique<Observed>(call);
      },
      [](const at::RecordFunction& /*call*/, at::ObserverContext* context) {
        if (context != nullptr) static_cast<Observed*>(context)->span.reset();
      });
}

}  // namespace

std::shared_ptr<Profiler> Profiler::make(bool record_shapes, int64_t max_events) {
  if (max_events < 1) fail(ErrorKind::Value, "max_events must be at least 1, not {}", max_events);
  return std::make_shared<Profiler>(std::make_shared<Log>(record_shapes, max_events));
}

void Profiler::start() {
  const std::scoped_lock lock(mutex_);
  if (!replace_current_log(nullptr, log_)) {
    fail(ErrorKind::Runtime, "a profiler is running already; stop it first");
  }
  listener_ = at::addGlobalCallback(listener().needsInputs(log_->records_shapes()));
}

void Profiler::stop_listening() {
  if (listener_) at::removeCallback(*std::exchange(listener_, std::nullopt));
  replace_current_log(log_.get(), nullptr);
}

void Profiler::stop() {
  const std::scoped_lock lock(mutex_);
  stop_listening();
  if (const size_t left_out = log_->pause(); left_out > 0) {
    TORCH_WARN("the profile leaves out its last ", left_out, " events; raise max_events");
  }
}

void Profiler::export_chrome_trace(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  if (listener_) fail(ErrorKind::Runtime, "the profiler is running; stop it first");
  io::explained(fmt::format("save '{}'", path), [&] {
    io::write_atomically(path, [&](const io::Sink& sink) { log_->write_chrome_trace(sink); });
  });
}

int64_t begin_range(std::string_view name) {
  const std::shared_ptr<Log> log = is_running() ? current_log() : nullptr;
  return log ? log->begin_range(name) : 0;
}

void end_range(int64_t id) {
  if (const std::shared_ptr<Log> log = is_running() ? current_log() : nullptr) log->end_range(id);
}

}  // namespace torchc::profiler
