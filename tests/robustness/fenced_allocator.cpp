// Small tensors end at a page that cannot be touched. So the call that overruns one is the call
// that crashes, and not a later one. It is for one thread.
#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace {

constexpr size_t kSlots = 128;
const size_t kPage = getpagesize();
const size_t kRoom = 4 * kPage;
const size_t kStride = kRoom + kPage;

char* slots = nullptr;
std::vector<char*> free_slots;

void release(void* block) {
  const size_t offset = reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(slots);
  if (offset < kSlots * kStride) {
    free_slots.push_back(slots + offset / kStride * kStride);
  } else {
    std::free(block);
  }
}

struct FencedAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    const size_t rounded = (bytes + c10::gAlignment - 1) & -c10::gAlignment;
    void* block = nullptr;
    if (bytes > kRoom || (bytes > 0 && free_slots.empty())) {
      // Larger ones would only take time to fill.
      if (bytes < (size_t{1} << 24)) block = std::aligned_alloc(c10::gAlignment, rounded);
      if (block == nullptr) throw std::bad_alloc();
    } else if (bytes > 0) {
      block = free_slots.back() + kRoom - rounded;
      free_slots.pop_back();
    }
    return {block, block, &release, c10::Device(c10::kCPU)};
  }

  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return &release; }

  void copy_data(void* destination, const void* source, size_t bytes) const override {
    default_copy_data(destination, source, bytes);
  }
};

}  // namespace

extern "C" __attribute__((visibility("default"))) int install_fenced_allocator() {
  slots = static_cast<char*>(
      mmap(nullptr, kSlots * kStride, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (size_t index = 0; index < kSlots; ++index) {
    free_slots.push_back(slots + index * kStride);
    if (mprotect(free_slots.back(), kRoom, PROT_READ | PROT_WRITE) != 0) return 0;
  }
  c10::SetCPUAllocator(new FencedAllocator);
  return 1;
}
