#include "tuning/allocator.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>
#include <malloc.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>

#ifdef TORCHC_MIMALLOC
#include <mimalloc.h>
#endif

#include "runtime/idle.h"
#include "runtime/memory_handler.h"
#include "runtime/striped.h"
#include "tuning/block_pool.h"
#include "tuning/recent_blocks.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

constinit Tally allocated;
thread_local int system_heaps = 0;

// Gives this thread's share from before.
int64_t count(size_t bytes, int64_t sign) {
  return allocated.add(sign * static_cast<int64_t>(bytes), Stripe::own());
}

#ifdef TORCHC_MIMALLOC
constexpr size_t kLarge = 32 << 10;
// Memory that is given back sooner is only faulted in again by a busy program.
constexpr std::chrono::milliseconds kPurgeDelay(30'000);

// Never destroyed: storage can outlive static destructors.
BlockPool& pool() {
  static auto* const blocks = new BlockPool;
  return *blocks;
}

constinit RecentBlocks recent;

void* small_block(size_t bytes) {
  void* block = recent.take(bytes);
  return block != nullptr ? block : mi_malloc_aligned(bytes, c10::gAlignment);
}

size_t in_whole_lines(size_t bytes) { return (bytes + kCacheLine - 1) & -kCacheLine; }

// Large blocks that start at the same place in a page evict each other from the caches when a
// kernel walks them in step.
constexpr size_t kStagger = 13 * c10::gAlignment;

void* staggered_block(size_t bytes) {
  constexpr size_t kPage = 4096;
  thread_local size_t offset = 0;
  offset = (offset + kStagger) % kPage;
  return mi_malloc_aligned_at(bytes, kPage, offset);
}
#endif

void* take_block(size_t bytes) {
#ifdef TORCHC_MIMALLOC
  if (enabled() && system_heaps == 0) {
    const bool is_pooled = bytes >= kLarge && bytes <= BlockPool::kLargestBlock;
    if (void* block = is_pooled ? pool().take(bytes + kStagger) : nullptr) {
      count(bytes + kStagger, 1);
      return block;
    }
    void* block = bytes < kLarge ? small_block(bytes) : staggered_block(bytes);
    count(mi_usable_size(block), 1);
    return block;
  }
#endif
  void* block = std::aligned_alloc(c10::gAlignment, bytes);
  count(malloc_usable_size(block), 1);
  return block;
}

#ifdef TORCHC_MIMALLOC
constexpr size_t kWorthGivingBack = 8 << 20;

// mimalloc gives memory back to the system only during later calls, which an idle program never
// makes.
void give_back() {
  mi_thread_init();
  mi_collect(true);
  pool().purge();
}

void count_freed(size_t bytes) {
  constexpr size_t kStep = 256 << 10;
  // The total takes longer to read, so small blocks consult it only as they add up.
  const auto share = static_cast<size_t>(count(bytes, -1));
  if (share % kStep < bytes && allocated_bytes() + bytes >= kWorthGivingBack) {
    run_when_idle(give_back);
  }
}

// For a program that is never idle. mimalloc does the same.
void purge_pool_if_due() {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> due = Clock::now() + kPurgeDelay;
  const Clock::time_point now = Clock::now();
  if (now < due.load(std::memory_order_relaxed)) return;
  due = now + kPurgeDelay;
  pool().purge();
}
#endif

// One deleter serves every heap, because oneDNN frees with the current allocator's deleter what
// it may have allocated before the switch was turned.
void return_block(void* block) {
#ifdef TORCHC_MIMALLOC
  if (mi_is_in_heap_region(block)) {
    const size_t size = mi_usable_size(block);
    if (!recent.keep(block, size)) mi_free(block);
    return count_freed(size);
  }
  if (const size_t size = pool().put_back(block); size > 0) {
    purge_pool_if_due();
    return count_freed(size);
  }
#endif
  count(malloc_usable_size(block), -1);
  std::free(block);
}

size_t machine_memory() {
  struct sysinfo info{};
  sysinfo(&info);
  return (info.totalram + info.totalswap) * info.mem_unit;
}

class Allocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* block = nullptr;
    if (bytes > 0) {
      // mimalloc would grant more than the machine has, and the process be killed on using it.
      if (bytes <= limit_) {
        const size_t aligned = (bytes + c10::gAlignment - 1) & -c10::gAlignment;
        block = take_block(aligned);
        if (block == nullptr && ask_host_for_memory()) block = take_block(aligned);
      }
      TORCH_CHECK_WITH(OutOfMemoryError, block != nullptr, "out of memory: cannot allocate ", bytes,
                       " bytes on the CPU");
    }
    return {block, block, &return_block, c10::Device(c10::kCPU)};
  }

  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return &return_block; }

  void copy_data(void* destination, const void* source, size_t bytes) const override {
    default_copy_data(destination, source, bytes);
  }

 private:
  size_t limit_ = machine_memory();
};

}  // namespace

at::Tensor empty_floats_like(const at::Tensor& tensor) {
  c10::Storage storage(c10::make_intrusive<Pooled<c10::StorageImpl>>(
      c10::StorageImpl::use_byte_size_t(), tensor.numel() * int64_t{sizeof(float)},
      c10::GetCPUAllocator(), /*resizable=*/true));
  at::Tensor result = at::detail::make_tensor<Pooled<c10::TensorImpl>>(
      std::move(storage), c10::DispatchKeySet(c10::DispatchKey::CPU),
      caffe2::TypeMeta::Make<float>());
  result.unsafeGetTensorImpl()->set_sizes_contiguous(tensor.sizes());
  return result;
}

void* take_header(size_t bytes) {
#ifdef TORCHC_MIMALLOC
  if (void* block = small_block(in_whole_lines(bytes))) return block;
  throw std::bad_alloc();
#else
  return ::operator new(bytes);
#endif
}

void return_header(void* block, [[maybe_unused]] size_t bytes) noexcept {
#ifdef TORCHC_MIMALLOC
  if (!recent.keep(block, in_whole_lines(bytes))) mi_free(block);
#else
  ::operator delete(block);
#endif
}

void install_allocator() {
#ifdef TORCHC_MIMALLOC
  mi_option_set_default(mi_option_purge_delay, kPurgeDelay.count());
#endif
  // Never destroyed: storage can outlive static destructors.
  static auto* const allocator = new Allocator;
  c10::SetCPUAllocator(allocator);
}

SystemHeap::SystemHeap() { ++system_heaps; }

SystemHeap::~SystemHeap() { --system_heaps; }

// A block may be taken and returned while the shares are read.
int64_t allocated_bytes() { return std::max<int64_t>(allocated.total(), 0); }

}  // namespace torchc::tuning
