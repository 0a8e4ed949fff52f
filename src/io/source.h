#pragma once

#include <bit>
#include <cstring>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "io/descriptor.h"

namespace torchc::io {

static_assert(std::endian::native == std::endian::little);

// Bytes to load from: a file, or memory. Threads may read it at once.
//
// Files are mapped only on request. A mapped tensor changes, or kills the process, when another
// program rewrites its file in place, as torch.save does.
class Source {
 public:
  enum class Access : uint8_t { Read, Map };

  static Source open(const std::filesystem::path& path, Access access = Access::Read);
  // `bytes` must outlive the source.
  static Source over(std::string_view bytes);

  [[nodiscard]] uint64_t size() const { return size_; }
  // A copy-on-write view of the whole file, or null.
  [[nodiscard]] const std::shared_ptr<char>& mapping() const { return mapping_; }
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
  std::shared_ptr<char> mapping_;
  std::string_view memory_;
  uint64_t size_ = 0;
  timespec modified_{};
};

}  // namespace torchc::io
