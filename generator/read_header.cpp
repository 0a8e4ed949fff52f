// Reads the small part of C that the hand-written headers use: one declaration after its comment.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "readers.h"
#include "text.h"

namespace torchc::generator {
namespace {

constexpr std::string_view kExported = "TORCHC_API ";
constexpr std::string_view kNullable = "TORCHC_NULLABLE ";

std::string without_comments(std::string text) {
  for (size_t open = 0; (open = text.find("/*")) != std::string::npos;) {
    text.erase(open, text.find("*/", open) + 2 - open);
  }
  return squeeze(text);
}

// `const char* name` or `int64_t shape[64]`
CParameter parse_parameter(std::string text) {
  CParameter parameter;
  if (text.starts_with(kNullable)) {
    parameter.nullable = true;
    text.erase(0, kNullable.size());
  }
  if (const size_t bracket = text.find('['); bracket != std::string::npos) {
    parameter.array_length = std::stoi(text.substr(bracket + 1));
    text.erase(bracket);
  }
  const size_t name = text.find_last_of(" *");
  if (name == std::string::npos) throw InputError(fmt::format("'{}' has no name", text));
  parameter.name = text.substr(name + 1);
  parameter.type = trim(text.substr(0, name + 1));
  return parameter;
}

std::vector<CParameter> parse_between(const std::string& text, char open, char close, char comma) {
  const size_t start = text.rfind(open) + 1;
  std::vector<CParameter> parameters;
  for (const std::string& piece : split(text.substr(start, text.rfind(close) - start), comma)) {
    if (piece != "void") parameters.push_back(parse_parameter(piece));
  }
  return parameters;
}

void add_declaration(const std::string& text, Function described, Model& model) {
  if (text.starts_with(kExported)) {
    const CParameter head =
        parse_parameter(text.substr(kExported.size(), text.find('(') - kExported.size()));
    described.symbol = head.name;
    described.schema.name = head.name.substr(std::string_view("torchc_").size());
    described.c = {head.type, parse_between(text, '(', ')', ',')};
    model.functions.push_back(std::move(described));
  } else if (text.starts_with("typedef struct")) {
    const std::string name = trim(text.substr(text.rfind('}') + 1));
    model.structs.push_back(
        {name.substr(0, name.size() - 1), described.doc, parse_between(text, '{', '}', ';')});
  } else {
    const size_t open = text.find("(*");
    const size_t returns = std::string_view("typedef ").size();
    if (open == std::string::npos) throw InputError("expected a struct or a function pointer type");
    model.callback_types.push_back(
        {text.substr(open + 2, text.find(')') - open - 2),
         described.doc,
         {trim(text.substr(returns, open - returns)), parse_between(text, '(', ')', ',')}});
  }
}

}  // namespace

void read_header(const SourceFile& header, Model& model) {
  std::istringstream lines(header.text);
  std::string comment;
  std::string declaration;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (declaration.empty() && !line.starts_with(kExported) && !line.starts_with("typedef ")) {
      const bool in_comment = line.starts_with("/*") || line.starts_with(" *");
      if (!in_comment) comment.clear();
      if (in_comment) comment.append(" ").append(line, 2, line.find("*/", 2) - 2);
      continue;
    }
    declaration += line + "\n";
    const bool open = std::ranges::count(declaration, '{') > std::ranges::count(declaration, '}');
    if (open || !line.ends_with(';')) continue;
    const Function described{.kind = Function::Kind::Primitive,
                             .origin = fmt::format("{}:{}", header.path, number),
                             .group = std::filesystem::path(header.path).stem(),
                             .doc = squeeze(comment)};
    try {
      add_declaration(without_comments(declaration), described, model);
    } catch (const std::exception& error) {
      throw InputError(fmt::format("{}: {}", described.origin, error.what()));
    }
    declaration.clear();
    comment.clear();
  }
}

}  // namespace torchc::generator
