#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "io/sink.h"

namespace torchc::profiler {

// One profiler's events, in the order in which they began. Threads may share it.
class Log {
 public:
  Log(bool records_shapes, size_t capacity)
      : records_shapes_(records_shapes), capacity_(capacity) {}

  [[nodiscard]] bool records_shapes() const { return records_shapes_; }

  // The event's place, unless the log is full. `details` are the members of a JSON object.
  std::optional<size_t> begin(const char* category, std::string_view name, std::string details);
  void end(size_t place);

  // The host's ranges, whose ids are never 0 and never repeat, even in another log.
  int64_t begin_range(std::string_view name);
  void end_range(int64_t id);

  // Ends whatever is open. Returns how many events found no room since the last pause.
  size_t pause();
  void write_chrome_trace(const io::Sink& sink);

 private:
  using Clock = std::chrono::steady_clock;

  struct Event {
    const char* category;
    std::string name;
    std::string details;
    pid_t thread;
    // Whether it ended on its own thread, after all that began there inside it.
    bool is_nested = true;
    Clock::time_point start;
    std::optional<Clock::time_point> end;
  };

  const bool records_shapes_;
  const size_t capacity_;
  std::mutex mutex_;
  std::deque<Event> events_;
  size_t settled_ = 0;  // no event before this one is open
  size_t left_out_ = 0;
  std::map<int64_t, size_t> open_ranges_;
};

}  // namespace torchc::profiler
