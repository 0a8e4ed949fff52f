#pragma once

#include <c10/core/Event.h>

#include "runtime/modes.h"
#include "runtime/value.h"

namespace torchc::cuda {

class Event : public Object {
 public:
  static constexpr std::string_view kTypeName = "event";

  explicit Event(bool enable_timing);
  static std::shared_ptr<Event> make(bool enable_timing) {
    return std::make_shared<Event>(enable_timing);
  }

  void record(std::optional<c10::Stream> stream);
  void wait(std::optional<c10::Stream> stream) const;
  [[nodiscard]] bool query() const { return event_.query(); }
  void synchronize() const { event_.synchronize(); }
  [[nodiscard]] double elapsed_time(const std::shared_ptr<Event>& end) const {
    return event_.elapsedTime(end->event_);
  }

 private:
  c10::Event event_;
};

c10::Stream new_stream(std::optional<at::Device> device, int64_t priority);
c10::Stream current_stream(std::optional<at::Device> device);
c10::Stream default_stream(std::optional<at::Device> device);
void wait_stream(const c10::Stream& self, const c10::Stream& other);

inline void set_stream(Modes& modes, std::optional<c10::Stream> stream) {
  modes.stream = stream ? stream : modes.device_stream;
}
inline void set_device(Modes& modes, at::Device device) {
  modes.stream = modes.device_stream = default_stream(device);
}

}  // namespace torchc::cuda
