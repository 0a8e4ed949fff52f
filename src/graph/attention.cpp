// LibTorch's float32 attention takes its products from the BLAS. This takes them from oneDNN.
#include <ATen/ATen.h>
#include <ATen/native/CPUBlas.h>
#include <ATen/ops/_softmax_cpu_dispatch.h>

#include "graph/rewrites.h"
#include "runtime/parallel.h"

namespace torchc::graph {
namespace {

// Sizes are rounded up to these, since oneDNN compiles and keeps a kernel for each shape.
constexpr int64_t kKeyStep = 16;
constexpr int64_t kQueryStep = 8;
constexpr int64_t kTileRows = 64;
// Outside these, a tile of scores is not worth its set-up, or does not stay in the cache.
constexpr int64_t kFewestQueries = 16;
constexpr int64_t kMostKeys = 2048;
constexpr float kHidden = -std::numeric_limits<float>::infinity();

int64_t round_up(int64_t count, int64_t step) { return (count + step - 1) / step * step; }

// One head's rows, in a tensor of batch, head, row and column.
template <class Element>
struct Rows {
  Rows(const at::Tensor& tensor, int64_t head)
      : first(static_cast<Element*>(const_cast<void*>(tensor.const_data_ptr())) +
              head / tensor.size(1) * tensor.stride(0) + head % tensor.size(1) * tensor.stride(1)),
        step(tensor.stride(2)) {}

  Element* operator[](int64_t row) const { return first + row * step; }

  Element* first;
  int64_t step;
};

struct Attention {
  at::Tensor query;
  at::Tensor key;
  at::Tensor value;
  at::Tensor mask;  // undefined, or expanded to the scores' shape
  float scale;
  at::Tensor output;
};

// One thread's work, a tile of queries at a time.
class Worker {
 public:
  explicit Worker(const Attention& task)
      : task_(task),
        depth_(task.query.size(3)),
        keys_(task.key.size(2)),
        width_(round_up(keys_, kKeyStep)),
        scores_(at::empty({kTileRows, width_}, at::kFloat)),
        buffer_(at::zeros({2 * (width_ + kTileRows) * depth_}, at::kFloat)),
        key_columns_(buffer_.data_ptr<float>()),
        values_(key_columns_ + width_ * depth_),
        queries_(values_ + width_ * depth_),
        results_(queries_ + kTileRows * depth_) {}

  void run(int64_t head, int64_t first_row) {
    if (std::exchange(head_, head) != head) load_head();
    const int64_t rows = std::min(kTileRows, task_.query.size(2) - first_row);
    const int64_t height = round_up(rows, kQueryStep);
    float* const scores = scores_.data_ptr<float>();
    const Rows<const float> query(task_.query, head);
    start_scores(first_row, rows, scores);
    std::array<bool, kTileRows> sees_a_key{};
    for (int64_t row = 0; row < rows; ++row) {
      std::transform(query[first_row + row], query[first_row + row] + depth_,
                     queries_ + row * depth_,
                     [scale = task_.scale](float number) { return number * scale; });
      sees_a_key[row] = std::ranges::any_of(std::span(scores + row * width_, keys_),
                                            [](float score) { return score != kHidden; });
    }
    std::fill(scores + rows * width_, scores + height * width_, 0);

    using at::native::cpublas::brgemm;
    brgemm(height, width_, depth_, depth_, width_, width_, true, queries_, key_columns_, scores,
           false);
    at::Tensor used = scores_.narrow(0, 0, rows);
    at::cpu::_softmax_out(used, used, 1, false);
    brgemm(height, depth_, width_, width_, depth_, depth_, false, scores, values_, results_, false);

    const Rows<float> output(task_.output, head);
    for (int64_t row = 0; row < rows; ++row) {
      if (!sees_a_key[row]) std::fill_n(results_ + row * depth_, depth_, 0);
      std::copy_n(results_ + row * depth_, depth_, output[first_row + row]);
    }
  }

 private:
  void load_head() {
    const Rows<const float> key(task_.key, head_);
    const Rows<const float> value(task_.value, head_);
    for (int64_t row = 0; row < keys_; ++row) {
      for (int64_t i = 0; i < depth_; ++i) key_columns_[i * width_ + row] = key[row][i];
      std::copy_n(value[row], depth_, values_ + row * depth_);
    }
  }

