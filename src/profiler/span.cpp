#include "profiler/span.h"

#include <fmt/ranges.h>

#include "profiler/log.h"
#include "runtime/names.h"

namespace torchc::profiler {
namespace {

std::mutex current_mutex;
std::shared_ptr<Log> current;

std::string shape_of(const c10::IValue& input) {
  if (input.isTensorList()) {
    std::vector<std::string> shapes;
    for (const c10::IValue& item : input.toListRef()) shapes.push_back(shape_of(item));
    return fmt::format("[{}]", fmt::join(shapes, ","));
  }
  const bool has_shape =
      input.isTensor() && input.toTensor().defined() && !input.toTensor().is_nested();
  return has_shape ? fmt::format("[{}]", fmt::join(input.toTensor().sizes(), ",")) : "[]";
}

std::string type_of(const c10::IValue& input) {
  if (input.isTensorList()) return "TensorList";
  if (!input.isTensor()) return input.isScalar() ? "Scalar" : "";
  return input.toTensor().defined() ? name_of(input.toTensor().scalar_type()) : "";
}

// Under the keys that Python's profiler uses.
std::string described(c10::ArrayRef<c10::IValue> inputs) {
  std::vector<std::string> shapes;
  std::vector<std::string> types;
  for (const c10::IValue& input : inputs) {
    shapes.push_back(shape_of(input));
    types.push_back(type_of(input));
  }
  return fmt::format(R"("Input Dims":[{}],"Input type":["{}"])", fmt::join(shapes, ","),
                     fmt::join(types, R"(",")"));
}

}  // namespace

std::shared_ptr<Log> current_log() {
  const std::scoped_lock lock(current_mutex);
  return current;
}

bool replace_current_log(const Log* expected, std::shared_ptr<Log> log) {
  const std::scoped_lock lock(current_mutex);
  if (current.get() != expected) return false;
  current = std::move(log);
  has_current_log = current != nullptr;
  return true;
}

struct Span::Open {
  std::shared_ptr<Log> log;
  size_t event;
};

void Span::begin(const char* category, std::string_view name, c10::ArrayRef<c10::IValue> inputs) {
  std::shared_ptr<Log> log = current_log();
  if (!log) return;
  const bool has_shapes = log->records_shapes() && !inputs.empty();
  if (const auto event = log->begin(category, name, has_shapes ? described(inputs) : "")) {
    open_.reset(new Open{std::move(log), *event});
  }
}

void Span::End::operator()(Open* open) const noexcept {
  open->log->end(open->event);
  delete open;
}

}  // namespace torchc::profiler
