#pragma once

#include <array>
#include <new>

#include "runtime/striped.h"

namespace torchc::tuning {

// The small blocks that each thread freed last. They are still in the cache, whereas mimalloc would
// hand out others first. Every block starts at a cache line.
class RecentBlocks {
 public:
  // Null if there is none.
  void* take(size_t bytes) {
    const size_t lines = (bytes + kCacheLine - 1) / kCacheLine;
    if (lines > kMostLines) return nullptr;
    Pile& pile = piles_[Stripe::own()][lines];
    Block* block = pile.top;
    if (block != nullptr) pile = {block->below, pile.height - 1};
    return block;
  }

  // False if the block is left to the caller.
  bool keep(void* block, size_t bytes) {
    const size_t lines = bytes / kCacheLine;
    const Stripe stripe = Stripe::own();
    if (lines > kMostLines || stripe.is_shared()) return false;
    Pile& pile = piles_[stripe][lines];
    if (pile.height >= kMostBlocks) return false;
    pile = {new (block) Block{pile.top}, pile.height + 1};
    return true;
  }

 private:
  static constexpr size_t kMostLines = 8;
  static constexpr size_t kMostBlocks = 256;

  struct Block {
    Block* below;
  };

  struct Pile {
    Block* top;
    size_t height;
  };

  Striped<std::array<Pile, kMostLines + 1>> piles_;
};

}  // namespace torchc::tuning
