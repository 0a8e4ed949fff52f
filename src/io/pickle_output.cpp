#include "io/pickle_output.h"

#include "io/json.h"
#include "io/wide_integers.h"

namespace torchc::io {
namespace {

// Python's strings can hold lone surrogates, as for a file name that is not UTF-8, and so can
// pickle.
std::string without_surrogates(std::string_view utf8) {
  std::string text(utf8);
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at - 1] == '\xed' && (text[at] & 0xe0) == 0xa0) text[at] = '\x80';
  }
  return text;
}

}  // namespace

void PickleOutput::values(c10::ArrayRef<Value> items) {
  for (const Value& item : items) value(item);
}

void PickleOutput::integer(int64_t number) {
  if (std::in_range<int32_t>(number)) return put(Opcode::BinInt, static_cast<int32_t>(number));
  put(Opcode::Long1, uint8_t{8}, number);
}

void PickleOutput::wide_integer(std::string_view digits) {
  const std::string encoded = encode_integer(digits);
  put(Opcode::Long1, static_cast<uint8_t>(encoded.size()));
  bytes_ += encoded;
}

void PickleOutput::text(std::string_view utf8) {
  if (!std::in_range<uint32_t>(utf8.size())) fail(ErrorKind::Value, "a string is over 4 GB");
  require_utf8(without_surrogates(utf8));
  put(Opcode::BinUnicode, static_cast<uint32_t>(utf8.size()));
  bytes_ += utf8;
}

// Protocol 2 has no bytes: they are the Latin-1 encoding of a string.
void PickleOutput::byte_string(std::string_view data) {
  std::string utf8;
  for (const uint8_t byte : data) {
    if (byte >= 0x80) utf8 += static_cast<char>(0xc0 | byte >> 6);
    utf8 += static_cast<char>(byte < 0x80 ? byte : 0x80 | (byte & 0x3f));
  }
  call("_codecs.encode", {std::move(utf8), "latin1"});
}

void PickleOutput::global(std::string_view name) {
  const size_t dot = name.rfind('.');
  put(Opcode::Global);
  bytes_ += fmt::format("{}\n{}\n", name.substr(0, dot), name.substr(dot + 1));
}

void PickleOutput::tuple(Write write_items) {
  put(Opcode::Mark);
  write_items();
  put(Opcode::Tuple);
}

void PickleOutput::call_with(std::string_view function, Write write_arguments) {
  global(function);
  tuple(write_arguments);
  put(Opcode::Reduce);
}

void PickleOutput::call(std::string_view function, c10::ArrayRef<Value> arguments) {
  call_with(function, [&] { values(arguments); });
}

void PickleOutput::set_items(const Value::Entries& entries) {
  put(Opcode::Mark);
  for (const auto& [key, item] : entries) {
    value(key);
    value(item);
  }
  put(Opcode::SetItems);
}

void PickleOutput::set_state(const Value& state) {
  if (state.is_none()) return;
  value(state);
  put(Opcode::Build);
}

}  // namespace torchc::io
