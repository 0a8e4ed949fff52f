#include "tuning/block_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace torchc::tuning {
namespace {

constexpr size_t kSlab = 4 * BlockPool::kLargestBlock;

}  // namespace

void* BlockPool::take(size_t bytes) {
  const std::lock_guard lock(lock_);
  if (free_by_size_.empty() || free_by_size_.rbegin()->first < bytes) {
    void* slab = mmap(nullptr, kSlab, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab == MAP_FAILED) return nullptr;
    madvise(slab, kSlab, MADV_HUGEPAGE);
    add_free(static_cast<char*>(slab), kSlab);
  }
  // The tightest fit, from its top: new slabs come below, and untouched pages then stay together.
  const auto [size, start] = *free_by_size_.lower_bound({bytes, nullptr});
  char* const block = start + (size - bytes);
  used_.emplace(block, bytes);
  remove_free(free_.find(start));
  if (size > bytes) add_free(start, size - bytes);
  return block;
}

size_t BlockPool::put_back(void* block) noexcept {
  const std::lock_guard lock(lock_);
  const Ranges::node_type used = used_.extract(static_cast<char*>(block));
  if (used.empty()) return 0;
  try {
    add_free(used.key(), used.mapped());
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the range stays unused.
  }
  return used.mapped();
}

void BlockPool::purge() {
  const auto page = static_cast<size_t>(getpagesize());
  const std::lock_guard lock(lock_);
  for (const auto& [start, bytes] : free_) {
    void* first = start;
    size_t rest = bytes;
    if (std::align(page, page, first, rest) != nullptr) {
      madvise(first, rest - rest % page, MADV_DONTNEED);
    }
  }
}

void BlockPool::add_free(char* start, size_t bytes) {
  if (const auto after = free_.find(start + bytes); after != free_.end()) {
    bytes += after->second;
    remove_free(after);
  }
  if (auto before = free_.lower_bound(start); before != free_.begin()) {
    --before;
    if (before->first + before->second == start) {
      start = before->first;
      bytes += before->second;
      remove_free(before);
    }
  }
  free_.emplace(start, bytes);
  free_by_size_.emplace(bytes, start);
}

void BlockPool::remove_free(Ranges::iterator range) {
  free_by_size_.erase({range->second, range->first});
  free_.erase(range);
}

}  // namespace torchc::tuning
