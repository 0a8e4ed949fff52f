#pragma once

#include <map>
#include <mutex>
#include <set>

namespace torchc::tuning {

// Blocks of any size, for all threads, cut from one stock in which free neighbours join. So what it
// holds follows the most that was ever in use at once, however the sizes vary. mimalloc gives each
// thread megabytes for each class of size.
class BlockPool {
 public:
  static constexpr size_t kLargestBlock = 8 << 20;

  // `bytes` is a multiple of 64, and so is the address. Null if the system has no more.
  void* take(size_t bytes);
  // Gives the block's size, or 0 if it is not from this pool.
  size_t put_back(void* block) noexcept;
  // The system gets the free pages.
  void purge();

 private:
  using Ranges = std::map<char*, size_t>;

  void add_free(char* start, size_t bytes);
  void remove_free(Ranges::iterator range);

  std::mutex lock_;
  Ranges used_;
  Ranges free_;
  std::set<std::pair<size_t, char*>> free_by_size_;
};

}  // namespace torchc::tuning
