#include "tensorboard/encoding.h"

#include <zlib.h>

#include <array>
#include <bit>
#include <new>

namespace torchc::tensorboard {
namespace {

static_assert(std::endian::native == std::endian::little);

enum WireType : uint8_t { kVarint = 0, kEightBytes = 1, kSized = 2, kFourBytes = 5 };

template <class Number>
std::string little_endian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string big_endian(uint32_t number) { return little_endian(__builtin_bswap32(number)); }

// TFRecord's checksum: CRC-32C, which zlib lacks, rotated and offset.
std::string masked_checksum(std::string_view data) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t& entry = table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) entry = (entry >> 1) ^ (entry % 2 * 0x82f63b78);
    }
    return table;
  }();
  uint32_t checksum = UINT32_MAX;
  for (const char byte : data) checksum = kTable[(checksum ^ byte) & 0xff] ^ (checksum >> 8);
  return little_endian(std::rotr(~checksum, 15) + 0xa282ead8);
}

const Bytef* bytes_of(std::string_view data) { return reinterpret_cast<const Bytef*>(data.data()); }

std::string png_chunk(const char* type, const std::string& data) {
  const std::string typed = type + data;
  return big_endian(data.size()) + typed + big_endian(crc32_z(0, bytes_of(typed), typed.size()));
}

}  // namespace

void Message::varint(uint64_t number) {
  for (; number >= 0x80; number >>= 7) encoded_ += static_cast<char>(number | 0x80);
  encoded_ += static_cast<char>(number);
}

Message& Message::integer(int field, int64_t number) {
  varint(field << 3 | kVarint);
  varint(number);
  return *this;
}

Message& Message::real(int field, float number) {
  varint(field << 3 | kFourBytes);
  encoded_ += little_endian(number);
  return *this;
}

Message& Message::real(int field, double number) {
  varint(field << 3 | kEightBytes);
  encoded_ += little_endian(number);
  return *this;
}

Message& Message::reals(int field, std::span<const double> numbers) {
  return bytes(field, {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

Message& Message::bytes(int field, std::string_view data) {
  varint(field << 3 | kSized);
  varint(data.size());
  encoded_ += data;
  return *this;
}

std::string Message::record() const {
  const std::string length = little_endian(uint64_t{encoded_.size()});
  return length + masked_checksum(length) + encoded_ + masked_checksum(encoded_);
}

std::string png(std::string_view pixels, uint32_t width, uint32_t height, bool alpha) {
  const size_t row_size = pixels.size() / height;
  std::string rows;
  rows.reserve(pixels.size() + height);
  for (size_t start = 0; start < pixels.size(); start += row_size) {
    rows += '\0';  // no filter
    rows += pixels.substr(start, row_size);
  }
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(rows), rows.size()) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  const std::string depth_and_colour = {8, alpha ? '\6' : '\2', 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR", big_endian(width) + big_endian(height) + depth_and_colour) +
         png_chunk("IDAT", packed) + png_chunk("IEND", "");
}

}  // namespace torchc::tensorboard
