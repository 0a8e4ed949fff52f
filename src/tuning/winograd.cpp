#include "tuning/winograd.h"

#include <ATen/ATen.h>

#include <atomic>

#include "tuning/avx512/transpose.h"
#include "tuning/avx512/winograd_transforms.h"
#include "tuning/blocks.h"
#include "tuning/layout.h"
#include "tuning/tuning.h"

namespace torchc::tuning::winograd {
namespace {

using avx512::Filters;
using avx512::Images;
using avx512::kPlanes;
using avx512::kTileSide;
using avx512::Planes;

constexpr int64_t kTaps = 9;
// Blocks of these sizes stay in a core's own cache.
constexpr int64_t kBlockTiles = 48;
constexpr int64_t kBlockChannels = 64;
constexpr int64_t kGradientTiles = 128;
// What a thread must get, of one or the other, to be worth its start.
constexpr int64_t kTilesForThread = 12;
constexpr int64_t kChannelsForThread = 32;
// Below these, the transforms cost more than they gain.
constexpr int64_t kFewestTiles = 4;
constexpr double kMinimumWork = 2e6;

class PlaneScratch {
 public:
  // An odd count of lines keeps the planes out of each other's cache sets.
  PlaneScratch(int64_t rows, int64_t columns)
      : columns_(columns), memory_(kPlanes, round_up(rows * columns, 2 * kLanes) + kLanes) {}

  [[nodiscard]] Planes from(int64_t row = 0, int64_t column = 0) const {
    return {memory_.data + row * columns_ + column, columns_, memory_.step};
  }

 private:
  int64_t columns_;
  Scratch memory_;
};

Matrix plane_of(const Planes& planes, int64_t plane) {
  return {planes.data + plane * planes.plane_step, planes.row_step};
}

void multiply_planes(const Planes& left, const Planes& right, const Planes& product, int64_t rows,
                     int64_t columns, int64_t depth, bool accumulates = false) {
  for (int64_t plane = 0; plane < kPlanes; ++plane) {
    multiply(plane_of(left, plane), plane_of(right, plane), plane_of(product, plane), rows, columns,
             depth, accumulates);
  }
}

// The tiles are the output's.
Images images_of(const at::Tensor& tensor, const at::Tensor& output) {
  return {floats_of(tensor),
          tensor.size(2),
          tensor.size(3),
          tensor.size(1),
          at::divup(output.size(2), kTileSide),
          at::divup(output.size(3), kTileSide)};
}

at::Tensor channels_last(const at::Tensor& tensor) {
  return tensor.defined() ? laid_out(tensor, at::MemoryFormat::ChannelsLast) : tensor;
}

// Of the tiles and the filters, the fewer are transformed whole, and the others block by block.
struct Convolution {
  bool stream_tiles() {
    const int64_t depth = input.channels;
    const int64_t width = std::min(kBlockChannels, output.channels);
    const PlaneScratch all(at::divup(output.channels, width) * depth, width);
    const auto block_of = [&](Range columns, int64_t row = 0) {
      return all.from(columns.first / width * depth + row);
    };
    share_blocks(depth, kLanes, [&](int64_t begin, int64_t end) {
      for_each_block(0, output.channels, width, [&](Range columns) {
        avx512::transform_filters(filters, {begin, end - begin}, columns, block_of(columns, begin));
      });
    });
    share_among_threads(tiles, 1, [&](int64_t begin, int64_t end) {
      const int64_t height = at::divup(end - begin, at::divup(end - begin, kBlockTiles));
      const PlaneScratch inputs(height, depth);
      const PlaneScratch products(height, width);
      for_each_block(begin, end, height, [&](Range rows) {
        avx512::transform_input(input, padding, rows, inputs.from());
        for_each_block(0, output.channels, width, [&](Range columns) {
          multiply_planes(inputs.from(), block_of(columns), products.from(), rows.count,
                          columns.count, depth);
          finish(products, rows, columns);
        });
      });
    });
    return is_finite;
  }

