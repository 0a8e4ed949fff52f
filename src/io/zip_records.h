// The fixed parts of a zip file's records, from PKWARE's APPNOTE.TXT, section 4.3.
// docs/architecture.md says why no library reads them for us.
#pragma once

#include <cstdint>

namespace torchc::io::zip {

inline constexpr uint16_t kStored = 0;
inline constexpr uint16_t kDeflated = 8;
inline constexpr uint16_t kEncryptedFlag = 1;
inline constexpr uint16_t kUtf8Flag = 1 << 11;
inline constexpr uint16_t kZip64Version = 45;
inline constexpr uint16_t kZip64Field = 1;
// A size or offset with this value is in the entry's zip64 field.
inline constexpr uint32_t kInZip64 = UINT32_MAX;

#pragma pack(push, 1)

struct Description {
  uint16_t version_needed = kZip64Version;
  uint16_t flags = kUtf8Flag;
  uint16_t method = kStored;
  uint16_t time = 0;
  uint16_t date = (1 << 5) | 1;  // 1 January 1980, so that equal data makes equal files
  uint32_t checksum = 0;
  uint32_t stored_size = 0;
  uint32_t size = 0;
  uint16_t name_size = 0;
  uint16_t fields_size = 0;
};

struct LocalHeader {
  static constexpr uint32_t kSignature = 0x04034b50;
  uint32_t signature = kSignature;
  Description description;
};

struct DirectoryHeader {
  static constexpr uint32_t kSignature = 0x02014b50;
  uint32_t signature = kSignature;
  uint16_t version_made_by = kZip64Version;
  Description description;
  uint16_t comment_size = 0;
  uint16_t disk = 0;
  uint16_t internal_attributes = 0;
  uint32_t external_attributes = 0;
  uint32_t local_header_offset = 0;
};

struct FieldHeader {
  uint16_t id = 0;
  uint16_t size = 0;
};

struct End64 {
  static constexpr uint32_t kSignature = 0x06064b50;
  uint32_t signature = kSignature;
  uint64_t remaining_size = 44;
  uint16_t version_made_by = kZip64Version;
  uint16_t version_needed = kZip64Version;
  uint32_t disk = 0;
  uint32_t directory_disk = 0;
  uint64_t entries_on_disk = 0;
  uint64_t entries = 0;
  uint64_t directory_size = 0;
  uint64_t directory_offset = 0;
};

struct End64Locator {
  static constexpr uint32_t kSignature = 0x07064b50;
  uint32_t signature = kSignature;
  uint32_t disk = 0;
  uint64_t offset = 0;
  uint32_t disks = 1;
};

struct End {
  static constexpr uint32_t kSignature = 0x06054b50;
  uint32_t signature = kSignature;
  uint16_t disk = 0;
  uint16_t directory_disk = 0;
  uint16_t entries_on_disk = 0;
  uint16_t entries = 0;
  uint32_t directory_size = 0;
  uint32_t directory_offset = 0;
  uint16_t comment_size = 0;
};

#pragma pack(pop)

}  // namespace torchc::io::zip
