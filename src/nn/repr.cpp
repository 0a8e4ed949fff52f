#include "nn/repr.h"

#include <fmt/ranges.h>

#include "nn/layer.h"
#include "print/repr.h"

namespace torchc::nn {
namespace {

// Modules can be shared, so a small tree can stand for an endless text.
constexpr size_t kMaxTextBytes = size_t{1} << 26;

bool is_default(const Value& value, std::string_view text) {
  if (value.is_sequence()) {
    return std::ranges::all_of(value.items(),
                               [&](const Value& item) { return is_default(item, text); });
  }
  return (value.is_string() ? value.to_string() : print::repr(value)) == text;
}

std::string indented(std::string_view text) {
  std::string result;
  for (const char character : text) {
    result += character;
    if (character == '\n') result += "  ";
  }
  return result;
}

// A ModuleList prints a run of equal children once.
std::vector<std::string> child_lines(const Module& module, const print::Spelling& spelling) {
  struct Run {
    std::string first, last, text;
    size_t count;
  };
  const bool folds = module.options().constructor() == "ModuleList";
  std::vector<Run> runs;
  size_t bytes = 0;
  for (const auto& [name, child] : module.own_children()) {
    std::string text = indented(repr(child, spelling));
    bytes += text.size();
    if (bytes > kMaxTextBytes) {
      fail(ErrorKind::Value, "the printed form is over {} bytes", kMaxTextBytes);
    }
    if (folds && !runs.empty() && runs.back().text == text) {
      runs.back().last = name;
      ++runs.back().count;
    } else {
      runs.push_back({name, name, std::move(text), 1});
    }
  }
  std::vector<std::string> lines;
  lines.reserve(runs.size());
  for (const auto& [first, last, text, count] : runs) {
    lines.push_back(count == 1 ? fmt::format("({}): {}", first, text)
                               : fmt::format("({}-{}): {} x {}", first, last, count, text));
  }
  return lines;
}

}  // namespace

std::string show_options(const Module& module, std::string_view shown,
                         const print::Spelling& spelling) {
  std::vector<std::string> parts;
  for (std::string_view field : words(shown)) {
    const char mark = std::string_view("*'+").find(field[0]) != std::string::npos ? field[0] : ' ';
    if (mark != ' ') field.remove_prefix(1);
    const size_t equals = field.find('=');
    const std::string_view name = field.substr(0, equals);
    if (module.options().find(name) == nullptr) continue;
    const Value value = mark == '+'
                            ? Value(!module.find_attribute(name).value_or(Value()).is_none())
                            : module.options()[name];
    if (equals != std::string::npos && is_default(value, field.substr(equals + 1))) continue;
    std::string text =
        value.is_string() && mark != '\'' ? value.to_string() : print::repr(value, spelling);
    parts.push_back(mark == '*' ? std::move(text) : spelling.keyword(name, text));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string extra_repr(const ModulePtr& self, const std::optional<print::Spelling>& spelling) {
  if (self->description()) return *self->description();
  return self->extra_repr(spelling.value_or(print::Spelling()));
}

std::string repr(const ModulePtr& self, const std::optional<print::Spelling>& spelling) {
  const std::string extra = extra_repr(self, spelling);
  std::vector<std::string> lines = child_lines(*self, spelling.value_or(print::Spelling()));
  if (lines.empty() && extra.find('\n') == std::string::npos) {
    return fmt::format("{}({})", self->class_name(), extra);
  }
  if (!extra.empty()) lines.insert(lines.begin(), indented(extra));
  return fmt::format("{}(\n  {}\n)", self->class_name(), fmt::join(lines, "\n  "));
}

}  // namespace torchc::nn
