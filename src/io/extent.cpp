#include "io/extent.h"

#include <ATen/ops/empty.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>

#include "io/pages.h"
#include "runtime/parallel.h"
#include "runtime/threads.h"

namespace torchc::io {
namespace {

constexpr uint64_t kPieceBytes = 8 << 20;    // one thread's turn
constexpr uint64_t kStepBytes = 256 << 10;   // stays in the cache from the read to the checksum
constexpr uint64_t kCachedBytes = 64 << 20;  // a larger load would not stay in the caches

// Reads an extent in order, from `position` on. A deflated one can only start at 0.
class Stream {
 public:
  Stream(const Source& source, const Extent& extent, uint64_t position)
      : source_(source), next_(extent.offset + position), unread_(extent.deflated_size) {
    if (unread_ && inflateInit2(&inflater_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (unread_) inflateEnd(&inflater_);
  }

  void read(std::span<char> into) {
    if (!unread_) {
      source_.read(std::exchange(next_, next_ + into.size()), into);
      return;
    }
    inflater_.next_out = reinterpret_cast<Bytef*>(into.data());
    inflater_.avail_out = into.size();
    while (inflater_.avail_out > 0) {
      if (inflater_.avail_in == 0) refill();
      const int status = inflate(&inflater_, Z_NO_FLUSH);
      if (status != Z_OK && (status != Z_STREAM_END || inflater_.avail_out > 0)) {
        fail(ErrorKind::Value, "its compressed data is corrupt");
      }
    }
  }

 private:
  void refill() {
    input_ = source_.read(next_, std::min(*unread_, kStepBytes));
    next_ += input_.size();
    *unread_ -= input_.size();
    inflater_.next_in = reinterpret_cast<Bytef*>(input_.data());
    inflater_.avail_in = input_.size();
  }

  const Source& source_;
  uint64_t next_;
  std::optional<uint64_t> unread_;
  z_stream inflater_{};
  std::string input_;
};

struct Piece {
  const Transfer* transfer;
  uint64_t start;
  uint64_t end;
  uint32_t checksum = 0;
};

// `buffer` is for the bytes that do not go straight to their place.
void read_piece(const Source& source, Piece& piece, bool is_large, std::string& buffer) {
  const auto& [extent, into] = *piece.transfer;
  const uint64_t skipped = extent.size - into.size();
  Stream stream(source, extent, piece.start);
  for (uint64_t position = piece.start, count = 0; position < piece.end; position += count) {
    const bool is_kept = position >= skipped;
    count = std::min(kStepBytes, (is_kept ? piece.end : std::min(piece.end, skipped)) - position);
    const std::span<char> place = is_kept ? into.subspan(position - skipped, count) : into.first(0);
    const bool is_new = !is_resident(place);
    if (is_new) fault_in(place);
    // The system has just cleared new pages, so they are in the cache.
    const bool is_direct = is_kept && (is_new || !is_large);
    if (!is_direct && buffer.size() < count) buffer.resize(count);
    const std::span<char> step = is_direct ? place : std::span(buffer).first(count);
    stream.read(step);
    if (extent.checksum) piece.checksum = checksum_of({step.data(), step.size()}, piece.checksum);
    if (is_kept && !is_direct) copy_uncached(step, place.data());
  }
}

void read_pieces(const Source& source, std::span<Piece> pieces, uint64_t total) {
  const auto threads =
      std::min<uint64_t>({uint64_t(thread_count()), pieces.size(), total / kPieceBytes});
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      std::string buffer;
      for (size_t i = next++; i < pieces.size(); i = next++) {
        read_piece(source, pieces[i], total > kCachedBytes, buffer);
      }
    } catch (...) {
      next = pieces.size();
      throw;
    }
  };
  if (threads < 2) return work();
  // LibTorch's own threads, since they would otherwise spin on the cores that new ones need.
  share_among_threads(at::empty({static_cast<int64_t>(threads)}, at::kByte), 1,
                      [&](int64_t /*first*/, int64_t /*last*/) { work(); });
}

}  // namespace

void read_all(const Source& source, std::span<const Transfer> transfers) {
  std::vector<Piece> pieces;
  uint64_t total = 0;
  for (const Transfer& transfer : transfers) {
    const uint64_t size = transfer.extent.size;
    const uint64_t length = transfer.extent.deflated_size ? size : kPieceBytes;
    for (uint64_t start = 0; start < size; start += length) {
      pieces.push_back({&transfer, start, std::min(size, start + length)});
    }
    total += size;
  }
  read_pieces(source, pieces, total);

  uint32_t checksum = 0;
  for (const Piece& piece : pieces) {
    const Extent& extent = piece.transfer->extent;
    if (!extent.checksum) continue;
    checksum = piece.start == 0 ? piece.checksum
                                : crc32_combine(checksum, piece.checksum,
                                                static_cast<z_off_t>(piece.end - piece.start));
    if (piece.end == extent.size && checksum != *extent.checksum) {
      fail(ErrorKind::Value, "it is corrupt: the data at offset {} fails its checksum",
           extent.offset);
    }
  }
}

std::string read_whole(const Source& source, const Extent& extent) {
  std::string bytes(extent.size, '\0');
  const Transfer transfer{extent, bytes};
  read_all(source, {&transfer, 1});
  return bytes;
}

std::string read_start(const Source& source, const Extent& extent, uint64_t count) {
  std::string bytes(std::min(count, extent.size), '\0');
  Stream(source, extent, 0).read(bytes);
  return bytes;
}

uint32_t checksum_of(std::string_view bytes, uint32_t so_far) {
  // zlib takes a null pointer as a request to start again.
  if (bytes.empty()) return so_far;
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace torchc::io
