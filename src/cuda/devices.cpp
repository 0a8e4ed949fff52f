#include "cuda/devices.h"

#include <ATen/Context.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/version.h>

#include "cuda/toolkit.h"
#include "runtime/random.h"

namespace torchc::cuda {
namespace {

constexpr size_t kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

// Null until CUDA has started.
c10::DeviceAllocator* started_allocator() {
  static c10::DeviceAllocator* const kAllocator =
      at::detail::getCUDAHooks().isBuilt() ? c10::getDeviceAllocator(at::kCUDA) : nullptr;
  return kAllocator != nullptr && kAllocator->initialized() ? kAllocator : nullptr;
}

Error unavailable(const std::string& reason) {
  return {ErrorKind::Unavailable, "CUDA is not available: " + reason};
}

}  // namespace

std::optional<std::string> unavailable_reason() {
  if (!at::detail::getCUDAHooks().isBuilt())
    return "LibTorch " TORCH_VERSION " was built without CUDA";
  if (at::hasCUDA()) return std::nullopt;
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    return fmt::format("no GPU is visible, and CUDA_VISIBLE_DEVICES is '{}'", visible);
  }
  try {
    at::globalContext().lazyInitDevice(at::kCUDA);
  } catch (const c10::Error& error) {
    return error.what_without_backtrace();
  }
  return "no GPU was found";
}

bool is_available() { return at::hasCUDA(); }

int64_t device_count() { return is_available() ? at::detail::getCUDAHooks().deviceCount() : 0; }

Error explained(const Error& error) {
  const auto mentions = [&](const char* phrase) {
    return std::strstr(error.what(), phrase) != nullptr;
  };
  const bool about_cuda =
      std::ranges::any_of(std::array{"'CUDA' backend", "ATen_cuda", "support for cuda",
                                     "NVIDIA driver", "No CUDA GPUs", "CUDA driver"},
                          mentions);
  if (!about_cuda || error.tag() != 0) return error;
  const std::optional<std::string> reason = unavailable_reason();
  return reason ? unavailable(*reason) : error;
}

at::Device resolve(std::optional<at::Device> device) {
  if (device && !device->is_cuda())
    fail(ErrorKind::Value, "expected a CUDA device, but got {}", device->str());
  if (const auto reason = unavailable_reason()) throw unavailable(*reason);
  at::globalContext().lazyInitDevice(at::kCUDA);
  if (!device || !device->has_index()) return c10::impl::VirtualGuardImpl(at::kCUDA).getDevice();
  if (device->index() >= device_count()) {
    fail(ErrorKind::Value, "there is no {}; the machine has {} GPUs", device->str(),
         device_count());
  }
  return *device;
}

std::string device_name(std::optional<at::Device> device) {
  return toolkit::device_name(resolve(device));
}

void synchronize(std::optional<at::Device> device) {
  const c10::DeviceIndex index = resolve(device).index();
  c10::impl::VirtualGuardImpl(at::kCUDA).synchronizeDevice(index);
}

void manual_seed(int64_t seed) {
  if (is_available()) random::manual_seed(random::default_generator(resolve({})), seed);
}

void manual_seed_all(int64_t seed) {
  for (int64_t index = 0; index < device_count(); ++index) {
    random::manual_seed(
        random::default_generator({at::kCUDA, static_cast<c10::DeviceIndex>(index)}), seed);
  }
}

Value memory_stats(std::optional<at::Device> device) {
  const c10::DeviceIndex index = resolve(device).index();
  const auto stats = started_allocator()->getDeviceStats(index);
  Value::Entries entries = {{"num_alloc_retries", stats.num_alloc_retries},
                            {"num_ooms", stats.num_ooms}};
  for (const auto& [name, stat] : {std::pair{"allocated_bytes", stats.allocated_bytes[kAllPools]},
                                   std::pair{"reserved_bytes", stats.reserved_bytes[kAllPools]},
                                   std::pair{"active_bytes", stats.active_bytes[kAllPools]},
                                   std::pair{"requested_bytes", stats.requested_bytes[kAllPools]},
                                   std::pair{"allocation", stats.allocation[kAllPools]},
                                   std::pair{"segment", stats.segment[kAllPools]}}) {
    entries.emplace_back(fmt::format("{}.all.current", name), stat.current);
    entries.emplace_back(fmt::format("{}.all.peak", name), stat.peak);
    entries.emplace_back(fmt::format("{}.all.allocated", name), stat.allocated);
    entries.emplace_back(fmt::format("{}.all.freed", name), stat.freed);
  }
  return Value::dict(std::move(entries));
}

void reset_peak_memory_stats(std::optional<at::Device> device) {
  const c10::DeviceIndex index = resolve(device).index();
  started_allocator()->resetPeakStats(index);
}

void empty_cache() {
  if (c10::DeviceAllocator* allocator = started_allocator()) allocator->emptyCache();
}

int64_t allocated_bytes() noexcept {
  try {
    c10::DeviceAllocator* allocator = started_allocator();
    if (allocator == nullptr) return 0;
    int64_t bytes = 0;
    for (int64_t index = 0; index < device_count(); ++index) {
      bytes += allocator->getDeviceStats(static_cast<c10::DeviceIndex>(index))
                   .allocated_bytes[kAllPools]
                   .current;
    }
    return bytes;
  } catch (...) {
    // A broken device is reported by the next call that uses it.
    return 0;
  }
}

}  // namespace torchc::cuda
