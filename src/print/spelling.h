#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace torchc::print {

// How a language writes the keywords in printed forms. The defaults are Python's.
struct Spelling {
  static constexpr std::string_view kTypeName = "spelling";

  std::string assign = "=";
  std::string true_word = "True";
  std::string false_word = "False";
  std::string none_word = "None";
  std::string enum_prefix = "torch.";
  std::string quote = "'";
  std::string key_separator = ": ";
  bool tuples_as_lists = false;

  static Spelling make(std::string_view assign, std::string_view true_word,
                       std::string_view false_word, std::string_view none_word,
                       std::string_view enum_prefix, std::string_view quote,
                       std::string_view key_separator, bool tuples_as_lists) {
    using std::string;
    return {string(assign),      string(true_word), string(false_word),    string(none_word),
            string(enum_prefix), string(quote),     string(key_separator), tuples_as_lists};
  }

  // `bias=True`
  [[nodiscard]] std::string keyword(std::string_view name, std::string_view text) const {
    return std::string(name).append(assign).append(text);
  }

  [[nodiscard]] const std::string& boolean(bool flag) const {
    return flag ? true_word : false_word;
  }
};

}  // namespace torchc::print
