// How the core shows its own work to the profiler. The dispatcher's calls show by themselves.
#pragma once

#include <ATen/core/ivalue.h>

#include <atomic>
#include <memory>
#include <string_view>

namespace torchc::profiler {

class Log;

// The log of the profiler that is running, or null.
std::shared_ptr<Log> current_log();
// Returns false, having done nothing, unless the current log is `expected`.
bool replace_current_log(const Log* expected, std::shared_ptr<Log> log);

inline std::atomic<bool> has_current_log = false;
inline bool is_running() { return has_current_log.load(std::memory_order_relaxed); }

// One event, as long as its own life. With no profiler it costs one test of a flag.
class Span {
 public:
  // `category` must be a literal.
  Span(const char* category, std::string_view name, c10::ArrayRef<c10::IValue> inputs = {}) {
    if (is_running()) [[unlikely]]
      begin(category, name, inputs);
  }

 private:
  struct Open;
  struct End {
    void operator()(Open* open) const noexcept;
  };

  void begin(const char* category, std::string_view name, c10::ArrayRef<c10::IValue> inputs);

  std::unique_ptr<Open, End> open_;
};

}  // namespace torchc::profiler
