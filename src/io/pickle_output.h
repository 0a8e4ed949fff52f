#pragma once

#include <c10/util/FunctionRef.h>

#include "io/pickle_opcodes.h"
#include "io/sink.h"
#include "runtime/value.h"

namespace torchc::io {

// The bytes of a pickle of protocol 2, which is what torch.load takes by default.
class PickleOutput {
 public:
  using Write = c10::function_ref<void()>;

  PickleOutput() { put(Opcode::Proto, uint8_t{2}); }
  PickleOutput(const PickleOutput&) = delete;
  PickleOutput& operator=(const PickleOutput&) = delete;
  virtual ~PickleOutput() = default;

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  virtual void value(const Value& data) = 0;
  void values(c10::ArrayRef<Value> items);

  template <class... Operands>
  void put(Opcode opcode, Operands... operands) {
    append_plain(bytes_, opcode);
    (append_plain(bytes_, operands), ...);
  }

  void integer(int64_t number);
  void wide_integer(std::string_view digits);
  void text(std::string_view utf8);
  void byte_string(std::string_view data);
  void global(std::string_view name);
  void tuple(Write write_items);
  void call_with(std::string_view function, Write write_arguments);
  void call(std::string_view function, c10::ArrayRef<Value> arguments);
  // These act on what was written last.
  void set_items(const Value::Entries& entries);
  void set_state(const Value& state);

 private:
  std::string bytes_;
};

}  // namespace torchc::io
