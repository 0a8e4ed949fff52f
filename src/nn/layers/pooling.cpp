#include "nn/functional/pooling.h"

#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

namespace F = functional;

void check_window(Arguments& options) {
  require_count(options, "kernel_size stride padding dilation output_size output_ratio",
                spatial_dims(options));
  require_positive(options, "kernel_size stride dilation");
  require_non_negative(options, "padding output_size");
  require_nonzero(options, "divisor_override norm_type");
}

void check_strided(Arguments& options) {
  default_to(options, "stride", "kernel_size");
  check_window(options);
}

void check_as_tuples(Arguments& options) {
  check_strided(options);
  fill(options, "kernel_size stride padding", spatial_dims(options));
}

void check_fractional(Arguments& options) {
  check_window(options);
  fill(options, "kernel_size output_size output_ratio", spatial_dims(options));
  if (options["output_size"].is_none() == options["output_ratio"].is_none()) {
    fail(ErrorKind::Value, "{}: give either output_size or output_ratio", options.constructor());
  }
  require(options, "output_ratio", "between 0 and 1",
          [](double ratio) { return ratio > 0 && ratio < 1; });
}

}  // namespace

Recipes pooling_recipes() {
  constexpr std::string_view kWindow = "kernel_size stride padding";
  return {
      {"MaxPoolNd",
       {.forward = applying(
            F::max_pool, "dims input kernel_size stride padding dilation ceil_mode return_indices"),
        .shown = "kernel_size stride padding dilation ceil_mode",
        .check = check_strided}},
      {"MaxUnpoolNd",
       {.forward =
            applying(F::max_unpool, "dims input indices kernel_size stride padding output_size"),
        .inputs = "input indices output_size?",
        .shown = kWindow,
        .check = check_as_tuples}},
      {"AvgPool1d",
       {.forward = applying(
            F::avg_pool, "dims input kernel_size stride padding ceil_mode count_include_pad None"),
        .shown = kWindow,
        .check = check_as_tuples}},
      {"AvgPoolNd",
       {.forward = applying(F::avg_pool,
                            "dims input kernel_size stride padding ceil_mode count_include_pad "
                            "divisor_override"),
        .shown = kWindow,
        .check = check_strided}},
      {"LPPoolNd",
       {.forward = applying(F::lp_pool, "dims input norm_type kernel_size stride ceil_mode"),
        .shown = "norm_type kernel_size stride ceil_mode",
        .check = check_window}},
      {"FractionalMaxPoolNd",
       {.forward = applying(
            F::fractional_max_pool,
            "dims input kernel_size output_size output_ratio return_indices _random_samples"),
        .check = check_fractional,
        .build = [](Builder& with) { with.buffer_from_option("_random_samples"); }}},
      {"AdaptiveMaxPoolNd",
       {.forward = applying(F::adaptive_max_pool, "dims input output_size return_indices"),
        .shown = "output_size",
        .check = check_window}},
      {"AdaptiveAvgPoolNd",
       {.forward = applying(F::adaptive_avg_pool, "dims input output_size"),
        .shown = "output_size",
        .check = check_window}},
  };
}

}  // namespace torchc::nn
