#include "tensorboard/encoding.h"

#include <absl/crc/crc32c.h>
#include <google/protobuf/unknown_field_set.h>
#include <png.h>

#include <bit>
#include <stdexcept>

#include "io/sink.h"

namespace torchc::tensorboard {
namespace {

static_assert(std::endian::native == std::endian::little);

// Fields by their numbers alone, which spares generating code from TensorBoard's definitions.
using Fields = google::protobuf::UnknownFieldSet;

template <class Add>
void append_field(std::string& encoded, const Add& add) {
  Fields fields;
  add(fields);
  std::string bytes;
  if (!fields.SerializeToString(&bytes)) throw std::runtime_error("an event cannot be encoded");
  encoded += bytes;
}

// TFRecord rotates and offsets each checksum.
void append_checked(std::string& record, std::string_view data) {
  const auto checksum = static_cast<uint32_t>(absl::ComputeCrc32c({data.data(), data.size()}));
  io::append_plain(record.append(data), std::rotr(checksum, 15) + 0xa282ead8);
}

}  // namespace

Message& Message::integer(int field, int64_t number) {
  append_field(encoded_, [&](Fields& fields) { fields.AddVarint(field, number); });
  return *this;
}

Message& Message::real(int field, float number) {
  append_field(encoded_,
               [&](Fields& fields) { fields.AddFixed32(field, std::bit_cast<uint32_t>(number)); });
  return *this;
}

Message& Message::real(int field, double number) {
  append_field(encoded_,
               [&](Fields& fields) { fields.AddFixed64(field, std::bit_cast<uint64_t>(number)); });
  return *this;
}

Message& Message::bytes(int field, std::string_view data) {
  // Room is left for the fields around it.
  if (data.size() > INT32_MAX - 1024)
    throw std::length_error("an event cannot be larger than 2 GB");
  append_field(encoded_, [&](Fields& fields) { fields.AddLengthDelimited(field, data); });
  return *this;
}

std::string Message::record() const {
  std::string length;
  io::append_plain<uint64_t>(length, encoded_.size());
  std::string record;
  append_checked(record, length);
  append_checked(record, encoded_);
  return record;
}

std::string png(std::string_view pixels, uint32_t width, uint32_t height, bool alpha) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = width,
                  .height = height,
                  .format = alpha ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("the image cannot be a PNG: ") + image.message);
  }
  file.resize(size);
  return file;
}

}  // namespace torchc::tensorboard
