// The three formats inside an event file. They need libraries that a build may do without: then
// without_encoding.cpp stands in for encoding.cpp, and each function fails as unavailable.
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
  Message& bytes(int field, std::string_view data);
  Message& reals(int field, std::span<const double> numbers) {
    return bytes(field, {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
  }
  Message& message(int field, const Message& inner) { return bytes(field, inner.encoded_); }

  // With the length and the checksums that frame it in a TFRecord file.
  [[nodiscard]] std::string record() const;

 private:
  std::string encoded_;
};

// `pixels` are rows of 8-bit RGB or RGBA.
std::string png(std::string_view pixels, uint32_t width, uint32_t height, bool alpha);

}  // namespace torchc::tensorboard
