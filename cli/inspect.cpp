#include <algorithm>
#include <iomanip>
#include <iostream>

#include "commands.h"
#include "session.h"

namespace cli {
namespace {

constexpr size_t kMaxValueWidth = 60;
constexpr size_t kMaxNameWidth = 80;

std::string shortened(std::string text) {
  if (text.size() <= kMaxValueWidth) return text;
  size_t end = kMaxValueWidth;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // not inside a UTF-8 character
  return text.substr(0, end) + "...";
}

std::string enum_name(torchc_value value) { return shown(value).substr(sizeof "torch"); }

bool holds_tensor(torchc_value value) {
  if (kind_of(value) == TORCHC_VALUE_TENSOR) return true;
  return is_container(value) && std::ranges::any_of(entries(value), [](const auto& entry) {
           return holds_tensor(entry.second);
         });
}

// One line for each tensor, and for each other part of the data that holds none.
class Listing {
 public:
  explicit Listing(torchc_value data) { add("", data); }

  void print() const {
    for (const auto& [name, description] : rows_) {
      std::cout << std::left << std::setw(static_cast<int>(name_width_)) << name
                << (name.empty() ? "" : "  ") << description << '\n';
    }
    std::cout << "tensors: " << tensors_ << "\nelements: " << elements_ << '\n';
  }

 private:
  void add(const std::string& name, torchc_value value) {
    torchc_scope_open(context());
    if (kind_of(value) == TORCHC_VALUE_TENSOR) {
      add_row(name, count_tensor(torchc_value_to_tensor(context(), value)));
    } else if (holds_tensor(value) || (name.empty() && kind_of(value) == TORCHC_VALUE_DICT)) {
      for (const auto& [key, item] : entries(value)) {
        add(name + (name.empty() ? "" : "/") + shown(key), item);
      }
    } else {
      add_row(name, shortened(shown(value)));
    }
    torchc_scope_close(context());
  }

  void add_row(const std::string& name, std::string description) {
    rows_.emplace_back(name, std::move(description));
    name_width_ = std::clamp(name.size(), name_width_, kMaxNameWidth);
  }

  std::string count_tensor(torchc_tensor tensor) {
    const torchc_context ctx = context();
    torchc_tensor_info info;
    torchc_tensor_describe(ctx, tensor, &info);
    check();
    ++tensors_;
    elements_ += info.numel;
    std::string description = enum_name(torchc_value_from_dtype(ctx, info.dtype)) + ' ' +
                              shown(torchc_tensor_shape(ctx, tensor));
    if (info.layout == TORCHC_LAYOUT_STRIDED) return description;
    return description + ' ' + enum_name(torchc_value_from_layout(ctx, info.layout));
  }

  std::vector<std::pair<std::string, std::string>> rows_;
  size_t name_width_ = 0;
  uint64_t tensors_ = 0;
  uint64_t elements_ = 0;
};

}  // namespace

void inspect(const char* path) {
  const torchc_context ctx = context();
  const std::string format = text(torchc_io_file_format(ctx, path));
  if (format == "pt2" || format == "torchscript") {
    const torchc_module model = torchc_model_load(ctx, path, nullptr);
    const std::string signature = text(torchc_model_signature(ctx, model));
    const Listing state(torchc_module_state_dict(ctx, model, false));
    std::cout << "format: " << format << '\n' << signature << '\n';
    state.print();
    return;
  }
  // On the meta device no tensor's data is read, however large the file.
  const Listing data(torchc_io_load(ctx, path, "meta"));
  const auto metadata = entries(torchc_io_load_metadata(ctx, path));
  std::cout << "format: " << format << '\n';
  for (const auto& [key, value] : metadata) {
    std::cout << "metadata " << shown(key) << ": " << shortened(shown(value)) << '\n';
  }
  data.print();
}

}  // namespace cli
