#include <ATen/ATen.h>
#include <fmt/ranges.h>

#include "autograd/gradients.h"
#include "print/elements.h"
#include "print/repr.h"

namespace torchc::print {
namespace {

class TensorPrinter {
 public:
  TensorPrinter(const at::Tensor& tensor, const Spelling& spelling)
      : tensor_(tensor),
        spelling_(spelling),
        opening_(tensor.is_nested() ? "nested_tensor(" : "tensor(") {}

  std::string text() && {
    if (!tensor_.is_cpu()) add("device", tensor_.device().str());
    const std::string contents = this->contents();
    if (tensor_.layout() != at::kStrided) add("layout", tensor_.layout());
    add_gradient_note();
    return with_notes(opening_ + contents);
  }

 private:
  void add(std::string_view name, const Value& value) {
    notes_.push_back(spelling_.keyword(name, repr(value, spelling_)));
  }

  void add_size() { add("size", Value::tuple_of(tensor_.sizes())); }

  // The dtype is noted unless the elements, where there are any, imply it.
  void add_dtype(bool elements_shown) {
    const at::ScalarType dtype = tensor_.scalar_type();
    const at::ScalarType real = at::get_default_dtype_as_scalartype();
    const at::ScalarType complex = real == at::kDouble ? at::kComplexDouble : at::kComplexFloat;
    const bool implied = dtype == complex || dtype == at::kLong || dtype == at::kBool;
    if (dtype != real && !(elements_shown && implied)) add("dtype", dtype);
  }

  void add_gradient_note() {
    std::optional<std::string> function;
    try {
      function = autograd::grad_fn_name(tensor_);
    } catch (const c10::Error&) {
      // A view whose base was changed in a way that autograd cannot follow.
      function = "Invalid";
    }
    if (function) {
      notes_.push_back(spelling_.keyword("grad_fn", "<" + *function + ">"));
    } else if (tensor_.requires_grad()) {
      add("requires_grad", true);
    }
  }

  [[nodiscard]] std::string elements(const at::Tensor& tensor, size_t further_indent = 0) const {
    return elements_text(tensor, static_cast<int64_t>(opening_.size() + further_indent), options_,
                         spelling_);
  }

  std::string contents() {
    const at::Tensor data = tensor_.detach();
    if (data.is_nested()) return nested_contents(data);
    if (data.is_quantized()) return quantized_contents(data);
    if (data.layout() != at::kStrided && data.layout() != at::kMkldnn) return sparse_contents(data);
    const bool shown = !data.is_meta() && data.numel() > 0;
    if (data.is_meta() || (shown ? options_.edge_items == 0 : data.dim() != 1)) add_size();
    add_dtype(shown);
    return data.is_meta() ? "..." : elements(data.to_dense());
  }

  [[nodiscard]] std::string nested_contents(const at::Tensor& data) const {
    std::vector<std::string> parts;
    for (const at::Tensor& part : data.unbind()) {
      std::string& text = parts.emplace_back("  ");
      for (const char character : tensor_repr(part, spelling_)) {
        text += character;
        if (character == '\n') text += "  ";
      }
    }
    return fmt::format("[\n{}\n]", fmt::join(parts, ",\n"));
  }

  std::string quantized_contents(const at::Tensor& data) {
    add_size();
    add_dtype(true);
    notes_.push_back(spelling_.keyword("quantization_scheme",
                                       spelling_.enum_prefix + c10::toString(data.qscheme())));
    if (data.qscheme() == at::kPerTensorAffine || data.qscheme() == at::kPerTensorSymmetric) {
      add("scale", data.q_scale());
      add("zero_point", data.q_zero_point());
    } else {
      add("scale", data.q_per_channel_scales());
      add("zero_point", data.q_per_channel_zero_points());
      add("axis", data.q_per_channel_axis());
    }
    return elements(data.dequantize());
  }

  [[nodiscard]] std::string sparse_part(std::string_view name, const at::Tensor& part) const {
    std::string text = spelling_.keyword(name, "tensor(");
    text += part.is_meta() ? "..." : elements(part, text.size());
    if (part.is_meta() || part.numel() == 0) {
      text += ", " + spelling_.keyword("size", repr(Value::tuple_of(part.sizes()), spelling_));
    }
    return text + ")";
  }

  std::string sparse_contents(const at::Tensor& data) {
    add_size();
    if (!data.is_meta()) add("nnz", data._nnz());
    add_dtype(true);
    std::vector<std::string> parts;
    if (data.is_sparse()) {
      parts = {sparse_part("indices", data._indices())};
    } else if (data.layout() == at::kSparseCsr || data.layout() == at::kSparseBsr) {
      parts = {sparse_part("crow_indices", data.crow_indices()),
               sparse_part("col_indices", data.col_indices())};
    } else {
      parts = {sparse_part("ccol_indices", data.ccol_indices()),
               sparse_part("row_indices", data.row_indices())};
    }
    parts.push_back(sparse_part("values", data.is_sparse() ? data._values() : data.values()));
    return fmt::to_string(fmt::join(parts, line_break()));
  }

  [[nodiscard]] std::string line_break() const { return ",\n" + std::string(opening_.size(), ' '); }

  [[nodiscard]] std::string with_notes(std::string text) const {
    // Python counts the elements' last line as two longer than it is.
    size_t column = text.size() - (text.rfind('\n') + 1) + 2;
    bool must_break = tensor_.is_sparse();
    for (const std::string& note : notes_) {
      column += note.size() + 2;
      if (std::exchange(must_break, false) || std::cmp_greater(column, options_.line_width)) {
        text += line_break() + note;
        column = opening_.size() + note.size();
      } else {
        text += ", " + note;
      }
    }
    return text + ")";
  }

  const at::Tensor& tensor_;
  const Spelling& spelling_;
  const PrintOptions options_ = current_options();
  std::string opening_;
  std::vector<std::string> notes_;
};

}  // namespace

std::string tensor_repr(const at::Tensor& tensor, const std::optional<Spelling>& spelling) {
  return TensorPrinter(tensor, spelling.value_or(Spelling())).text();
}

}  // namespace torchc::print
