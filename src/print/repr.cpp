#include "print/repr.h"

#include <cmath>

#include "runtime/names.h"

namespace torchc::print {
namespace {

// Values can share their items, so a small one can stand for an endless text.
constexpr size_t kMaxTextBytes = size_t{1} << 28;

std::string bare_float(double number) {
  return std::isnan(number) ? "nan" : fmt::to_string(number);
}

class ValuePrinter {
 public:
  explicit ValuePrinter(const Spelling& spelling) : spelling_(spelling) {}

  std::string text(const Value& value) && {
    append(value);
    return std::move(text_);
  }

 private:
  void append(const Value& value) {
    using enum Value::Kind;
    if (text_.size() > kMaxTextBytes)
      fail(ErrorKind::Value, "the printed form is over {} bytes", kMaxTextBytes);
    switch (value.kind()) {
      case None: text_ += spelling_.none_word; break;
      case Bool: text_ += spelling_.boolean(value.to_bool()); break;
      case Int: text_ += fmt::to_string(value.to_int()); break;
      case UInt: text_ += fmt::to_string(value.to_scalar().toUInt64()); break;
      case Float: text_ += float_repr(value.to_float()); break;
      case Complex: append_complex(value.to_scalar().toComplexDouble()); break;
      case String:
        if (value.is_wide_integer()) {
          text_ += value.to_string();
        } else {
          append_quoted(value.to_string(), false);
        }
        break;
      case Bytes: append_quoted(value.to_string(), true); break;
      case Tensor: text_ += tensor_repr(value.to_tensor(), spelling_); break;
      case Dtype: text_ += spelling_.enum_prefix + name_of(value.to_dtype()); break;
      case Layout: text_ += spelling_.enum_prefix + name_of(value.to_layout()); break;
      case MemoryFormat: text_ += spelling_.enum_prefix + name_of(value.to_memory_format()); break;
      case Device: append_device(value.to_device()); break;
      case List:
      case Tuple: append_sequence(value); break;
      case Dict: append_dict(value.entries()); break;
      case Object: text_ += fmt::format("<{}>", value.type_name()); break;
    }
  }

  void append_complex(c10::complex<double> number) {
    const std::string imaginary = bare_float(number.imag()) + "j";
    if (number.real() == 0 && !std::signbit(number.real())) {
      text_ += imaginary;
    } else {
      text_ += fmt::format("({}{}{})", bare_float(number.real()),
                           imaginary.starts_with('-') ? "" : "+", imaginary);
    }
  }

  void append_quoted(std::string_view contents, bool is_bytes) {
    constexpr std::string_view kControls = "\n\r\t";
    const bool prefers_double = contents.find('\'') != std::string_view::npos &&
                                contents.find('"') == std::string_view::npos;
    const std::string quote = prefers_double ? "\"" : spelling_.quote;
    text_ += (is_bytes ? "b" : "") + quote;
    for (const char character : contents) {
      const auto byte = static_cast<unsigned char>(character);
      if (const size_t control = kControls.find(character); control != std::string_view::npos) {
        text_ += {'\\', "nrt"[control]};
      } else if (byte < ' ' || byte == 0x7f || (is_bytes && byte > 0x7f)) {
        text_ += fmt::format("\\x{:02x}", byte);
      } else {
        if (character == '\\' || quote.starts_with(character)) text_ += '\\';
        text_ += character;
      }
    }
    text_ += quote;
  }

  void append_device(at::Device device) {
    text_ += "device(" + spelling_.keyword("type", "");
    append_quoted(c10::DeviceTypeName(device.type(), true), false);
    if (device.has_index())
      text_ += ", " + spelling_.keyword("index", fmt::to_string(int{device.index()}));
    text_ += ')';
  }

  void append_sequence(const Value& sequence) {
    const bool round = sequence.kind() == Value::Kind::Tuple && !spelling_.tuples_as_lists;
    text_ += round ? '(' : '[';
    const char* separator = "";
    for (const Value& item : sequence.items()) {
      text_ += std::exchange(separator, ", ");
      append(item);
    }
    if (round && sequence.items().size() == 1) text_ += ',';
    text_ += round ? ')' : ']';
  }

  void append_dict(const Value::Entries& entries) {
    text_ += '{';
    const char* separator = "";
    for (const auto& [key, item] : entries) {
      text_ += std::exchange(separator, ", ");
      append(key);
      text_ += spelling_.key_separator;
      append(item);
    }
    text_ += '}';
  }

  const Spelling& spelling_;
  std::string text_;
};

}  // namespace

std::string float_repr(double number) {
  const std::string text = bare_float(number);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string repr(const Value& value, const std::optional<Spelling>& spelling) {
  return ValuePrinter(spelling.value_or(Spelling())).text(value);
}

}  // namespace torchc::print
