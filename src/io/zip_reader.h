#pragma once

#include <map>

#include "io/extent.h"

namespace torchc::io {

// The directory of a zip file. Its entries lie inside the source, do not overlap, and inflate
// within the limits. Pass their extents to read_storages (io/storages.h) to get tensor data.
class ZipReader {
 public:
  struct Entry {
    std::string name;
    Extent extent;
  };

  // `source` must outlive the reader.
  explicit ZipReader(const Source& source);

  [[nodiscard]] const Source& source() const { return source_; }
  // The files in the archive's order, without its folders.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const Extent* find(std::string_view name) const;
  [[nodiscard]] const Extent& at(std::string_view name) const;
  // PyTorch puts everything in one folder, of any name. This is that name and its slash, if a
  // top-level folder holds `name`.
  [[nodiscard]] std::optional<std::string> folder_with(std::string_view name) const;
  // A whole entry that is to be parsed, such as a pickle or JSON.
  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  const Source& source_;
  std::vector<Entry> entries_;
  std::map<std::string, size_t, std::less<>> positions_;
};

// As ZipReader::read does.
std::string read_for_parsing(const Source& source, const Extent& extent);

}  // namespace torchc::io
