#include "bindings/names.h"

#include <fmt/format.h>

#include <cctype>

#include "schema.h"
#include "text.h"

namespace torchc::generator {
namespace {

bool is_upper(char letter) { return std::isupper(static_cast<unsigned char>(letter)) != 0; }

bool is_lower(char letter) { return std::islower(static_cast<unsigned char>(letter)) != 0; }

}  // namespace

std::string snake_case(std::string_view name) {
  std::string text(name);
  // The rule below would split these in the wrong place.
  for (const auto& [from, to] : {std::pair{"RMSprop", "Rmsprop"}, std::pair{"LR", "Lr"}}) {
    if (const size_t at = text.find(from); at != std::string::npos) {
      text.replace(at, std::string_view(from).size(), to);
    }
  }
  std::string result;
  size_t word_length = 0;
  for (size_t index = 0; index < text.size(); ++index) {
    // A lone capital joins the word after it, as in PReLU and NAdam.
    if (is_upper(text[index]) && is_lower(text[index + 1]) && word_length > 1) {
      result += '_';
      word_length = 0;
    }
    result += static_cast<char>(std::tolower(text[index]));
    word_length = text[index] == '_' ? 0 : word_length + 1;
  }
  return result;
}

std::string pascal_case(std::string_view name) {
  std::string result;
  for (const std::string& word : split(name, '_')) {
    result += upper(word.substr(0, 1)) + word.substr(1);
  }
  return name.ends_with('_') ? result + "_" : result;
}

void Names::claim(const std::string& name, const std::string& owner) {
  if (const auto [first, added] = owners_.emplace(name, owner); !added) {
    throw InputError(
        fmt::format("{} collides with {} over the name {}", owner, first->second, name));
  }
}

}  // namespace torchc::generator
