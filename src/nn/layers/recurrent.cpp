#include <ATen/autocast_mode.h>

#include <unordered_set>

#include "nn/checks.h"
#include "nn/functional/sequences.h"
#include "nn/layers/catalog.h"
#include "runtime/names.h"

namespace torchc::nn {
namespace {

namespace F = functional;

// The numbers are cuDNN's.
enum class Cell : uint8_t { Relu = 0, Tanh = 1, Lstm = 2, Gru = 3 };

// The hidden state and, for an LSTM, the cell state.
using State = c10::SmallVector<Tensor, 2>;

Cell cell_of(const Arguments& options) {
  if (options.constructor().starts_with("LSTM")) return Cell::Lstm;
  if (options.constructor().starts_with("GRU")) return Cell::Gru;
  return options["nonlinearity"].to_string() == "relu" ? Cell::Relu : Cell::Tanh;
}

int64_t gate_rows(const Arguments& options) {
  const Cell cell = cell_of(options);
  return options["hidden_size"].to_int() * (cell == Cell::Lstm ? 4 : cell == Cell::Gru ? 3 : 1);
}

// The shape of an RNN, an LSTM or a GRU.
struct Stack {
  explicit Stack(const Arguments& options)
      : cell(cell_of(options)),
        inputs(options["input_size"].to_int()),
        hidden(options["hidden_size"].to_int()),
        projected(cell == Cell::Lstm ? options["proj_size"].to_int() : 0),
        outputs(projected > 0 ? projected : hidden),
        rows(gate_rows(options)),
        layers(options["num_layers"].to_int()),
        directions(options["bidirectional"].to_bool() ? 2 : 1),
        bias(options["bias"].to_bool()),
        batch_first(options["batch_first"].to_bool()) {}

  void for_each_weight(c10::function_ref<void(const std::string&, at::IntArrayRef)> visit) const {
    for (int64_t layer = 0; layer < layers; ++layer) {
      for (int64_t direction = 0; direction < directions; ++direction) {
        const std::string suffix = fmt::format("_l{}{}", layer, direction == 1 ? "_reverse" : "");
        visit("weight_ih" + suffix, {rows, layer == 0 ? inputs : outputs * directions});
        visit("weight_hh" + suffix, {rows, outputs});
        if (bias) visit("bias_ih" + suffix, rows);
        if (bias) visit("bias_hh" + suffix, rows);
        if (projected > 0) visit("weight_hr" + suffix, {projected, hidden});
      }
    }
  }

  // The fused kernels trust these shapes, and a user may have replaced a weight.
  [[nodiscard]] std::vector<Tensor> weights(const Module& module) const {
    std::vector<Tensor> all;
    for_each_weight([&](const std::string& name, at::IntArrayRef shape) {
      F::require_shape(name, all.emplace_back(module.weight(name)), shape);
    });
    return all;
  }

