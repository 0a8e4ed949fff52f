// LibTorch's own profiler belongs to the thread that started it, which a goroutine cannot promise
// to be on when it stops. This one listens to the same RecordFunction calls, on every thread.
#pragma once

#include <mutex>
#include <optional>

#include "runtime/object.h"

namespace torchc::profiler {

class Log;

// docs/profiling.md says what it records.
class Profiler : public Object {
 public:
  static constexpr std::string_view kTypeName = "profiler";

  static std::shared_ptr<Profiler> make(bool record_shapes, int64_t max_events);
  explicit Profiler(std::shared_ptr<Log> log) : Object(kTypeName), log_(std::move(log)) {}
  ~Profiler() override { stop_listening(); }

  void start();
  void stop();
  void export_chrome_trace(std::string_view path);

 private:
  void stop_listening();

  std::mutex mutex_;
  std::shared_ptr<Log> log_;
  std::optional<uint64_t> listener_;  // present while it runs
};

int64_t begin_range(std::string_view name);
void end_range(int64_t id);

}  // namespace torchc::profiler
