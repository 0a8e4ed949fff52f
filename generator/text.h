#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace torchc::generator {

bool is_word_character(char character);
std::string trim(std::string_view text);
std::string upper(std::string_view text);
// The pieces between separators, trimmed, without the empty ones.
std::vector<std::string> split(std::string_view text, char separator);
// The text on one line, with single spaces.
std::string squeeze(std::string_view text);
// `text` as a string literal of C and its relatives.
std::string quote(std::string_view text);
// `text` in lines of at most 100 columns, each after `prefix`.
std::string wrap(std::string_view text, std::string_view prefix);

}  // namespace torchc::generator
