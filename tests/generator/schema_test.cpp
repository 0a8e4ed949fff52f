#include "schema.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

using namespace torchc::generator;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a schema's names, aliases and keywords are read") {
  const Schema schema = parse_schema(
      "ns::max.dim_max(Tensor(a -> *) self, *, Tensor(b!) max) -> (Tensor(b!) values, int)");
  CHECK(schema.name_space == "ns");
  CHECK(schema.overload_name() == "max.dim_max");
  CHECK(schema.arguments[0].type == Type{.base = "Tensor", .alias = "a"});
  CHECK_FALSE(schema.arguments[0].keyword_only);
  CHECK(schema.arguments[1].type == Type{.base = "Tensor", .alias = "b", .written = true});
  CHECK(schema.arguments[1].keyword_only);
  CHECK(schema.returns[0].name == "values");
  CHECK(schema.returns[1].type.base == "int");
}

TEST_CASE("an optional list differs from a list of optionals") {
  const Schema schema = parse_schema("f(int[2]? a, Tensor?[] b) -> ()");
  CHECK(schema.arguments[0].type == Type{.base = "int", .optional = true, .list = true, .size = 2});
  CHECK(schema.arguments[1].type ==
        Type{.base = "Tensor", .list = true, .optional_elements = true});
  CHECK(schema.returns.empty());
}

TEST_CASE("defaults keep their kind") {
  using enum Literal::Kind;
  const auto literal = [](const std::string& text) {
    return parse_schema("f(int a=" + text + ") -> ()").arguments[0].default_value.value();
  };
  CHECK(literal("-100").kind == Int);
  CHECK(literal("1e-05").kind == Float);
  CHECK(literal("None").kind == None);
  CHECK(literal("False").kind == Bool);
  CHECK(literal("Mean").kind == Name);
  CHECK(literal("[-2,-1]").items.at(1).text == "-1");
  CHECK(literal(R"x("a, \"b\")")x").text == "a, \"b\")");
}

TEST_CASE("a malformed schema's message says what was expected, and where") {
  CHECK_THROWS_WITH(parse_schema("f(Tensor) -> ()"),
                    ContainsSubstring("an argument name at column 9"));
  CHECK_THROWS_WITH(parse_schema("f(int a)"), ContainsSubstring("'->'"));
  CHECK_THROWS_WITH(parse_schema("f(int a, int a) -> ()"), ContainsSubstring("not two"));
  CHECK_THROWS_WITH(parse_schema("f(str a='x) -> ()"), ContainsSubstring("expected"));
}

TEST_CASE("a damaged schema either parses or is reported") {
  const std::string whole = "f.o(Tensor(a!)[]? x, *, int[2] k=[1,2], str s='q') -> (Tensor a, int)";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  int reported = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text =
        whole.substr(0, round % 2 == 0 ? whole.size() : 1 + (random() % whole.size()));
    text[random() % text.size()] = whole[random() % whole.size()];
    try {
      parse_schema(text);
    } catch (const InputError& error) {
      REQUIRE_THAT(error.what(), ContainsSubstring("at column"));
      ++reported;
    }
  }
  CHECK(reported > 1500);
}
