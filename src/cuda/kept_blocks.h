#pragma once

#include <c10/core/Allocator.h>
#include <c10/core/Stream.h>
#include <c10/util/flat_hash_map.h>
#include <c10/util/hash.h>

#include <array>
#include <mutex>
#include <vector>

namespace torchc::cuda {

// Freed blocks of GPU memory, each waiting for a request like the one that it first served. That
// request is on the same stream, so its kernels run after those of the block's last user.
class KeptBlocks {
 public:
  // No larger block is kept, and no more than this in all while a new one is allocated.
  static constexpr size_t kMostBytes = 16 << 20;

  struct Request {
    c10::Stream stream;
    size_t bytes;

    bool operator==(const Request&) const = default;
  };

  explicit KeptBlocks(c10::DeleterFnPtr free) : free_(free) {}

  [[nodiscard]] c10::DeleterFnPtr stock_deleter() const { return free_; }

  struct Found {
    void* block;  // null if there is none
    // Whether a new block is worth adopting: such a request has been made lately.
    bool recurs;
  };

  Found take(const Request& request);
  void adopt(void* block, const Request& request);
  void disown(void* block);
  // Keeps the block if it is adopted, and else frees it.
  void put(void* block);
  // Frees those that are kept. False if there were none.
  bool clear();
  // The sum of the requests that the kept ones served.
  size_t requested_bytes();

 private:
  struct Hash {
    size_t operator()(const Request& request) const {
      return c10::twang_mix64(request.bytes ^ (request.stream.hash() << 24));
    }
  };

  c10::DeleterFnPtr free_;
  std::mutex mutex_;
  ska::flat_hash_map<void*, Request> adopted_;
  ska::flat_hash_map<Request, std::vector<void*>, Hash> kept_;
  size_t kept_bytes_ = 0;  // as LibTorch rounds them
  size_t requested_bytes_ = 0;
  std::array<size_t, 512> recent_{};  // requests' hashes
};

}  // namespace torchc::cuda
