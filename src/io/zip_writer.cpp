#include "io/zip_writer.h"

#include <algorithm>

#include "io/extent.h"
#include "io/zip_records.h"

namespace torchc::io {
namespace {

constexpr uint64_t kAlignment = 64;
constexpr uint16_t kPaddingField = 0x4246;  // the one that PyTorch uses

template <class Narrow>
Narrow capped(uint64_t number) {
  return std::min<uint64_t>(number, std::numeric_limits<Narrow>::max());
}

std::string field(uint16_t id, std::string_view contents) {
  std::string bytes;
  append_plain(bytes, zip::FieldHeader{id, static_cast<uint16_t>(contents.size())});
  return bytes.append(contents);
}

// Holds those of `numbers` that their 32-bit places cannot.
std::string zip64_field(std::initializer_list<uint64_t> numbers) {
  std::string contents;
  for (const uint64_t number : numbers) {
    if (number >= zip::kInZip64) append_plain(contents, number);
  }
  return contents.empty() ? "" : field(zip::kZip64Field, contents);
}

}  // namespace

void ZipWriter::add(std::string_view name, std::initializer_list<std::string_view> parts) {
  if (name.size() > UINT16_MAX || name.find('\0') != std::string_view::npos) {
    fail(ErrorKind::Value, "a name in a zip file takes at most {} bytes, and no NUL", UINT16_MAX);
  }
  zip::Description description;
  uint64_t size = 0;
  for (const std::string_view part : parts) {
    description.checksum = checksum_of(part, description.checksum);
    size += part.size();
  }
  description.size = description.stored_size = capped<uint32_t>(size);
  description.name_size = name.size();

  const std::string listed_fields = zip64_field({size, size, position_});
  description.fields_size = listed_fields.size();
  append_plain(directory_,
               zip::DirectoryHeader{.description = description,
                                    .local_header_offset = capped<uint32_t>(position_)});
  directory_.append(name).append(listed_fields);
  ++entries_;

  std::string fields = zip64_field({size, size});
  const uint64_t unpadded =
      position_ + sizeof(zip::LocalHeader) + name.size() + fields.size() + sizeof(zip::FieldHeader);
  fields += field(kPaddingField, std::string(-unpadded % kAlignment, '\0'));
  description.fields_size = fields.size();
  std::string header;
  append_plain(header, zip::LocalHeader{.description = description});
  write(header.append(name).append(fields));
  for (const std::string_view part : parts) write(part);
}

void ZipWriter::finish() {
  const uint64_t offset = position_;
  write(directory_);
  std::string end;
  if (entries_ >= UINT16_MAX || position_ >= zip::kInZip64) {
    append_plain(end, zip::End64{.entries_on_disk = entries_,
                                 .entries = entries_,
                                 .directory_size = directory_.size(),
                                 .directory_offset = offset});
    append_plain(end, zip::End64Locator{.offset = position_});
  }
  append_plain(end, zip::End{.entries_on_disk = capped<uint16_t>(entries_),
                             .entries = capped<uint16_t>(entries_),
                             .directory_size = capped<uint32_t>(directory_.size()),
                             .directory_offset = capped<uint32_t>(offset)});
  write(end);
}

void ZipWriter::write(std::string_view bytes) {
  sink_(bytes);
  position_ += bytes.size();
}

}  // namespace torchc::io
