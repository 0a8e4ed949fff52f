#include "cuda/kept_blocks.h"

#include <utility>

namespace torchc::cuda {
namespace {

// LibTorch's blocks are multiples of this.
constexpr size_t kUnit = 512;

size_t room_of(const KeptBlocks::Request& request) { return (request.bytes + kUnit - 1) & -kUnit; }

}  // namespace

KeptBlocks::Found KeptBlocks::take(const Request& request) {
  std::unique_lock lock(mutex_);
  if (const auto found = kept_.find(request); found != kept_.end() && !found->second.empty()) {
    void* block = found->second.back();
    found->second.pop_back();
    kept_bytes_ -= room_of(request);
    requested_bytes_ -= request.bytes;
    return {block, true};
  }
  const size_t hash = Hash()(request);
  const bool recurs = std::exchange(recent_[hash % recent_.size()], hash) == hash;
  const bool is_large = request.bytes > kMostBytes;
  const bool needs_room = kept_bytes_ > (is_large ? 0 : kMostBytes);
  lock.unlock();
  if (needs_room) clear();
  return {nullptr, recurs && !is_large};
}

void KeptBlocks::adopt(void* block, const Request& request) {
  const std::scoped_lock lock(mutex_);
  adopted_.emplace(block, request);
}

void KeptBlocks::disown(void* block) {
  const std::scoped_lock lock(mutex_);
  adopted_.erase(block);
}

void KeptBlocks::put(void* block) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = adopted_.find(block); found != adopted_.end()) {
      kept_[found->second].push_back(block);
      kept_bytes_ += room_of(found->second);
      requested_bytes_ += found->second.bytes;
      return;
    }
  }
  free_(block);
}

bool KeptBlocks::clear() {
  std::vector<void*> blocks;
  {
    const std::scoped_lock lock(mutex_);
    if (kept_bytes_ == 0) return false;
    for (const auto& pile : std::exchange(kept_, {}))
      blocks.insert(blocks.end(), pile.second.begin(), pile.second.end());
    for (void* block : blocks) adopted_.erase(block);
    kept_bytes_ = requested_bytes_ = 0;
  }
  // Unlocked, since LibTorch's allocator can free tensors while it holds its own lock.
  for (void* block : blocks) free_(block);
  return true;
}

size_t KeptBlocks::requested_bytes() {
  const std::scoped_lock lock(mutex_);
  return requested_bytes_;
}

}  // namespace torchc::cuda
