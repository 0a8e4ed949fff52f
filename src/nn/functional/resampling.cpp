#include "nn/functional/resampling.h"

#include "dispatch/call.h"
#include "nn/functional/pooling.h"

namespace torchc::functional {
namespace {

using Sizes = at::OptionalIntArrayRef;
using Nearest = Tensor (*)(const Tensor&, Sizes, MaybeFloats);
using Smooth = Tensor (*)(const Tensor&, Sizes, bool, MaybeFloats);

// By name, since older releases of LibTorch lack it.
Tensor lanczos(const Tensor& input, Sizes size, bool align_corners, MaybeFloats factors) {
  if (align_corners) fail(ErrorKind::Value, "mode 'lanczos' does not support align_corners");
  return dispatch::call("_upsample_lanczos2d_aa.vec",
                        Value::tuple({input, size ? Value::list_of(*size) : Value(), false,
                                      factors ? Value::list_of(*factors) : Value()}),
                        std::nullopt)
      .to_tensor();
}

struct Kernel {
  std::string_view mode;
  size_t dims;
  bool antialias;
  Nearest nearest;
  Smooth smooth;
};

constexpr auto kKernels = std::to_array<Kernel>({
    {"nearest", 1, false, at::upsample_nearest1d, nullptr},
    {"nearest", 2, false, at::upsample_nearest2d, nullptr},
    {"nearest", 3, false, at::upsample_nearest3d, nullptr},
    {"nearest-exact", 1, false, at::_upsample_nearest_exact1d, nullptr},
    {"nearest-exact", 2, false, at::_upsample_nearest_exact2d, nullptr},
    {"nearest-exact", 3, false, at::_upsample_nearest_exact3d, nullptr},
    {"linear", 1, false, nullptr, at::upsample_linear1d},
    {"bilinear", 2, false, nullptr, at::upsample_bilinear2d},
    {"bilinear", 2, true, nullptr, at::_upsample_bilinear2d_aa},
    {"bicubic", 2, false, nullptr, at::upsample_bicubic2d},
    {"bicubic", 2, true, nullptr, at::_upsample_bicubic2d_aa},
    {"lanczos", 2, true, nullptr, lanczos},
    {"trilinear", 3, false, nullptr, at::upsample_trilinear3d},
});

}  // namespace

void check_interpolation(bool has_size, bool has_scale_factor, std::string_view mode,
                         bool has_align_corners, bool recompute_scale_factor) {
  choice("mode", mode,
         {"nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic", "trilinear",
          "lanczos"});
  if (has_size == has_scale_factor) fail(ErrorKind::Value, "give either size or scale_factor");
  if (has_align_corners && (mode.starts_with("nearest") || mode == "area")) {
    fail(ErrorKind::Value, "align_corners does not apply to the mode '{}'", mode);
  }
  if (has_size && recompute_scale_factor) {
    fail(ErrorKind::Value, "recompute_scale_factor does not apply when size is given");
  }
}

Tensor interpolate(const Tensor& input, MaybeInts size, MaybeFloats scale_factor,
                   std::string_view mode, std::optional<bool> align_corners,
                   std::optional<bool> recompute_scale_factor, bool antialias) {
  const bool recompute = recompute_scale_factor.value_or(false);
  check_interpolation(size.has_value(), scale_factor.has_value(), mode, align_corners.has_value(),
                      recompute);
  require_rank("input", input, 3, 5);
  const size_t dims = input.dim() - 2;
  c10::SmallVector<double, 6> factors;
  if (scale_factor) factors = per_dim("scale_factor", *scale_factor, dims);
  const Ints sizes = size ? per_dim("size", *size, dims) : scaled_sizes(input, factors);
  if (mode == "area" && !antialias) return adaptive_avg_pool(dims, input, sizes);
  const bool by_size = size || recompute;
  const MaybeInts output_size = by_size ? MaybeInts(std::in_place, sizes) : MaybeInts();
  const MaybeFloats scales = by_size ? MaybeFloats() : MaybeFloats(std::in_place, factors);
  for (const Kernel& kernel : kKernels) {
    if (kernel.mode != mode || kernel.dims != dims || kernel.antialias != antialias) continue;
    return kernel.nearest != nullptr
               ? kernel.nearest(input, output_size, scales)
               : kernel.smooth(input, output_size, align_corners.value_or(false), scales);
  }
  fail(ErrorKind::Value, "the mode '{}' {} antialias does not take an input of {} dimensions", mode,
       antialias ? "with" : "without", input.dim());
}

Tensor grid_sample(const Tensor& input, const Tensor& grid, std::string_view mode,
                   std::string_view padding_mode, std::optional<bool> align_corners) {
  return at::grid_sampler(input, grid, choice("mode", mode, {"bilinear", "nearest", "bicubic"}),
                          choice("padding_mode", padding_mode, {"zeros", "border", "reflection"}),
                          align_corners.value_or(false));
}

Tensor affine_grid(const Tensor& theta, IntArrayRef size, std::optional<bool> align_corners) {
  if (!theta.is_floating_point()) fail(ErrorKind::Type, "theta must be floating point");
  if ((size.size() != 4 && size.size() != 5) || std::ranges::min(size) <= 0) {
    fail(ErrorKind::Value, "size must be 4 or 5 positive numbers");
  }
  const auto dims = static_cast<int64_t>(size.size()) - 2;
  require_shape("theta", theta, {size[0], dims, dims + 1});
  return at::affine_grid_generator(theta, size, align_corners.value_or(false));
}

Tensor unfold(const Tensor& input, IntArrayRef kernel_size, IntArrayRef dilation,
              IntArrayRef padding, IntArrayRef stride) {
  return at::im2col(input, per_dim("kernel_size", kernel_size, 2), per_dim("dilation", dilation, 2),
                    per_dim("padding", padding, 2), per_dim("stride", stride, 2));
}

Tensor fold(const Tensor& input, IntArrayRef output_size, IntArrayRef kernel_size,
            IntArrayRef dilation, IntArrayRef padding, IntArrayRef stride) {
  return at::col2im(input, per_dim("output_size", output_size, 2),
                    per_dim("kernel_size", kernel_size, 2), per_dim("dilation", dilation, 2),
                    per_dim("padding", padding, 2), per_dim("stride", stride, 2));
}

}  // namespace torchc::functional
