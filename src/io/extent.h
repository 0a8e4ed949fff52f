#pragma once

#include <optional>
#include <vector>

#include "io/source.h"

namespace torchc::io {

// Where some bytes lie in a source, and how they are kept there.
struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;                      // once inflated
  std::optional<uint64_t> deflated_size;  // absent: kept as they are
  std::optional<uint32_t> checksum;       // CRC-32
};

struct Transfer {
  Extent extent;
  std::span<char> into;  // takes the end of the extent, if it is the shorter
};

// Does them on as many threads as are worth it, and checks the checksums.
void read_all(const Source& source, std::span<const Transfer> transfers);

std::string read_whole(const Source& source, const Extent& extent);
// At most `count` bytes from the start of an extent.
std::string read_start(const Source& source, const Extent& extent, uint64_t count);

uint32_t checksum_of(std::string_view bytes, uint32_t so_far = 0);

}  // namespace torchc::io
