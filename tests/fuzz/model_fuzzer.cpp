// Exported programs. The input is an archive's three JSON entries with zero bytes between them, or
// else a guard to evaluate.
#include <random>

#include "io/zip_writer.h"
#include "model/formula.h"
#include "model/load.h"

using namespace torchc;

namespace {

std::string_view take_part(std::string_view& rest) {
  const std::string_view part = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(std::min(rest.size(), part.size() + 1));
  return part;
}

void load_program(std::string_view& rest) {
  std::string bytes;
  io::ZipWriter zip([&](std::string_view more) { bytes += more; });
  zip.add("m/archive_format", {"pt2"});
  for (const char* name : {"m/models/model.json", "m/data/weights/model_weights_config.json",
                           "m/data/constants/model_constants_config.json"}) {
    zip.add(name, {take_part(rest)});
  }
  for (const char* name : {"m/data/weights/weight_0", "m/data/weights/weight_1",
                           "m/data/constants/tensor_0", "m/data/constants/tensor_1"}) {
    zip.add(name, {std::string(64, '\1')});
  }
  zip.finish();
  model::signature(model::load_bytes(Value::bytes(std::move(bytes))));
}

void evaluate_guard(std::string_view text) {
  using Tree = model::Tree;
  const Tree positional{.kind = Tree::Kind::Tuple, .children = {Tree{.leaf_count = 1}}};
  const model::Parameters parameters(
      {.kind = Tree::Kind::Tuple, .children = {positional, Tree{.kind = Tree::Kind::Dict}}},
      Value::list({"x"}));
  model::Symbols symbols;
  const model::Formula formula(text, parameters, symbols);
  const std::vector<std::optional<int64_t>> values(symbols.size(), 3);
  std::ignore = formula.evaluate({Value(5)}, values);
}

// The bounds of the word or number at or after `place`.
std::pair<size_t, size_t> word_at(std::string_view text, size_t place) {
  constexpr std::string_view kBreaks("\"\\{}[]:,()'\0", 12);
  const size_t inside = std::min(text.find_first_not_of(kBreaks, place), text.size());
  const size_t end = std::min(text.find_first_of(kBreaks, inside), text.size());
  const size_t start = std::min(text.find_last_of(kBreaks, inside) + 1, end);
  return {start, end - start};
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// Most changes of bytes only break the JSON, so most mutations swap whole words.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  constexpr std::array kExtremes = {
      "0", "-1", "null", "[]", "{}", "1e999", "9223372036854775807", "-9223372036854775808"};
  std::string text(reinterpret_cast<const char*>(data), size);
  const auto [from, from_length] = word_at(text, random() % size);
  const auto [to, to_length] = word_at(text, random() % size);
  text.replace(
      to, to_length,
      random() % 3 == 0 ? kExtremes[random() % kExtremes.size()] : text.substr(from, from_length));
  return text.copy(reinterpret_cast<char*>(data), most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  try {
    if (rest.starts_with('{')) load_program(rest);
    evaluate_guard(rest);
  } catch (const Error&) {
    return 0;
  } catch (const c10::Error&) {
    return 0;
  }
  return 0;
}
