// Layers that rearrange, pad or resize.
#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/functional/resampling.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

namespace F = functional;

Value flatten(const Call& call) {
  return call.tensor("input").flatten(call.number("start_dim"), call.number("end_dim"));
}

Value unflatten(const Call& call) {
  return call.tensor("input").unflatten(call.number("dim"), ints_of(call["unflattened_size"]));
}

void check_sides(Arguments& options) { fill(options, "padding", 2 * spatial_dims(options)); }

Recipe padding_by(std::string_view mode) {
  return {.forward = [mode](const Call& call) -> Value {
            return at::pad(call.tensor("input"), ints_of(call["padding"]), mode);
          },
          .shown = "*padding",
          .check = check_sides};
}

void check_factors(Arguments& options) {
  require_positive(options, "upscale_factor downscale_factor groups");
}

void check_patches(Arguments& options) {
  require_count(options, "output_size kernel_size dilation padding stride", 2);
  require_positive(options, "output_size kernel_size dilation stride");
  require_non_negative(options, "padding");
}

void check_upsample(Arguments& options) {
  require_positive(options, "size scale_factor");
  const Value& recompute = options["recompute_scale_factor"];
  F::check_interpolation(!options["size"].is_none(), !options["scale_factor"].is_none(),
                         options["mode"].to_string(), !options["align_corners"].is_none(),
                         !recompute.is_none() && recompute.to_bool());
}

void check_fixed_upsample(Arguments& options) {
  const bool bilinear = options.constructor() == "UpsamplingBilinear2d";
  options.set("mode", bilinear ? "bilinear" : "nearest");
  options.set("align_corners", bilinear ? Value(true) : Value());
  options.set("recompute_scale_factor", Value());
  check_upsample(options);
}

Tensor upsample(const Tensor& input, F::MaybeInts size, F::MaybeFloats scale_factor,
                std::string_view mode, std::optional<bool> align_corners,
                std::optional<bool> recompute) {
  return F::interpolate(input, size, scale_factor, mode, align_corners, recompute, false);
}

Recipe upsampling(void (*check)(Arguments&)) {
  return {.forward = applying(upsample,
                              "input size scale_factor mode align_corners recompute_scale_factor"),
          .shown = "scale_factor=None size=None 'mode",
          .check = check};
}

}  // namespace

Recipes shaping_recipes() {
  return {
      {"Flatten", {.forward = flatten, .shown = "start_dim end_dim"}},
      {"Unflatten", {.forward = unflatten, .shown = "dim unflattened_size"}},
      {"ZeroPadNd", padding_by("constant")},
      {"ReflectionPadNd", padding_by("reflect")},
      {"ReplicationPadNd", padding_by("replicate")},
      {"CircularPadNd", padding_by("circular")},
      {"ConstantPadNd",
       {.forward = applying(at::constant_pad_nd, "input padding value"),
        .shown = "padding value",
        .check = check_sides}},
      {"PixelShuffle",
       {.forward = applying(at::pixel_shuffle, "input upscale_factor"),
        .shown = "upscale_factor",
        .check = check_factors}},
      {"PixelUnshuffle",
       {.forward = applying(at::pixel_unshuffle, "input downscale_factor"),
        .shown = "downscale_factor",
        .check = check_factors}},
      {"ChannelShuffle",
       {.forward = applying(at::channel_shuffle, "input groups"),
        .shown = "groups",
        .check = check_factors}},
      {"Fold",
       {.forward = applying(F::fold, "input output_size kernel_size dilation padding stride"),
        .shown = "output_size kernel_size dilation padding stride",
        .check = check_patches}},
      {"Unfold",
       {.forward = applying(F::unfold, "input kernel_size dilation padding stride"),
        .shown = "kernel_size dilation padding stride",
        .check = check_patches}},
      {"Upsample", upsampling(check_upsample)},
      {"UpsamplingNearest2d", upsampling(check_fixed_upsample)},
      {"UpsamplingBilinear2d", upsampling(check_fixed_upsample)},
  };
}

}  // namespace torchc::nn
