#include "text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace torchc::generator {

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

std::string trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(kSpace) - first + 1));
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& character : result) character = static_cast<char>(std::toupper(character));
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    std::string piece = trim(text.substr(start, end - start));
    if (!piece.empty()) pieces.push_back(std::move(piece));
    start = end + 1;
  }
  return pieces;
}

std::string squeeze(std::string_view text) {
  std::string line(text);
  std::ranges::replace(line, '\n', ' ');
  return fmt::to_string(fmt::join(split(line, ' '), " "));
}

std::string quote(std::string_view text) { return fmt::format("{:?}", text); }

std::string wrap(std::string_view text, std::string_view prefix) {
  constexpr size_t kColumns = 100;
  std::string lines;
  std::string line;
  for (const std::string& word : split(squeeze(text), ' ')) {
    if (!line.empty() && prefix.size() + line.size() + 1 + word.size() > kColumns) {
      lines += fmt::format("{}{}\n", prefix, line);
      line.clear();
    }
    line += line.empty() ? word : " " + word;
  }
  return line.empty() ? lines : fmt::format("{}{}{}\n", lines, prefix, line);
}

}  // namespace torchc::generator