  // Writes what the mask adds to some rows' scores.
  void start_scores(int64_t first_row, int64_t rows, float* scores) const {
    const auto each_row = [&](const auto& write) {
      for (int64_t row = 0; row < rows; ++row) {
        write(first_row + row, scores + row * width_);
        std::fill(scores + row * width_ + keys_, scores + (row + 1) * width_, kHidden);
      }
    };
    if (!task_.mask.defined()) {
      each_row([&](int64_t /*row*/, float* into) { std::fill_n(into, keys_, 0); });
    } else if (task_.mask.scalar_type() == at::kFloat) {
      const Rows<const float> mask(task_.mask, head_);
      each_row([&](int64_t row, float* into) { std::copy_n(mask[row], keys_, into); });
    } else {
      const Rows<const uint8_t> mask(task_.mask, head_);
      const bool has_one_column = task_.mask.stride(3) == 0;
      const auto addend = [](uint8_t visible) { return visible != 0 ? 0 : kHidden; };
      each_row([&](int64_t row, float* into) {
        if (has_one_column) {
          std::fill_n(into, keys_, addend(*mask[row]));
        } else {
          std::transform(mask[row], mask[row] + keys_, into, addend);
        }
      });
    }
  }

  const Attention& task_;
  int64_t depth_;
  int64_t keys_;
  int64_t width_;
  int64_t head_ = -1;
  at::Tensor scores_;
  at::Tensor buffer_;
  float* key_columns_;
  float* values_;
  float* queries_;
  float* results_;
};

bool has_float_rows(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kFloat && tensor.layout() == at::kStrided &&
         !tensor.is_neg() && tensor.dim() == 4 && tensor.numel() > 0 && tensor.stride(3) == 1;
}

// The stack holds query, key, value, mask, dropout rate, is_causal, scale and enable_gqa.
std::optional<Attention> find_task(const Stack& stack) {
  const at::Tensor& query = stack[0].toTensor();
  const at::Tensor& key = stack[1].toTensor();
  const at::Tensor& value = stack[2].toTensor();
  if (!has_float_rows(query) || !has_float_rows(key) || !has_float_rows(value) ||
      key.sizes() != value.sizes() || key.sizes().slice(0, 2) != query.sizes().slice(0, 2) ||
      key.size(3) != query.size(3) || query.size(2) < kFewestQueries || key.size(2) > kMostKeys ||
      stack[4].toDouble() != 0 || stack[5].toBool()) {
    return std::nullopt;
  }
  at::Tensor mask;
  if (!stack[3].isNone()) {
    const std::array shape = {query.size(0), query.size(1), query.size(2), key.size(2)};
    const at::IntArrayRef given = stack[3].toTensor().sizes();
    // For a mask of another rank, LibTorch gives other strides.
    if ((given.size() != 2 && given.size() != 4) || !at::is_expandable_to(given, shape)) {
      return std::nullopt;
    }
    mask = stack[3].toTensor().expand(shape);
    const bool has_bool_rows = mask.scalar_type() == at::kBool && mask.stride(3) <= 1;
    if (!has_bool_rows && !has_float_rows(mask)) return std::nullopt;
  }
  const double scale = stack[6].toOptional<double>().value_or(1 / std::sqrt(query.size(3)));
  Attention task{query, key, value, mask, static_cast<float>(scale), at::empty_like(query)};
  return has_float_rows(task.output) ? std::optional(std::move(task)) : std::nullopt;
}

void attend(const Attention& task) {
  const int64_t tiles = round_up(task.query.size(2), kTileRows) / kTileRows;
  const int64_t heads = task.query.size(0) * task.query.size(1);
  share_among_threads(at::empty({heads * tiles}, at::kByte), 1, [&](int64_t begin, int64_t end) {
    const c10::InferenceMode untracked;
    Worker worker(task);
    for (int64_t tile = begin; tile < end; ++tile)
      worker.run(tile / tiles, tile % tiles * kTileRows);
  });
}

}  // namespace

void replace_attention(Graph& graph) {
  constexpr size_t kArguments = 8;
  for (Node& node : graph.nodes) {
    if (node.name != "aten::scaled_dot_product_attention" || node.operands.size() != kArguments) {
      continue;
    }
    node.kernel = [stock = *std::exchange(node.op, std::nullopt)](Stack& stack) {
      const std::optional<Attention> task = find_task(stack);
      if (!task) return stock.callBoxed(stack);
      attend(*task);
      stack = {task->output};
    };
  }
}

}  // namespace torchc::graph
