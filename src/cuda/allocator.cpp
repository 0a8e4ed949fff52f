#include "cuda/allocator.h"

#ifdef TORCHC_CUDA_TOOLKIT

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/util/ScopeExit.h>
#include <c10/util/env.h>

#include "cuda/kept_blocks.h"
#include "cuda_allocator_methods.h"
#include "tuning/tuning.h"

namespace torchc::cuda {
namespace {

using c10::cuda::CUDACachingAllocator::CUDAAllocator;

// Never destroyed: storage can outlive static destructors.
CUDAAllocator* stock = nullptr;
KeptBlocks* kept = nullptr;

// Each method but those of Allocator below first gives the kept blocks back, so that LibTorch's
// answers as if it were alone. The methods differ by release, so CMake lists them.
#define TORCHC_PASS_ON_AS(name, qualifier)                                        \
  template <class Base, class Result, class Owner, class... Arguments>            \
  struct Passing_##name<Base, Result (Owner::*)(Arguments...) qualifier> : Base { \
    Result name(Arguments... arguments) qualifier override {                      \
      kept->clear();                                                              \
      return stock->name(std::forward<Arguments>(arguments)...);                  \
    }                                                                             \
  };
#define TORCHC_PASS_ON(name, Base)                               \
  template <class Below, class = decltype(&CUDAAllocator::name)> \
  struct Passing_##name;                                         \
  TORCHC_PASS_ON_AS(name, )                                      \
  TORCHC_PASS_ON_AS(name, const)                                 \
  using Through_##name = Passing_##name<Base>;
TORCHC_CUDA_ALLOCATOR_METHODS(TORCHC_PASS_ON)

void free_block(void* block) { kept->put(block); }

class Allocator final : public TORCHC_CUDA_ALLOCATOR_PASSING {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    if (bytes == 0) return unkept(0);
    // A CUDA graph's memory comes from a pool of its own.
    if (open_pools_ > 0 || !tuning::enabled() || !stock->isEnabled()) {
      kept->clear();
      return unkept(bytes);
    }
    const KeptBlocks::Request request{c10::cuda::getCurrentCUDAStream().unwrap(), bytes};
    auto [block, recurs] = kept->take(request);
    if (!recurs) return unkept(bytes);
    if (block == nullptr) {
      block = with_room([&] { return stock->raw_allocate(bytes); });
      kept->adopt(block, request);
    }
    return {block, block, &free_block, request.stream.device()};
  }

  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return &free_block; }

  // Only LibTorch's allocator can wait for other streams before a block is used again.
  void recordStream(const c10::DataPtr& memory, c10::cuda::CUDAStream stream) override {
    if (memory.get_deleter() != &free_block) return stock->recordStream(memory, stream);
    kept->disown(memory.get());
    c10::DataPtr borrowed(memory.get(), memory.get(), kept->stock_deleter(), memory.device());
    const auto give_back = c10::make_scope_exit([&] { borrowed.release_context(); });
    stock->recordStream(borrowed, stream);
  }
  using CUDAAllocator::recordStream;

  void beginAllocateToPool(c10::DeviceIndex device, c10::MempoolId_t pool,
                           std::function<bool(cudaStream_t)> filter) override {
    stock->beginAllocateToPool(device, pool, std::move(filter));
    ++open_pools_;
  }

  void endAllocateToPool(c10::DeviceIndex device, c10::MempoolId_t pool) override {
    stock->endAllocateToPool(device, pool);
    --open_pools_;
  }

  // These are called often, and need nothing back.
  bool initialized() override { return stock->initialized(); }
  void* raw_alloc(size_t bytes) override {
    return with_room([&] { return stock->raw_alloc(bytes); });
  }
  void raw_delete(void* block) override { free_block(block); }
  cudaError_t memcpyAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                          cudaStream_t stream, bool is_peer) override {
    return stock->memcpyAsync(to, to_device, from, from_device, bytes, stream, is_peer);
  }

 private:
  template <class Allocate>
  static std::invoke_result_t<Allocate> with_room(const Allocate& allocate) {
    try {
      return allocate();
    } catch (const c10::OutOfMemoryError&) {
      if (!kept->clear()) throw;
    }
    return allocate();
  }

  static c10::DataPtr unkept(size_t bytes) {
    c10::DataPtr memory = with_room([&] { return stock->allocate(bytes); });
    // All blocks must have the deleter that raw_deleter gives.
    std::ignore = memory.compare_exchange_deleter(kept->stock_deleter(), &free_block);
    return memory;
  }

  std::atomic<int> open_pools_ = 0;
};

}  // namespace

void install_allocator() {
  stock = c10::cuda::CUDACachingAllocator::get();
  // The others have rules of their own for streams.
  if (stock->name() != "native") return;
  if (c10::utils::check_env("PYTORCH_NO_CUDA_MEMORY_CACHING").value_or(false)) return;
  kept = new KeptBlocks(stock->raw_deleter());
  auto* const allocator = new Allocator;
  c10::cuda::CUDACachingAllocator::allocator = allocator;
  c10::SetAllocator(c10::kCUDA, allocator, /*priority=*/UINT8_MAX);
}

std::optional<int64_t> requested_bytes() {
  if (kept == nullptr) return std::nullopt;
  constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);
  int64_t bytes = -static_cast<int64_t>(kept->requested_bytes());
  for (c10::DeviceIndex device = 0; device < c10::cuda::device_count(); ++device)
    bytes += stock->getDeviceStats(device).requested_bytes[kAllPools].current;
  // Another thread may free the kept blocks meanwhile.
  return std::max<int64_t>(bytes, 0);
}

}  // namespace torchc::cuda

#else

namespace torchc::cuda {

void install_allocator() {}

std::optional<int64_t> requested_bytes() { return std::nullopt; }

}  // namespace torchc::cuda

#endif
