#include "runtime/random.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>

#include <mutex>

#include "runtime/recording.h"

namespace torchc::random {

at::Generator make(at::Device device) {
  recording::decline("it makes a generator");
  if (device.is_cpu()) return at::detail::createCPUGenerator();
  at::globalContext().lazyInitDevice(device.type());
  return at::globalContext()
      .getAcceleratorHooksInterface(device.type())
      .getNewGenerator(device.index());
}

at::Generator default_generator(at::Device device) {
  return at::globalContext().defaultGenerator(device);
}

void manual_seed_all(int64_t seed) {
  recording::forbid("seeding a generator");
  at::manual_seed(static_cast<uint64_t>(seed));
}

void manual_seed(at::Generator self, int64_t seed) {
  recording::forbid("seeding a generator");
  const std::scoped_lock lock(self.mutex());
  self.set_current_seed(static_cast<uint64_t>(seed));
}

int64_t seed(at::Generator self) {
  recording::forbid("seeding a generator");
  const std::scoped_lock lock(self.mutex());
  return static_cast<int64_t>(self.seed());
}

int64_t initial_seed(at::Generator self) {
  recording::decline("it reads a generator's state");
  const std::scoped_lock lock(self.mutex());
  return static_cast<int64_t>(self.current_seed());
}

at::Tensor get_state(at::Generator self) {
  recording::decline("it reads a generator's state");
  const std::scoped_lock lock(self.mutex());
  return self.get_state();
}

void set_state(at::Generator self, const at::Tensor& state) {
  recording::forbid("seeding a generator");
  const std::scoped_lock lock(self.mutex());
  self.set_state(state);
}

}  // namespace torchc::random
