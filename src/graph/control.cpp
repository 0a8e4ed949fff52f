#include "graph/control.h"

#include <ATen/autocast_mode.h>
#include <c10/util/ScopeExit.h>

#include "graph/executor.h"
#include "runtime/error.h"

namespace torchc::graph {
namespace {

Node make_node(std::string_view name, std::vector<Body> bodies, Operands operands, Kernel kernel) {
  return {.name = std::string(name),
          .kernel = std::move(kernel),
          .bodies = std::move(bodies),
          .operands = std::move(operands)};
}

c10::IValue take_first(Stack& stack) {
  c10::IValue first = std::move(stack.at(0));
  stack.erase(stack.begin());
  return first;
}

bool is_true(const c10::IValue& value) {
  return value.isTensor() ? value.toTensor().is_nonzero() : value.toScalar().toBool();
}

Stack outputs_of(const Graph& graph, Stack inputs) {
  run(graph, inputs);
  return inputs;
}

void require_inputs(const Body& body, size_t given, size_t at_least = 0) {
  if (body->inputs.size() != given || given < at_least) {
    fail(ErrorKind::Value, "a nested graph with {} inputs and {} outputs is given {} operands",
         body->inputs.size(), body->outputs.size(), given);
  }
}

void keep_range(Stack& stack, size_t first, size_t count) {
  stack.resize(first + count);
  stack.erase(stack.begin(), stack.begin() + static_cast<ptrdiff_t>(first));
}

}  // namespace

Node arithmetic_node(std::string_view name, const Arithmetic& arithmetic, Operands numbers) {
  if (numbers.size() != arithmetic.arity) {
    fail(ErrorKind::Value, "it takes {} numbers, not {}", arithmetic.arity, numbers.size());
  }
  return make_node(name, {}, std::move(numbers), [apply = arithmetic.apply](Stack& stack) {
    c10::SmallVector<c10::Scalar, 3> scalars;
    for (const c10::IValue& number : stack) scalars.push_back(number.toScalar());
    stack = {apply(scalars)};
  });
}

Node cond_node(const Body& if_true, const Body& if_false, Operands operands) {
  require_inputs(if_true, operands.size() - 1);
  require_inputs(if_false, operands.size() - 1);
  return make_node("cond", {if_true, if_false}, std::move(operands), [=](Stack& stack) {
    run(is_true(take_first(stack)) ? *if_true : *if_false, stack);
  });
}

Node while_node(const Body& condition, const Body& body, size_t first, Operands operands) {
  const size_t carried = body->outputs.size();
  require_inputs(condition, operands.size());
  require_inputs(body, operands.size(), first + carried);
  return make_node("while_loop", {condition, body}, std::move(operands), [=](Stack& stack) {
    bool has_run = false;
    for (; is_true(outputs_of(*condition, stack).at(0)); has_run = true) {
      std::ranges::move(outputs_of(*body, stack), stack.data() + first);
    }
    keep_range(stack, first, carried);
    for (c10::IValue& value : stack) {
      if (!has_run && value.isTensor()) value = value.toTensor().clone();
    }
  });
}

Node scan_node(const Body& body, size_t first, size_t carried, size_t sliced, Operands operands) {
  require_inputs(body, operands.size(), first + carried + sliced);
  if (sliced == 0 || body->outputs.size() < carried) {
    fail(ErrorKind::Value, "it needs a tensor to go through, and an output for each carried value");
  }
  return make_node("scan", {body}, std::move(operands), [=](Stack& stack) {
    c10::IValue* const rows = stack.data() + first + carried;
    const Stack wholes(rows, rows + sliced);
    std::vector<std::vector<at::Tensor>> columns(body->outputs.size() - carried);
    for (int64_t row = 0; row < wholes[0].toTensor().size(0); ++row) {
      for (size_t index = 0; index < sliced; ++index) rows[index] = wholes[index].toTensor()[row];
      const Stack outputs = outputs_of(*body, stack);
      std::copy_n(outputs.data(), carried, stack.data() + first);
      for (size_t index = 0; index < columns.size(); ++index) {
        columns[index].push_back(outputs[carried + index].toTensor());
      }
    }
    keep_range(stack, first, carried);
    for (const std::vector<at::Tensor>& column : columns) stack.emplace_back(at::stack(column));
  });
}

Node grad_mode_node(bool enabled, const Body& body, Operands operands) {
  require_inputs(body, operands.size());
  return make_node(enabled ? "enable_grad" : kWithoutGrad, {body}, std::move(operands),
                   [=](Stack& stack) {
                     const c10::AutoGradMode mode(enabled);
                     run(*body, stack);
                   });
}

Node autocast_node(bool enabled, std::optional<at::ScalarType> dtype, const Body& body,
                   Operands operands) {
  require_inputs(body, operands.size() - 1);
  return make_node("autocast", {body}, std::move(operands), [=](Stack& stack) {
    namespace autocast = at::autocast;
    const at::DeviceType device = take_first(stack).toDevice().type();
    if (!autocast::is_autocast_available(device)) return run(*body, stack);
    const auto restore = c10::make_scope_exit([device, was = autocast::is_autocast_enabled(device),
                                               old_dtype = autocast::get_autocast_dtype(device)] {
      autocast::set_autocast_enabled(device, was);
      autocast::set_autocast_dtype(device, old_dtype);
      // The cached casts of weights go stale at the next optimizer step.
      autocast::clear_cache();
    });
    autocast::set_autocast_enabled(device, enabled);
    if (dtype) autocast::set_autocast_dtype(device, *dtype);
    run(*body, stack);
  });
}

}  // namespace torchc::graph
