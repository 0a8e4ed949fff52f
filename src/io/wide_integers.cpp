#include "io/wide_integers.h"

#include <algorithm>

#include "io/limits.h"

namespace torchc::io {
namespace {

constexpr int kByteBase = 256;

// The least significant digit is first.
using Digits = std::vector<uint8_t>;

void multiply_add(Digits& digits, int base, int factor, int carry) {
  for (size_t i = 0; i < digits.size() || carry > 0; ++i) {
    if (i == digits.size()) digits.push_back(0);
    carry += digits[i] * factor;
    digits[i] = static_cast<uint8_t>(carry % base);
    carry /= base;
  }
}

void negate(Digits& bytes) {
  const size_t width = bytes.size();
  for (uint8_t& byte : bytes) byte ^= 0xff;
  multiply_add(bytes, kByteBase, 1, 1);
  bytes.resize(width);
}

void require_fit(const Digits& bytes) {
  if (bytes.size() > kMaxIntegerBytes) {
    fail(ErrorKind::Value, "an integer takes more than {} bytes", kMaxIntegerBytes);
  }
}

}  // namespace

Value decode_integer(std::string_view encoded) {
  Digits bytes(encoded.begin(), encoded.end());
  const bool is_negative = !bytes.empty() && bytes.back() >= 0x80;
  if (is_negative) negate(bytes);
  Digits decimal = {0};
  std::for_each(bytes.rbegin(), bytes.rend(),
                [&](uint8_t byte) { multiply_add(decimal, 10, kByteBase, byte); });
  std::string text = is_negative ? "-" : "";
  std::for_each(decimal.rbegin(), decimal.rend(),
                [&](uint8_t digit) { text += static_cast<char>('0' + digit); });
  return Value::integer(text);
}

std::string encode_integer(std::string_view digits) {
  const bool is_negative = digits.starts_with('-');
  Digits bytes = {0};
  for (const char digit : digits.substr(is_negative ? 1 : 0)) {
    multiply_add(bytes, kByteBase, 10, digit - '0');
    require_fit(bytes);
  }
  if (is_negative) negate(bytes);
  if ((bytes.back() >= 0x80) != is_negative) bytes.push_back(is_negative ? 0xff : 0);
  require_fit(bytes);
  return {bytes.begin(), bytes.end()};
}

}  // namespace torchc::io
