// Field numbers are those of TensorBoard's summary.proto, histogram.proto and tensor.proto.
#include "tensorboard/summaries.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>

namespace torchc::tensorboard {
namespace {

constexpr int64_t kMostBins = 1 << 20;
constexpr int64_t kGridColumns = 8;

at::Tensor on_host(const at::Tensor& tensor, std::string_view name) {
  if (tensor.is_complex()) fail(ErrorKind::Type, "{} cannot be complex", name);
  return tensor.detach().to_dense().cpu();
}

std::span<const double> numbers_of(const at::Tensor& vector) {
  return {vector.const_data_ptr<double>(), static_cast<size_t>(vector.numel())};
}

// From 1e-12 to 1e20 on either side of zero, each edge a tenth beyond the last.
std::vector<double> growing_edges() {
  std::vector<double> edges = {0};
  for (double edge = 1e-12; edge < 1e20;) {
    edges.insert(edges.end(), {edge, -edge});
    edge *= 1.1;
  }
  std::ranges::sort(edges);
  return edges;
}

at::Tensor edges_for(double least, double most, std::optional<int64_t> bins) {
  if (!bins) {
    static const std::vector<double> kEdges = growing_edges();
    return at::tensor(kEdges, at::kDouble);
  }
  if (*bins < 1 || *bins > kMostBins) {
    fail(ErrorKind::Value, "bins must be from 1 to {}, not {}", kMostBins, *bins);
  }
  const double margin = least == most ? 0.5 : 0;
  return at::linspace(least - margin, most + margin, *bins + 1, at::kDouble);
}

// To N, H, W and C, of which the first and the last may be missing.
at::Tensor in_batch_order(at::Tensor image, std::string_view given) {
  std::string names(given);
  const bool fits = static_cast<int64_t>(names.size()) == image.dim();
  for (const char optional : {'N', 'C'}) {
    if (names.find(optional) != std::string::npos) continue;
    names += optional;
    image = image.unsqueeze(-1);
  }
  constexpr std::string_view kOrder = "NHWC";
  if (!fits || !std::ranges::is_permutation(names, kOrder)) {
    fail(ErrorKind::Value, "dataformats must name each dimension with N, C, H or W; '{}' does not",
         given);
  }
  std::vector<int64_t> order;
  for (const char name : kOrder) order.push_back(static_cast<int64_t>(names.find(name)));
  return image.permute(order);
}

// Side by side, with black where the last row is short.
at::Tensor grid_of(const at::Tensor& images) {
  const int64_t columns = std::min(images.size(0), kGridColumns);
  const int64_t rows = (images.size(0) + columns - 1) / columns;
  return at::constant_pad_nd(images, {0, 0, 0, 0, 0, 0, 0, rows * columns - images.size(0)})
      .unflatten(0, {rows, columns})
      .transpose(1, 2)
      .flatten(2, 3)
      .flatten(0, 1);
}

}  // namespace

void add_scalar(const Writer& self, std::string_view tag, double scalar, int64_t step,
                std::optional<double> time) {
  self->add(tag, Message().real(2, static_cast<float>(scalar)), step, time);
}

void add_scalar(const Writer& self, std::string_view tag, const at::Tensor& scalar, int64_t step,
                std::optional<double> time) {
  if (scalar.numel() != 1) {
    fail(ErrorKind::Value, "scalar_value must have one element, not {}", scalar.numel());
  }
  add_scalar(self, tag, on_host(scalar, "scalar_value").item<double>(), step, time);
}

void add_histogram(const Writer& self, std::string_view tag, const at::Tensor& values, int64_t step,
                   std::optional<int64_t> bins, std::optional<double> time) {
  at::Tensor finite = on_host(values, "values").to(at::kDouble).flatten();
  finite = finite.masked_select(finite.isfinite());
  if (finite.numel() == 0) fail(ErrorKind::Value, "values holds no finite number");
  if (finite.numel() < values.numel()) {
    TORCH_WARN("the histogram '", tag, "' leaves out ", values.numel() - finite.numel(),
               " values that are not finite");
  }
  const auto least = finite.min().item<double>();
  const auto most = finite.max().item<double>();
  const at::Tensor edges = edges_for(least, most, bins);
  // Bucket i ends at edge i, so bucket 0 is empty; the reader takes the first edge from it.
  const at::Tensor buckets = at::bucketize(finite, edges, /*out_int32=*/false, /*right=*/true)
                                 .clamp_(1, edges.numel() - 1);
  const int64_t first = buckets.min().item<int64_t>() - 1;
  const at::Tensor counts = at::bincount(buckets.sub_(first)).to(at::kDouble);
  const Message histogram = Message()
                                .real(1, least)
                                .real(2, most)
                                .real(3, static_cast<double>(finite.numel()))
                                .real(4, finite.sum().item<double>())
                                .real(5, finite.dot(finite).item<double>())
                                .reals(6, numbers_of(edges.narrow(0, first, counts.numel())))
                                .reals(7, numbers_of(counts));
  self->add(tag, Message().message(5, histogram), step, time);
}

void add_image(const Writer& self, std::string_view tag, const at::Tensor& image, int64_t step,
               std::optional<double> time, std::string_view dimensions) {
  at::Tensor pixels = in_batch_order(on_host(image, "img_tensor"), dimensions);
  const int64_t channels = pixels.size(3) == 1 ? 3 : pixels.size(3);
  if (pixels.numel() == 0 || pixels.numel() > INT32_MAX / 4 || (channels != 3 && channels != 4)) {
    fail(ErrorKind::Value,
         "img_tensor must have 1, 3 or 4 channels and from 1 to {} elements, not {} = [{}]",
         INT32_MAX / 4, dimensions, fmt::join(image.sizes(), ", "));
  }
  if (pixels.dtype() != at::kByte) {
    pixels = pixels.to(at::kFloat).mul(255).nan_to_num_().clamp_(0, 255).to(at::kByte);
  }
  pixels = grid_of(pixels).expand({-1, -1, channels}).contiguous();
  const std::string_view bytes(static_cast<const char*>(pixels.const_data_ptr()), pixels.numel());
  const Message encoded = Message()
                              .integer(1, pixels.size(0))
                              .integer(2, pixels.size(1))
                              .integer(3, channels)
                              .bytes(4, png(bytes, pixels.size(1), pixels.size(0), channels == 4));
  self->add(tag, Message().message(4, encoded), step, time);
}

void add_text(const Writer& self, std::string_view tag, std::string_view text, int64_t step,
              std::optional<double> time) {
  constexpr int kStringDtype = 7;
  require_utf8(text, "text_string");
  const Message shape = Message().message(2, Message().integer(1, 1));
  const Message tensor = Message().integer(1, kStringDtype).message(2, shape).bytes(8, text);
  const Message metadata = Message().message(1, Message().bytes(1, "text"));
  self->add(fmt::format("{}/text_summary", tag), Message().message(8, tensor).message(9, metadata),
            step, time);
}

}  // namespace torchc::tensorboard
