#include "session.h"

#include <stdexcept>

namespace cli {

torchc_context context() {
  static const torchc_context kContext = torchc_context_new();
  return kContext;
}

void check() {
  if (torchc_error_get_kind(context()) != TORCHC_ERROR_NONE) {
    throw std::runtime_error(torchc_error_message(context()));
  }
}

torchc_value_kind kind_of(torchc_value value) {
  torchc_value_kind kind{};
  torchc_value_get_kind(context(), value, &kind);
  check();
  return kind;
}

std::string text(torchc_value string) {
  size_t size = 0;
  const char* data = torchc_value_data(context(), string, &size);
  check();
  return {data, size};
}

std::string shown(torchc_value value) {
  std::string repr = text(torchc_value_repr(context(), value, {}));
  const bool is_plain =
      kind_of(value) == TORCHC_VALUE_STRING && repr.find('\\') == std::string::npos;
  return is_plain ? text(value) : repr;
}

bool is_container(torchc_value value) {
  const torchc_value_kind kind = kind_of(value);
  return kind == TORCHC_VALUE_DICT || kind == TORCHC_VALUE_LIST || kind == TORCHC_VALUE_TUPLE;
}

std::vector<std::pair<torchc_value, torchc_value>> entries(torchc_value container) {
  const torchc_context ctx = context();
  const auto key_at = [&, is_dict = kind_of(container) == TORCHC_VALUE_DICT](int64_t index) {
    return is_dict ? torchc_value_key_at(ctx, container, index) : torchc_value_from_int(ctx, index);
  };
  int64_t length = 0;
  torchc_value_length(ctx, container, &length);
  std::vector<std::pair<torchc_value, torchc_value>> all;
  all.reserve(length);
  for (int64_t i = 0; i < length; ++i)
    all.emplace_back(key_at(i), torchc_value_at(ctx, container, i));
  check();
  return all;
}

}  // namespace cli
