#include "cuda/streams.h"

#include <c10/core/impl/VirtualGuardImpl.h>

#include "cuda/devices.h"

namespace torchc::cuda {
namespace {

c10::impl::VirtualGuardImpl backend() { return {at::kCUDA}; }

}  // namespace

Event::Event(bool enable_timing)
    : Object(kTypeName),
      event_(resolve({}).type(),
             enable_timing ? c10::EventFlag::BACKEND_DEFAULT : c10::EventFlag::PYTORCH_DEFAULT) {}

void Event::record(std::optional<c10::Stream> stream) {
  event_.record(stream ? *stream : current_stream({}));
}

void Event::wait(std::optional<c10::Stream> stream) const {
  event_.block(stream ? *stream : current_stream({}));
}

c10::Stream new_stream(std::optional<at::Device> device, int64_t priority) {
  const at::Device resolved = resolve(device);
  return backend().getNewStream(resolved, static_cast<int>(std::clamp<int64_t>(priority, -100, 0)));
}

c10::Stream current_stream(std::optional<at::Device> device) {
  const at::Device resolved = resolve(device);
  return backend().getStream(resolved);
}

c10::Stream default_stream(std::optional<at::Device> device) {
  const at::Device resolved = resolve(device);
  return backend().getDefaultStream(resolved);
}

void wait_stream(const c10::Stream& self, const c10::Stream& other) {
  Event event(false);
  event.record(other);
  event.wait(self);
}

}  // namespace torchc::cuda
