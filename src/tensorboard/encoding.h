// The three formats inside an event file. torchc only writes them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace torchc::tensorboard {

// A protocol buffer, built field by field.
class Message {
 public:
  Message& integer(int field, int64_t number);
  Message& real(int field, float number);
  Message& real(int field, double number);
  Message& reals(int field, std::span<const double> numbers);
  Message& bytes(int field, std::string_view data);
  Message& message(int field, const Message& inner) { return bytes(field, inner.encoded_); }

  // With the length and the checksums that frame it in a TFRecord file.
  [[nodiscard]] std::string record() const;

 private:
  void varint(uint64_t number);

  std::string encoded_;
};

// `pixels` are rows of 8-bit RGB or RGBA.
std::string png(std::string_view pixels, uint32_t width, uint32_t height, bool alpha);

}  // namespace torchc::tensorboard