  bool stream_filters() {
    const PlaneScratch all(tiles, input.channels);
    share_among_threads(tiles, 1, [&](int64_t begin, int64_t end) {
      avx512::transform_input(input, padding, {begin, end - begin}, all.from(begin));
    });
    share_blocks(output.channels, kChannelsForThread, [&](int64_t begin, int64_t end) {
      const PlaneScratch block(kBlockChannels, kBlockChannels);
      const PlaneScratch products(tiles, kBlockChannels);
      for_each_block(begin, end, kBlockChannels, [&](Range columns) {
        for_each_block(0, input.channels, kBlockChannels, [&](Range depth) {
          avx512::transform_filters(filters, depth, columns, block.from());
          for_each_block(0, tiles, kBlockTiles, [&](Range rows) {
            multiply_planes(all.from(rows.first, depth.first), block.from(),
                            products.from(rows.first), rows.count, columns.count, depth.count,
                            depth.first > 0);
          });
        });
        finish(products, {0, tiles}, columns);
      });
    });
    return is_finite;
  }

  void finish(const PlaneScratch& products, Range rows, Range columns) {
    if (!avx512::restore_output(products.from(), rows, columns, epilogue, output))
      is_finite = false;
  }

  Images input;
  int64_t padding;
  Filters filters;
  avx512::Epilogue epilogue;
  Images output;
  int64_t tiles;
  std::atomic<bool> is_finite = true;
};

at::Tensor run(const at::Tensor& given, const Filters& filters, int64_t channels, int64_t padding,
               const avx512::Epilogue& epilogue) {
  const at::Tensor input = channels_last(given);
  const int64_t growth = 2 * padding - 2;
  at::Tensor output =
      at::empty({input.size(0), channels, input.size(2) + growth, input.size(3) + growth},
                at::kFloat, at::MemoryFormat::ChannelsLast);
  const Images result = images_of(output, output);
  Convolution task{images_of(input, output),
                   padding,
                   filters,
                   epilogue,
                   result,
                   input.size(0) * result.tiles_down * result.tiles_across};
  const bool is_finite = task.tiles < channels ? task.stream_filters() : task.stream_tiles();
  return is_finite ? output : at::Tensor();
}

// The products take the output's gradient with a column for each tile.
void transform_into_columns(const Images& gradient, Range tiles, const Planes& into) {
  const PlaneScratch block(kLanes, kBlockChannels);
  const Planes from = block.from();
  for_each_block(0, tiles.count, kLanes, [&](Range rows) {
    for_each_block(0, gradient.channels, kBlockChannels, [&](Range channels) {
      avx512::transform_output_gradient(gradient, {tiles.first + rows.first, rows.count}, channels,
                                        from);
      float* const to = into.data + channels.first * into.row_step + rows.first;
      for (int64_t plane = 0; plane < kPlanes; ++plane) {
        avx512::transpose(from.data + plane * from.plane_step, from.row_step,
                          to + plane * into.plane_step, into.row_step, rows.count, channels.count);
      }
    });
  });
}

// What the tiles from `first` to `last` give to the filters' gradient.
bool sum_over_tiles(const Images& gradient, const Images& input, int64_t padding, int64_t first,
                    int64_t last, const Filters& sum) {
  const int64_t most = std::min(kGradientTiles, round_up(last - first, kLanes));
  const PlaneScratch left(gradient.channels, most + kLanes);
  const PlaneScratch right(most, input.channels + kLanes);
  std::atomic<bool> is_finite = true;
  for_each_block(first, last, most, [&](Range chunk) {
    share_blocks(chunk.count, kLanes, [&](int64_t begin, int64_t end) {
      const Range tiles{chunk.first + begin, end - begin};
      avx512::transform_input(input, padding, tiles, right.from(begin));
      transform_into_columns(gradient, tiles, left.from(0, begin));
    });
    share_blocks(gradient.channels, kLanes, [&](int64_t begin, int64_t end) {
      const PlaneScratch products(kBlockChannels, kBlockChannels);
      for_each_block(0, input.channels, kBlockChannels, [&](Range columns) {
        for_each_block(begin, end, kBlockChannels, [&](Range rows) {
          multiply_planes(left.from(rows.first), right.from(0, columns.first), products.from(),
                          rows.count, columns.count, chunk.count);
          if (!avx512::restore_filter_gradient(products.from(), rows, columns, chunk.first > first,
                                               sum)) {
            is_finite = false;
          }
        });
      });
    });
  });
  return is_finite;
}

bool is_plain(const at::Tensor& tensor) {
  return is_strided_on_cpu(tensor) && tensor.dim() == 4 && !tensor.is_neg();
}

bool is_all(at::IntArrayRef pair, int64_t wanted) {
  return (pair.size() == 1 || pair.size() == 2) && pair.front() == wanted && pair.back() == wanted;
}

}  // namespace

bool suits(const at::Tensor& input, const at::Tensor& weight, const Settings& settings) {
  const bool pads = is_all(settings.padding, 1);
  if (!enabled() || !processor_prefers_onednn() || !is_plain(input) || !is_plain(weight) ||
      weight.size(2) != 3 || weight.size(3) != 3 || weight.size(1) != input.size(1) ||
      settings.groups != 1 || !is_all(settings.stride, 1) || !is_all(settings.dilation, 1) ||
      !(pads || is_all(settings.padding, 0)) || weight.size(0) % kLanes != 0 ||
      weight.size(1) % kLanes != 0) {
    return false;
  }
  const int64_t height = input.size(2) - (pads ? 0 : 2);
  const int64_t width = input.size(3) - (pads ? 0 : 2);
  if (height < 1 || width < 1) return false;
  const int64_t pixels = input.size(0) * height * width;
  const int64_t tiles = input.size(0) * at::divup(height, kTileSide) * at::divup(width, kTileSide);
  const int64_t shares = std::max(tiles / kTilesForThread,
                                  std::min(weight.size(0), weight.size(1)) / kChannelsForThread);
  return tiles >= kFewestTiles && 2 * pixels >= tiles * kTileSide * kTileSide &&
         static_cast<double>(pixels) * static_cast<double>(weight.numel()) >= kMinimumWork &&
         shares >= at::get_num_threads();
}

at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight, int64_t padding,
                    const Epilogue& epilogue) {
  const at::Tensor filters = laid_out(weight);
  const auto dense = [](const at::Tensor& given) {
    return given.defined() ? laid_out(given) : given;
  };
  const Epilogue held{dense(epilogue.scale), dense(epilogue.bias),
                      channels_last(epilogue.residual)};
  return run(
      input, {floats_of(filters), kTaps, weight.size(1) * kTaps, false}, weight.size(0), padding,
      {floats_of(held.scale), floats_of(held.bias), floats_of(held.residual), epilogue.rectifies});
}

