#include "exercise.h"

#include "io/files.h"

namespace torchc::fuzz {
namespace {

// Volatile, so that no read is optimized away.
volatile char last_byte = 0;

void touch_last_element(const at::Tensor& tensor) {
  if (tensor.is_meta() || tensor.layout() != at::kStrided || tensor.numel() == 0) return;
  int64_t last = 0;
  for (int64_t i = 0; i < tensor.dim(); ++i) last += (tensor.size(i) - 1) * tensor.stride(i);
  const char* element =
      static_cast<const char*>(tensor.const_data_ptr()) + last * tensor.itemsize();
  last_byte = std::string(element, tensor.itemsize()).back();
}

void touch(const Value& value) {
  if (value.is_tensor()) touch_last_element(value.to_tensor());
  if (value.is_sequence()) {
    for (const Value& item : value.items()) touch(item);
  }
  if (value.is_dict()) {
    for (const auto& [key, item] : value.entries()) touch(item);
  }
}

}  // namespace

int exercise(const uint8_t* data, size_t size,
             const std::function<Value(const io::Source&)>& read) {
  Value saved;
  try {
    const Value value = read(io::Source::over({reinterpret_cast<const char*>(data), size}));
    touch(value);
    saved = io::save_bytes(value, "torch", std::nullopt);
  } catch (const Error&) {
    return 0;
  } catch (const c10::Error&) {
    return 0;
  }
  touch(io::load_bytes(saved));
  return 0;
}

}  // namespace torchc::fuzz
