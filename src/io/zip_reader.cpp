#include "io/zip_reader.h"

#include <algorithm>

#include "io/limits.h"
#include "io/zip_records.h"

namespace torchc::io {
namespace {

template <class Record>
Record read_record(const Source& source, uint64_t offset) {
  const auto record = source.read_as<Record>(offset);
  if (record.signature != Record::kSignature) {
    fail(ErrorKind::Value, "it is corrupt: there is no zip record at offset {}", offset);
  }
  return record;
}

uint64_t find_end(const Source& source) {
  // Only a comment may follow the end record.
  const uint64_t start =
      source.size() - std::min<uint64_t>(source.size(), sizeof(zip::End) + UINT16_MAX);
  const std::string tail = source.read(start, source.size() - start);
  const size_t found = tail.size() < sizeof(zip::End)
                           ? std::string::npos
                           : tail.rfind("PK\5\6", tail.size() - sizeof(zip::End));
  if (found == std::string::npos) {
    fail(ErrorKind::Value, "it is truncated: the directory at the end of the zip file is missing");
  }
  return start + found;
}

struct Directory {
  uint64_t offset;
  uint64_t entries;
};

Directory find_directory(const Source& source) {
  const uint64_t offset = find_end(source);
  if (offset >= sizeof(zip::End64Locator)) {
    const auto locator = source.read_as<zip::End64Locator>(offset - sizeof(zip::End64Locator));
    if (locator.signature == zip::End64Locator::kSignature) {
      const auto end = read_record<zip::End64>(source, locator.offset);
      return {end.directory_offset, end.entries};
    }
  }
  const auto end = source.read_as<zip::End>(offset);
  return {end.directory_offset, end.entries};
}

struct Listed {
  std::string name;
  uint64_t size;
  uint64_t stored_size;
  uint64_t header_offset;
};

void widen_from_zip64(Listed& listed, const Source& fields) {
  for (uint64_t next = 0; next + sizeof(zip::FieldHeader) <= fields.size();) {
    const auto field = fields.read_as<zip::FieldHeader>(next);
    next += sizeof field;
    if (field.id != zip::kZip64Field) {
      next += field.size;
      continue;
    }
    for (uint64_t* number : {&listed.size, &listed.stored_size, &listed.header_offset}) {
      if (*number != zip::kInZip64) continue;
      *number = fields.read_as<uint64_t>(next);
      next += sizeof(uint64_t);
    }
    return;
  }
}

Extent locate(const Source& source, const Listed& listed, zip::Description description) {
  const bool is_deflated = description.method == zip::kDeflated;
  if ((description.flags & zip::kEncryptedFlag) != 0) {
    fail(ErrorKind::Value, "its entry '{}' is encrypted", listed.name);
  }
  if (!is_deflated && description.method != zip::kStored) {
    fail(ErrorKind::Value, "its entry '{}' is compressed with a method other than deflate",
         listed.name);
  }
  constexpr uint64_t kBestDeflation = 1032;
  if (is_deflated ? listed.size / kBestDeflation > listed.stored_size
                  : listed.size != listed.stored_size) {
    fail(ErrorKind::Value, "it is corrupt: '{}' claims to keep {} bytes in {}", listed.name,
         listed.size, listed.stored_size);
  }
  const auto local = read_record<zip::LocalHeader>(source, listed.header_offset);
  Extent extent{listed.header_offset + sizeof local + local.description.name_size +
                    local.description.fields_size,
                listed.size};
  source.require(extent.offset, listed.stored_size);
  if (is_deflated) extent.deflated_size = listed.stored_size;
  // torch.save writes 0 when it is told not to compute checksums.
  if (description.checksum != 0) extent.checksum = uint32_t{description.checksum};
  return extent;
}

void require_inflation_within(uint64_t allowance, uint64_t size, uint64_t stored_size) {
  if (size > allowance + kMaxInflation * stored_size) {
    fail(
        ErrorKind::Value,
        "{} bytes of it would inflate to {}; the limit is {} times as many plus {} MiB, so save it "
        "uncompressed",
        stored_size, size, kMaxInflation, allowance >> 20);
  }
}

}  // namespace

ZipReader::ZipReader(const Source& source) : source_(source) {
  auto [next, count] = find_directory(source);
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  uint64_t inflated = 0;
  while (ranges.size() < count) {
    const auto header = read_record<zip::DirectoryHeader>(source, next);
    const zip::Description description = header.description;
    next += sizeof header;
    const std::string rest = source.read(next, description.name_size + description.fields_size);
    next += rest.size() + header.comment_size;

    Listed listed{rest.substr(0, description.name_size), description.size, description.stored_size,
                  header.local_header_offset};
    widen_from_zip64(listed, Source::over(std::string_view(rest).substr(description.name_size)));
    const Extent extent = locate(source, listed, description);
    ranges.emplace_back(listed.header_offset, extent.offset + listed.stored_size);
    inflated += extent.size;
    require_inflation_within(kDataAllowance, inflated, source.size());

    if (listed.name.ends_with('/')) continue;
    if (!positions_.emplace(listed.name, entries_.size()).second) {
      fail(ErrorKind::Value, "it has two entries named '{}'", listed.name);
    }
    entries_.push_back({std::move(listed.name), extent});
  }
  std::ranges::sort(ranges);
  for (size_t i = 1; i < ranges.size(); ++i) {
    if (ranges[i].first < ranges[i - 1].second) {
      fail(ErrorKind::Value, "it is corrupt: its entries overlap at offset {}", ranges[i].first);
    }
  }
}

const Extent* ZipReader::find(std::string_view name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() ? nullptr : &entries_[found->second].extent;
}

const Extent& ZipReader::at(std::string_view name) const {
  const Extent* extent = find(name);
  if (extent == nullptr) fail(ErrorKind::Value, "its entry '{}' is missing", name);
  return *extent;
}

std::optional<std::string> ZipReader::folder_with(std::string_view name) const {
  for (const Entry& entry : entries_) {
    const size_t start = entry.name.find('/') + 1;
    if (start > 0 && std::string_view(entry.name).substr(start) == name) {
      return entry.name.substr(0, start);
    }
  }
  return std::nullopt;
}

std::string ZipReader::read(std::string_view name) const {
  return read_for_parsing(source_, at(name));
}

std::string read_for_parsing(const Source& source, const Extent& extent) {
  require_inflation_within(kTextAllowance, extent.size, extent.deflated_size.value_or(extent.size));
  return read_whole(source, extent);
}

}  // namespace torchc::io