at::Tensor input_gradient(const at::Tensor& gradient, const at::Tensor& weight, int64_t padding) {
  const at::Tensor filters = laid_out(weight);
  return run(gradient, {floats_of(filters), weight.size(1) * kTaps, kTaps, true}, weight.size(1),
             2 - padding, {});
}

at::Tensor weight_gradient(const at::Tensor& gradient, const at::Tensor& input, int64_t padding) {
  const std::array held = {channels_last(gradient), channels_last(input)};
  const Images outputs = images_of(held[0], gradient);
  const Images inputs = images_of(held[1], gradient);
  const int64_t tiles = input.size(0) * outputs.tiles_down * outputs.tiles_across;
  // With enough tiles, each thread sums over its own, and no transform passes between cores.
  const int64_t threads = at::get_num_threads();
  const int64_t parts = tiles >= threads * 2 * kGradientTiles ? threads : 1;
  const at::Tensor sums = at::empty({parts, outputs.channels, inputs.channels, 3, 3}, at::kFloat);
  std::atomic<bool> is_finite = true;
  share_among_threads(parts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      const Filters sum{floats_of(sums) + part * sums.stride(0), inputs.channels * kTaps, kTaps,
                        false};
      if (!sum_over_tiles(outputs, inputs, padding, tiles * part / parts,
                          tiles * (part + 1) / parts, sum)) {
        is_finite = false;
      }
    }
  });
  if (!is_finite) return {};
  return parts > 1 ? sums.sum(0) : at::_unsafe_view(sums, sums.sizes().slice(1));
}

}  // namespace torchc::tuning::winograd
