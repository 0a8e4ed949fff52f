#pragma once

#include <bit>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>

#include "io/descriptor.h"

namespace torchc::io {

static_assert(std::endian::native == std::endian::little);

// Bytes to load from: a file, or memory. Threads may read it at once.
//
// Files are read and never mapped. A mapped tensor would change, or kill the process, when another
// program rewrites its file in place, as torch.save does.
class Source {
 public:
  static Source open(const std::filesystem::path& path);
  // `bytes` must outlive the source.
  static Source over(std::string_view bytes);

  [[nodiscard]] uint64_t size() const { return size_; }
  // Fails unless the source holds that range, as every read does.
  void require(uint64_t offset, uint64_t count) const;
  void read(uint64_t offset, std::span<char> into) const;
  [[nodiscard]] std::string read(uint64_t offset, uint64_t count) const;
  template <class Plain>
  [[nodiscard]] Plain read_as(uint64_t offset) const {
    Plain plain;
    read(offset, {reinterpret_cast<char*>(&plain), sizeof plain});
    return plain;
  }

  // Fails if the file was written since it was opened, so that what was read may be a mixture.
  void require_unchanged() const;

 private:
  Source() = default;

  Descriptor file_;
  std::string_view memory_;
  uint64_t size_ = 0;
  timespec modified_{};
};

}  // namespace torchc::io
