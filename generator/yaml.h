// YAML whose faults are reported as `file:line: what`.
#pragma once

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "model.h"

namespace torchc::generator {

inline std::string origin_of(const SourceFile& file, const YAML::Mark& mark) {
  return fmt::format("{}:{}", file.path, std::max(mark.line, 0) + 1);
}

template <class Action>
auto located(const std::string& origin, const Action& action) {
  try {
    return action();
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}: {}", origin, error.msg));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", origin, error.what()));
  }
}

inline YAML::Node load_yaml(const SourceFile& file) {
  try {
    return YAML::Load(file.text);
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}: {}", origin_of(file, error.mark), error.msg));
  }
}

inline std::string optional_text(const YAML::Node& entry, const std::string& key) {
  if (!entry[key]) return {};
  if (!entry[key].IsScalar()) throw InputError(fmt::format("'{}' must be text", key));
  return entry[key].Scalar();
}

inline std::string required_text(const YAML::Node& entry, const std::string& key) {
  std::string text = optional_text(entry, key);
  if (text.empty()) throw InputError(fmt::format("the entry has no '{}'", key));
  return text;
}

// Calls `visit(entry, origin)` on each mapping of a list.
template <class Visit>
void for_each_entry(const SourceFile& file, const YAML::Node& list, const Visit& visit) {
  if (!list || !list.IsSequence()) throw InputError(file.path + ":1: expected a list of entries");
  for (const YAML::Node& entry : list) {
    const std::string origin = origin_of(file, entry.Mark());
    located(origin, [&] {
      if (!entry.IsMap()) throw InputError("expected an entry such as 'func: ...'");
      visit(entry, origin);
    });
  }
}

}  // namespace torchc::generator
