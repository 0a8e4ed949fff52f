#include <c10/util/accumulate.h>

#include <algorithm>

#include "preconditions/checks.h"

namespace torchc::preconditions {
namespace {

// The input's shape, once it is known to be an image or a batch of them.
at::DimVector image_shape(const Argument& input, int64_t spatial) {
  require_rank(input, spatial + 1, spatial + 2);
  return at::DimVector(input.tensor().sizes());
}

}  // namespace

// The kernel walks the other dimensions even when one is empty.
void empty_output_is_modest(Call call) {
  const at::DimVector sizes = call[0].integers();
  if (std::ranges::count(sizes, 0) == 0) return;
  for (const int64_t size : sizes) require_between("output_size", size, 0, 1 << 12);
}

void kernel_size_matches_weight(Call call) {
  const at::DimVector kernel = call[1].integers();
  const at::Tensor& weight = call[0].tensor();
  if (weight.dim() != std::ssize(kernel) + 2) return;
  at::DimVector shape(weight.sizes().slice(0, 2));
  shape.append(kernel);
  require_shape(call[0], shape);
}

// An index over the scale must fit an integer. A scale that is not positive is ignored.
void scales_are_invertible(Call call) {
  constexpr double kSmallest = 1e-9;
  for (const Argument& argument : call) {
    const double scale = argument.given() ? argument.value().toDouble() : 1;
    require(scale <= 0 || scale >= kSmallest, "{} must be at least {}", argument.name(), kSmallest);
  }
}

void onednn_window_fits(Call call) {
  are_positive(call.subspan(1, 2));
  are_modest(call.subspan(1, 3));
  const at::IntArrayRef shape = call[0].tensor().sizes();
  for (size_t dim = 2; dim < shape.size(); ++dim) {
    const auto item = [&](const Argument& list, int64_t fallback) {
      const at::DimVector items = list.integers();
      return items.empty() ? fallback : items[std::min(dim - 2, items.size() - 1)];
    };
    const int64_t kernel = item(call[1], 1);
    const int64_t overhang = call[4].flag() ? item(call[2], kernel) - 1 : 0;
    require(kernel <= shape[dim] + 2 * item(call[3], 0) + overhang,
            "the kernel is larger than the padded input");
  }
}

void one_size_a_dimension(Call call, int64_t spatial) {
  require(std::ssize(call[0].integers()) == spatial, "{} must have {} items", call[0].name(),
          spatial);
}

void spatial_gradient_fits(Call call, int64_t spatial) {
  at::DimVector shape = image_shape(call[1], spatial);
  const int64_t plane = c10::multiply_integers(shape.end() - spatial, shape.end());
  require_rank(call[0], std::ssize(shape), std::ssize(shape));
  const at::IntArrayRef given = call[0].tensor().sizes();
  std::copy(given.end() - spatial, given.end(), shape.end() - spatial);
  require_shape(call[0], shape);
  if (plane == 0 && call[0].tensor().numel() > 0) have_elements(call.subspan(1, 1));
  if (call[4].given()) one_size_a_dimension(call.subspan(4), spatial);
  if (!call[2].given()) return;
  require_shape(call[2], shape);
  // Max pooling, which alone has a dilation, skips the index -1.
  require_all_between(call[2], call[3].given() ? -1 : 0, plane - 1);
}

void padded_gradient_fits(Call call, int64_t spatial) {
  at::DimVector shape = image_shape(call[1], spatial);
  const at::DimVector padding = call[2].integers();
  require(std::ssize(padding) == 2 * spatial, "padding must have {} items", 2 * spatial);
  sums_fit(call.subspan(2));
  for (size_t side = 0; side < padding.size(); ++side) {
    shape[shape.size() - 1 - side / 2] += padding[side];
  }
  require_shape(call[0], shape);
}

}  // namespace torchc::preconditions