  Cell cell;
  int64_t inputs, hidden, projected, outputs, rows, layers, directions;
  bool bias, batch_first;
};

void check(Arguments& options) {
  require_positive(options, "input_size hidden_size num_layers");
  require_probability(options, "dropout");
  require_non_negative(options, "proj_size");
  require_one_of(options, "nonlinearity", "tanh relu");
  const Value* projected = options.find("proj_size");
  if (projected != nullptr && projected->to_int() >= options["hidden_size"].to_int()) {
    reject(options, "proj_size", "smaller than hidden_size");
  }
}

void build_stack(Builder& with) {
  if (with.options["dropout"].to_float() > 0 && with.number("num_layers") == 1) {
    TORCH_WARN("dropout applies between layers, so it does nothing with num_layers=1");
  }
  Stack(with.options).for_each_weight([&](const std::string& name, at::IntArrayRef shape) {
    with.parameter(name, shape);
  });
}

void build_cell(Builder& with) {
  const int64_t rows = gate_rows(with.options);
  with.parameter("weight_ih", {rows, with.number("input_size")});
  with.parameter("weight_hh", {rows, with.number("hidden_size")});
  with.parameter("bias_ih", rows, with.flag("bias"));
  with.parameter("bias_hh", rows, with.flag("bias"));
}

void reset(Module& layer) {
  const double bound = 1 / std::sqrt(layer.options()["hidden_size"].to_float());
  for (const auto& [name, held] : layer.own_parameters()) {
    if (held.tensor.defined()) held.tensor.uniform_(-bound, bound);
  }
}

// cuDNN copies the weights on every call unless they lie in one buffer.
void flatten_for_cudnn(Module& layer) {
  if (!at::detail::getCUDAHooks().compiledWithCuDNN()) return;
  const Stack stack(layer.options());
  const std::vector<Tensor> weights = stack.weights(layer);
  std::unordered_set<const void*> places;
  for (const Tensor& weight : weights) {
    if (!at::cudnn_is_acceptable(weight) || weight.dtype() != weights[0].dtype() ||
        !places.insert(weight.const_data_ptr()).second) {
      return;
    }
  }
  const at::NoGradGuard no_grad;
  const at::DeviceGuard on_device(weights[0].device());
  at::_cudnn_rnn_flatten_weight(weights, std::ssize(weights) / (stack.layers * stack.directions),
                                stack.inputs, static_cast<int64_t>(stack.cell), stack.hidden,
                                stack.projected, stack.layers, stack.batch_first,
                                stack.directions == 2);
}

// `hx`, or zeros, with the shape `leading` and then each of `widths`. The last of `leading` is the
// batch, which an unbatched `hx` lacks.
State first_state(const Call& call, const Tensor& input, const Ints& leading, const Ints& widths,
                  bool batched) {
  const Value given = call["hx"];
  if (widths.size() == 2 && !given.is_none() &&
      (!given.is_sequence() || given.items().size() != 2)) {
    fail(ErrorKind::Type, "hx must be the pair (h, c)");
  }
  State state;
  for (const int64_t width : widths) {
    Ints shape = leading;
    shape.push_back(width);
    if (given.is_none()) {
      state.push_back(at::zeros(shape, input.options()));
      continue;
    }
    const Tensor& part = (widths.size() == 2 ? given.items()[state.size()] : given).to_tensor();
    if (!batched) shape.erase(shape.end() - 2);
    F::require_shape("hx", part, shape);
    state.push_back(batched ? part : part.unsqueeze(-2));
  }
  return state;
}

Value last_state(State state, bool batched) {
  for (Tensor& part : state) part = batched ? part : part.squeeze(-2);
  return state.size() == 2 ? Value::tuple_of(state) : Value(state[0]);
}

void reorder(State& state, const Tensor& order) {
  for (Tensor& part : state) part = order.defined() ? part.index_select(1, order) : part;
}

void check_input(const Tensor& input, int64_t features, const Tensor& weight) {
  if (input.size(-1) != features) {
    fail(ErrorKind::Value, "input has {} features, but input_size is {}", input.size(-1), features);
  }
  if (input.dtype() != weight.dtype() &&
      !at::autocast::is_autocast_enabled(input.device().type())) {
    fail(ErrorKind::Type, "input is {}, but the weights are {}", name_of(input.scalar_type()),
         name_of(weight.scalar_type()));
  }
}

// `invoke(kernel, hx)` supplies the other arguments, which differ for packed input.
template <class Invoke>
Tensor run_kernel(Cell cell, State& state, const Invoke& invoke) {
  Tensor output;
  if (cell == Cell::Lstm) {
    std::tie(output, state[0], state[1]) =
        invoke([](const auto&... all) { return at::lstm(all...); }, at::TensorList(state));
  } else {
    const auto kernel = [cell](const auto&... all) {
      return cell == Cell::Gru    ? at::gru(all...)
             : cell == Cell::Relu ? at::rnn_relu(all...)
                                  : at::rnn_tanh(all...);
    };
    std::tie(output, state[0]) = invoke(kernel, state[0]);
  }
  return output;
}

Value run_stack(const Call& call) {
  const Stack stack(call.module().options());
  const std::vector<Tensor> weights = stack.weights(call.module());
  const bool is_packed = call["input"].is_sequence();
  F::Packed packed = is_packed ? F::Packed::of(call["input"]) : F::Packed{call.tensor("input")};
  F::require_rank("input", packed.data, 2, is_packed ? 2 : 3);
  check_input(packed.data, stack.inputs, weights[0]);
  const bool batched = is_packed || packed.data.dim() == 3;
  const int64_t batch_dim = stack.batch_first ? 0 : 1;
  const Tensor input = batched ? packed.data : packed.data.unsqueeze(batch_dim);

  State state = first_state(
      call, input,
      {stack.layers * stack.directions, is_packed ? packed.batch() : input.size(batch_dim)},
      stack.cell == Cell::Lstm ? Ints{stack.outputs, stack.hidden} : Ints{stack.hidden}, batched);
  reorder(state, packed.sorted_indices);
  const double dropout = call["dropout"].to_float();
  const bool training = call.module().is_training();
  packed.data = run_kernel(stack.cell, state, [&](const auto& kernel, const auto& hx) {
    return is_packed ? kernel(input, packed.batch_sizes, hx, weights, stack.bias, stack.layers,
                              dropout, training, stack.directions == 2)
                     : kernel(input, hx, weights, stack.bias, stack.layers, dropout, training,
                              stack.directions == 2, stack.batch_first);
  });
  reorder(state, packed.unsorted_indices);
  if (!batched) packed.data = packed.data.squeeze(batch_dim);
  return Value::tuple({is_packed ? packed.to_value() : packed.data, last_state(state, batched)});
}

Value run_cell(const Call& call) {
  const Cell cell = cell_of(call.module().options());
  Tensor input = call.tensor("input");
  F::require_rank("input", input, 1, 2);
  const bool batched = input.dim() == 2;
  if (!batched) input = input.unsqueeze(0);
  State state = first_state(call, input, {input.size(0)},
                            Ints(cell == Cell::Lstm ? 2 : 1, call.number("hidden_size")), batched);
  const auto step = [&](const auto& kernel, const auto& hx) {
    return kernel(input, hx, call.tensor("weight_ih"), call.tensor("weight_hh"),
                  call.optional_tensor("bias_ih"), call.optional_tensor("bias_hh"));
  };
  if (cell == Cell::Lstm) {
    std::tie(state[0], state[1]) = step(at::lstm_cell, state);
  } else {
    state[0] = step(cell == Cell::Gru    ? at::gru_cell
                    : cell == Cell::Relu ? at::rnn_relu_cell
                                         : at::rnn_tanh_cell,
                    state[0]);
  }
  return last_state(state, batched);
}

Value flatten_parameters(const Call& call) {
  flatten_for_cudnn(call.module());
  return {};
}

}  // namespace

Recipes recurrent_recipes() {
  const Recipe stack = {.forward = run_stack,
                        .inputs = "input hx?",
                        .shown =
                            "*input_size *hidden_size proj_size=0 num_layers=1 bias=True "
                            "batch_first=False dropout=0.0 bidirectional=False",
                        .check = check,
                        .build = build_stack,
                        .reset = reset,
                        .arrange = flatten_for_cudnn,
                        .methods = {{"flatten_parameters", "", flatten_parameters}}};
  const Recipe cell = {.forward = run_cell,
                       .inputs = "input hx?",
                       .shown = "*input_size *hidden_size bias=True nonlinearity=tanh",
                       .check = check,
                       .build = build_cell,
                       .reset = reset};
  return {{"RNN", stack},    {"LSTM", stack},    {"GRU", stack},
          {"RNNCell", cell}, {"LSTMCell", cell}, {"GRUCell", cell}};
}

}  // namespace torchc::nn
