#include "schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "text.h"

namespace torchc::generator {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Schema schema(Returns returns) {
    Schema result;
    result.text = trim(text_);
    result.name = identifier("a name");
    if (accept("::")) {
      result.name_space = result.name;
      result.name = identifier("a name");
    }
    if (accept(".")) result.overload = identifier("an overload name");
    result.arguments = arguments();
    if (returns == Returns::Required) {
      expect("->");
      result.returns = results();
    }
    if (peek() != '\0') fail("the end of the schema");
    return result;
  }

 private:
  std::vector<Argument> arguments() {
    std::vector<Argument> all;
    bool keyword_only = false;
    expect("(");
    separated(")", [&] {
      if (accept("*")) {
        keyword_only = true;
        return;
      }
      Argument argument{.type = type(), .keyword_only = keyword_only};
      argument.name = identifier("an argument name");
      if (std::ranges::count(all, argument.name, &Argument::name) > 0) {
        fail(fmt::format("one argument named '{}', not two,", argument.name));
      }
      if (accept("=")) argument.default_value = literal();
      all.push_back(std::move(argument));
    });
    return all;
  }

  std::vector<Argument> results() {
    std::vector<Argument> all;
    const auto one = [&] {
      Argument result{.type = type()};
      if (is_word_character(peek())) result.name = identifier("a result name");
      all.push_back(std::move(result));
    };
    if (accept("(")) {
      separated(")", one);
    } else {
      one();
    }
    return all;
  }

  Type type() {
    Type result{.base = identifier("a type")};
    if (accept("(")) {
      result.alias = identifier("an alias set");
      result.written = accept("!");
      if (accept("->")) expect("*");
      expect(")");
    }
    result.optional = accept("?");
    if (accept("[")) {
      result.list = true;
      result.optional_elements = result.optional;
      if (peek() != ']') result.size = list_size();
      expect("]");
      result.optional = accept("?");
    }
    return result;
  }

  int list_size() {
    int size = 0;
    const char* begin = text_.data() + position_;
    const auto [end, error] = std::from_chars(begin, std::to_address(text_.end()), size);
    if (error != std::errc() || size <= 0) fail("a list size or ']'");
    position_ += end - begin;
    return size;
  }

  Literal literal() {
    using enum Literal::Kind;
    const char first = peek();
    if (first == '"' || first == '\'') return {.kind = String, .text = quoted(first)};
    if (accept("[")) {
      Literal list{.kind = List};
      separated("]", [&] {
        if (peek() == '[') fail("a plain item");
        list.items.push_back(literal());
      });
      return list;
    }
    if (first == '-' || std::isdigit(static_cast<unsigned char>(first)) != 0) return number();
    const std::string word = identifier("a default value");
    if (word == "None") return {.kind = None};
    return {.kind = word == "True" || word == "False" ? Bool : Name, .text = word};
  }

  Literal number() {
    double ignored = 0;
    const char* begin = &text_[position_];
    const auto [end, error] = std::from_chars(begin, std::to_address(text_.end()), ignored);
    if (error != std::errc()) fail("a number");
    position_ += end - begin;
    const std::string text(begin, end);
    const bool whole = text.find_first_not_of("-0123456789") == std::string::npos;
    return {.kind = whole ? Literal::Kind::Int : Literal::Kind::Float, .text = text};
  }

  std::string quoted(char quote) {
    std::string contents;
    for (++position_; position_ < text_.size() && text_[position_] != quote; ++position_) {
      if (text_[position_] == '\\' && position_ + 1 < text_.size()) ++position_;
      contents += text_[position_];
    }
    expect({&quote, 1});
    return contents;
  }

  template <class ParseItem>
  void separated(std::string_view close, const ParseItem& parse_item) {
    if (accept(close)) return;
    parse_item();
    while (accept(",")) parse_item();
    if (!accept(close)) fail(fmt::format("',' or '{}'", close));
  }

  std::string identifier(std::string_view what) {
    if (!is_word_character(peek()) || std::isdigit(peek()) != 0) fail(what);
    const size_t start = position_;
    while (position_ < text_.size() && is_word_character(text_[position_])) ++position_;
    return std::string(text_.substr(start, position_ - start));
  }

  char peek() {
    position_ = std::min(text_.find_first_not_of(" \n", position_), text_.size());
    return position_ < text_.size() ? text_[position_] : '\0';
  }

  bool accept(std::string_view token) {
    peek();
    if (!text_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError(
        fmt::format("expected {} at column {} of: {}", expected, position_ + 1, text_));
  }

  std::string_view text_;
  size_t position_ = 0;
};

}  // namespace

Schema parse_schema(std::string_view text, Returns returns) { return Parser(text).schema(returns); }

}  // namespace torchc::generator
