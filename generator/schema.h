// The schema language of native_functions.yaml, which torchc's own schema files share.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace torchc::generator {

// A fault in the generator's input.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Type {
  std::string base;
  bool optional = false;
  bool list = false;
  bool optional_elements = false;
  int size = 0;       // the 2 of int[2]; 0 when there is none
  std::string alias;  // the a of Tensor(a!)
  bool written = false;

  bool operator==(const Type&) const = default;
};

struct Literal {
  enum class Kind : uint8_t { None, Bool, Int, Float, String, Name, List };

  Kind kind = Kind::None;
  std::string text;  // a number or a name as written, or a string's contents
  std::vector<Literal> items;
};

struct Argument {
  std::string name;
  Type type;
  std::optional<Literal> default_value;
  bool keyword_only = false;
};

struct Schema {
  std::string text;
  std::string name_space;  // empty when the text has no `name_space::`
  std::string name;
  std::string overload;
  std::vector<Argument> arguments;
  std::vector<Argument> returns;

  // `add.Tensor`
  [[nodiscard]] std::string overload_name() const {
    return overload.empty() ? name : name + "." + overload;
  }
};

// A constructor's schema has no `-> result`.
enum class Returns : uint8_t { Required, Absent };

Schema parse_schema(std::string_view text, Returns returns = Returns::Required);

}  // namespace torchc::generator
