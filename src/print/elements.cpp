#include "print/elements.h"

#include <ATen/ATen.h>

#include <cmath>

#include "runtime/recording.h"

namespace torchc::print {
namespace {

// The elements' texts, and the width that lines are planned with.
struct Cells {
  std::vector<std::string> texts;
  size_t width = 1;

  void align_right() {
    for (std::string& text : texts) text.insert(0, width - std::min(width, text.size()), ' ');
  }
};

template <class Element>
std::vector<Element> read(const at::Tensor& tensor) {
  const at::Tensor plain =
      tensor.to(c10::CppTypeToScalarType<Element>::value).resolve_neg().contiguous();
  const auto* first = static_cast<const Element*>(plain.const_data_ptr());
  return {first, first + plain.numel()};
}

template <class Element, class Spell>
Cells exact_cells(const at::Tensor& tensor, const Spell& spell) {
  Cells cells;
  for (const Element element : read<Element>(tensor)) {
    cells.width = std::max(cells.width, cells.texts.emplace_back(spell(element)).size());
  }
  return cells;
}

bool sets_the_format(double number) { return std::isfinite(number) && number != 0; }

Cells real_cells(const at::Tensor& tensor, const PrintOptions& options) {
  const std::vector<double> numbers = read<double>(tensor);
  double least = HUGE_VAL;
  double most = 0;
  bool whole = true;
  for (const double number : numbers) {
    if (!sets_the_format(number)) continue;
    least = std::min(least, std::abs(number));
    most = std::max(most, std::abs(number));
    whole = whole && number == std::ceil(number);
  }
  const bool scientific =
      most > 0 && options.scientific.value_or(most / least > 1000 || most > 1e8 || least < 1e-4);

  Cells cells;
  for (const double number : numbers) {
    std::string& text = cells.texts.emplace_back();
    if (!std::isfinite(number)) {
      text = std::isnan(number) ? "nan" : fmt::to_string(number);
    } else if (scientific) {
      text = fmt::format("{:.{}e}", number, options.precision);
    } else {
      text = whole ? fmt::format("{:.0f}.", number)
                   : fmt::format("{:.{}f}", number, options.precision);
    }
    if (sets_the_format(number)) cells.width = std::max(cells.width, text.size());
  }
  return cells;
}

Cells complex_cells(const at::Tensor& tensor, const PrintOptions& options) {
  const at::Tensor resolved = tensor.resolve_conj();
  Cells cells = real_cells(at::real(resolved), options);
  cells.align_right();
  const Cells imaginary = real_cells(at::imag(resolved), options);
  for (size_t index = 0; index < cells.texts.size(); ++index) {
    const std::string& text = imaginary.texts[index];
    cells.texts[index] += (text.starts_with('-') ? "" : "+") + text + "j";
  }
  cells.width += imaginary.width + 1;
  return cells;
}

Cells cells_of(const at::Tensor& tensor, const PrintOptions& options, const Spelling& spelling) {
  if (tensor.is_complex()) return complex_cells(tensor, options);
  const auto digits = [](auto number) { return fmt::to_string(number); };
  Cells cells;
  if (tensor.scalar_type() == at::kFloat4_e2m1fn_x2) {
    cells = real_cells(tensor.view(at::kByte), options);
  } else if (tensor.is_floating_point()) {
    cells = real_cells(tensor, options);
  } else if (tensor.scalar_type() == at::kBool) {
    cells = exact_cells<uint8_t>(tensor, [&](uint8_t flag) { return spelling.boolean(flag != 0); });
  } else {
    cells = tensor.scalar_type() == at::kUInt64 ? exact_cells<uint64_t>(tensor, digits)
                                                : exact_cells<int64_t>(tensor, digits);
  }
  cells.align_right();
  return cells;
}

// Lays cells out in nested brackets.
class Brackets {
 public:
  // `edge` items stand on each side of an ellipsis; absent, everything is shown.
  Brackets(Cells cells, std::optional<int64_t> edge, int64_t line_width)
      : cells_(std::move(cells)), edge_(edge), line_width_(line_width) {}

  std::string text(at::IntArrayRef shape, int64_t indent) && {
    append(shape, indent);
    return std::move(text_);
  }

 private:
  void append(at::IntArrayRef shape, int64_t indent) {
    if (shape.empty()) {
      text_ += cells_.texts[next_++];
      return;
    }
    const bool is_row = shape.size() == 1;
    const bool cut = edge_ && shape[0] > 2 * *edge_;
    const int64_t count = cut ? (2 * *edge_) + 1 : shape[0];
    const int64_t per_line =
        is_row
            ? std::max<int64_t>(1, (line_width_ - indent) / static_cast<int64_t>(cells_.width + 2))
            : 1;
    text_ += '[';
    for (int64_t place = 0; place < count; ++place) {
      if (place % per_line != 0) {
        text_ += ", ";
      } else if (place > 0) {
        text_.append(",")
            .append(std::max<size_t>(shape.size() - 1, 1), '\n')
            .append(indent + 1, ' ');
      }
      if (cut && place == *edge_) {
        text_ += is_row && place > 0 ? " ..." : "...";
      } else {
        append(shape.slice(1), indent + 1);
      }
    }
    text_ += ']';
  }

  Cells cells_;
  std::optional<int64_t> edge_;
  int64_t line_width_;
  size_t next_ = 0;
  std::string text_;
};

// A view with each long dimension cut down to its two edges, in the same row-major order.
at::Tensor edges_of(const at::Tensor& tensor, int64_t edge) {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    const bool cut = tensor.size(dim) > 2 * edge;
    if (cut) {
      shape.push_back(2);
      strides.push_back((tensor.size(dim) - edge) * tensor.stride(dim));
    }
    shape.push_back(cut ? edge : tensor.size(dim));
    strides.push_back(tensor.stride(dim));
  }
  return tensor.as_strided(shape, strides);
}

}  // namespace

std::string elements_text(const at::Tensor& tensor, int64_t indent, const PrintOptions& options,
                          const Spelling& spelling) {
  recording::forbid("reading a tensor on the host");
  constexpr int64_t kMaxDimensions = 1000;
  if (tensor.dim() > kMaxDimensions) {
    fail(ErrorKind::Value, "cannot print a tensor of more than {} dimensions", kMaxDimensions);
  }
  if (tensor.numel() == 0) return "[]";
  std::optional<int64_t> edge;
  if (static_cast<double>(tensor.numel()) > options.threshold) edge = options.edge_items;
  at::Tensor shown = edge ? edges_of(tensor.detach(), *edge) : tensor.detach();
  if (shown._is_zerotensor()) shown = shown.clone();

  return Brackets(cells_of(shown.cpu(), options, spelling), edge, options.line_width)
      .text(tensor.sizes(), indent);
}

}  // namespace torchc::print
