#include "io/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace torchc::io {
namespace {

size_t page_size() { return sysconf(_SC_PAGESIZE); }

// The part of `memory` that is made of whole, aligned units.
std::span<char> whole(size_t unit, std::span<char> memory) {
  const size_t lead = std::min(-reinterpret_cast<uintptr_t>(memory.data()) % unit, memory.size());
  return memory.subspan(lead, (memory.size() - lead) / unit * unit);
}

}  // namespace

bool is_resident(std::span<char> memory) {
  const std::span<char> pages = whole(page_size(), memory);
  unsigned char state = 0;
  return !pages.empty() && mincore(pages.last(page_size()).data(), page_size(), &state) == 0 &&
         (state & 1) != 0;
}

void fault_in(std::span<char> memory) {
  constexpr int kPopulateForWriting = 23;  // MADV_POPULATE_WRITE, which older headers lack
  const std::span<char> pages = whole(page_size(), memory);
  if (!pages.empty()) madvise(pages.data(), pages.size(), kPopulateForWriting);
}

void copy_uncached(std::span<const char> from, char* to) {
#ifdef __SSE2__
  const std::span<char> middle = whole(sizeof(__m128i), {to, from.size()});
  const size_t start = middle.data() - to;
  const size_t end = start + middle.size();
  std::ranges::copy(from.first(start), to);
  for (size_t at = start; at < end; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at])));
  }
  _mm_sfence();
  std::ranges::copy(from.subspan(end), to + end);
#else
  std::ranges::copy(from, to);
#endif
}

}  // namespace torchc::io
