#include "arguments.h"

#include "runtime/recording.h"

namespace torchc::capi {
namespace {

// A longer list is a corrupt length, and reading it would run off the caller's memory.
constexpr int64_t kMaxListLength = int64_t{1} << 31;

std::string_view live_type_name(uint64_t id, const Pin& pin) {
  if (handles::has_kind(id, HandleKind::Tensor)) return "tensor";
  if (handles::has_kind(id, HandleKind::Context)) return "context";
  if (handles::has_kind(id, HandleKind::Value)) return "value";
  return static_cast<const Object*>(pin->payload.object.get())->type_name();
}

}  // namespace

void fail_on_handle(uint64_t id, std::string_view expected, const char* argument) {
  if (id == 0)
    fail(ErrorKind::Handle, "{}: expected a {} handle, but got the null handle", argument,
         expected);
  if (const Pin pin(id); pin) {
    fail(ErrorKind::Handle, "{}: expected a {} handle, but got a {} handle", argument, expected,
         live_type_name(id, pin));
  }
  fail(ErrorKind::Handle, "{}: this {} handle has been released, or was never issued", argument,
       expected);
}

void fail_on_null(const char* argument) { fail(ErrorKind::Value, "{} must not be NULL", argument); }

BorrowedTensor::BorrowedTensor(torchc_tensor handle, const char* argument) : pin_(handle.id) {
  if (!pin_ || !handles::has_kind(handle.id, HandleKind::Tensor)) {
    fail_on_handle(handle.id, "tensor", argument);
  }
  recording::note_use(get());
}

WrittenTensor::WrittenTensor(torchc_tensor handle, const char* argument)
    : tensor_(BorrowedTensor(handle, argument).get()), shape_(tensor_) {}

// Out of line, since a thousand wrappers would each get a copy.
WrittenTensor::~WrittenTensor() = default;

WrittenTensors::WrittenTensors(at::TensorList tensors)
    : tensors_(tensors), shapes_(tensors.begin(), tensors.end()) {}

WrittenTensors::~WrittenTensors() = default;

Value value_in(uint64_t id, const char* argument) {
  const Pin pin(id);
  if (!pin || !handles::has_kind(id, HandleKind::Value)) fail_on_handle(id, "value", argument);
  return *static_cast<const Value*>(pin->payload.object.get());
}

std::shared_ptr<Object> object_in(uint64_t id, std::string_view expected, const char* argument) {
  const Pin pin(id);
  if (!pin || !handles::has_kind(id, HandleKind::Object)) fail_on_handle(id, expected, argument);
  auto object = std::static_pointer_cast<Object>(pin->payload.object);
  if (recording::is_active()) {
    recording::check_use(object->type_name());
    object->note_use();
  }
  return object;
}

c10::DeviceIndex device_index_in(int64_t index, const char* argument) {
  if (!std::in_range<c10::DeviceIndex>(index)) {
    fail(ErrorKind::Value, "{}: {} is not a device index", argument, index);
  }
  return static_cast<c10::DeviceIndex>(index);
}

Options options_in(torchc_options options) {
  return options.id == 0 ? Options() : in<Options>(options, "options");
}

size_t list_length(const void* items, int64_t length, const char* argument) {
  if (length == TORCHC_DEFAULT_LENGTH) fail(ErrorKind::Value, "{} has no default", argument);
  if (length == TORCHC_NONE_LENGTH) fail(ErrorKind::Value, "{} cannot be None", argument);
  if (length < 0 || length > kMaxListLength) {
    fail(ErrorKind::Value, "{}: {} is not a length", argument, length);
  }
  if (length > 0) require_pointer(items, argument);
  return static_cast<size_t>(length);
}

c10::List<std::optional<at::Tensor>> optional_tensors_in(const torchc_tensor* items, int64_t length,
                                                         const char* argument,
                                                         bool empty_by_default) {
  c10::List<std::optional<at::Tensor>> tensors;
  if (empty_by_default && length == TORCHC_DEFAULT_LENGTH) return tensors;
  for (const torchc_tensor item : span_in(items, length, argument)) {
    tensors.push_back(optional_in<at::Tensor>(item, argument));
  }
  return tensors;
}

}  // namespace torchc::capi
