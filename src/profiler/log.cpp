#include "profiler/log.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>
#include <utility>

namespace torchc::profiler {
namespace {

constexpr size_t kBufferedBytes = 1 << 20;

// A name that is not UTF-8 must not cost the whole trace.
std::string json_name(const std::string& name) {
  return nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string microseconds(std::chrono::nanoseconds time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

}  // namespace

std::optional<size_t> Log::begin(const char* category, std::string_view name, std::string details) {
  Event event{category, std::string(name), std::move(details), gettid()};
  const std::scoped_lock lock(mutex_);
  if (events_.size() == capacity_) {
    ++left_out_;
    return std::nullopt;
  }
  events_.emplace_back(std::move(event)).start = Clock::now();
  return events_.size() - 1;
}

void Log::end(size_t place) {
  const Clock::time_point now = Clock::now();
  const pid_t thread = gettid();
  const std::scoped_lock lock(mutex_);
  Event& event = events_[place];
  if (event.end) return;
  event.end = now;
  if (event.thread != thread) event.is_nested = false;
}

int64_t Log::begin_range(std::string_view name) {
  static std::atomic<int64_t> last_id = 0;
  const auto place = begin("user_annotation", name, "");
  if (!place) return 0;
  const std::scoped_lock lock(mutex_);
  return open_ranges_.emplace(++last_id, *place).first->first;
}

void Log::end_range(int64_t id) {
  std::unique_lock lock(mutex_);
  const auto found = open_ranges_.find(id);
  if (found == open_ranges_.end()) return;
  const size_t place = found->second;
  Event& event = events_[place];
  event.is_nested = std::none_of(std::next(found), open_ranges_.end(), [&](const auto& later) {
    return events_[later.second].thread == event.thread;
  });
  open_ranges_.erase(found);
  lock.unlock();
  end(place);
}

size_t Log::pause() {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  for (; settled_ < events_.size(); ++settled_) {
    if (!events_[settled_].end) events_[settled_].end = now;
  }
  open_ranges_.clear();
  return std::exchange(left_out_, 0);
}

void Log::write_chrome_trace(const io::Sink& sink) {
  const std::scoped_lock lock(mutex_);
  const pid_t process = getpid();
  std::string text = fmt::format(
      R"({{"traceEvents":[{{"ph":"M","name":"process_name","pid":{},"args":{{"name":"torchc"}}}})",
      process);
  for (size_t place = 0; place < settled_; ++place) {
    const Event& event = events_[place];
    const auto add = [&](char phase, Clock::time_point time, const std::string& more) {
      text += ",\n";
      text += fmt::format(
          R"({{"ph":"{}","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},{},"args":{{{}}}}})", phase,
          event.category, json_name(event.name), process, event.thread,
          microseconds(time - events_.front().start), more, event.details);
    };
    // Viewers drop slices of one thread that overlap in part, so those get a track of their own.
    if (event.is_nested) {
      add('X', event.start, R"("dur":)" + microseconds(*event.end - event.start));
    } else {
      const std::string id = fmt::format(R"("id":{})", place);
      add('b', event.start, id);
      add('e', *event.end, id);
    }
    if (text.size() >= kBufferedBytes) sink(std::exchange(text, {}));
  }
  sink(text + "]}\n");
}

}  // namespace torchc::profiler
