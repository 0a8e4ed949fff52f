#include "model/interface.h"

#include <ATen/autocast_mode.h>
#include <fmt/ranges.h>

#include "print/repr.h"
#include "runtime/names.h"

namespace torchc::model {
namespace {

// The tracer takes every size to be at least this. Python runs smaller ones all the same.
constexpr int64_t kTracersMinimum = 2;

const Value& call_signature(const Value& program) {
  return program.at("graph_module").at("module_call_graph").items().at(0).at("signature");
}

Tree read_tree(const Value& program, std::string_view field) {
  return Tree::parse(call_signature(program).at(field).to_string(),
                     optional_field(program.at("graph_module"), "treespec_namedtuple_fields"));
}

bool is_same_constant(const Value& given, const Value& exported) {
  const auto is_nan = [](const Value& value) {
    return value.kind() == Value::Kind::Float && std::isnan(value.to_float());
  };
  return given == exported || (is_nan(given) && is_nan(exported));
}

bool is_autocast(const at::Tensor& tensor) {
  const at::DeviceType device = tensor.device().type();
  return at::autocast::is_autocast_available(device) && at::autocast::is_autocast_enabled(device) &&
         tensor.scalar_type() == at::autocast::get_autocast_dtype(device);
}

}  // namespace

Interface::Interface(const Value& program, const std::vector<Choice>& inputs,
                     const std::vector<Choice>& outputs)
    : parameters_(read_tree(program, "in_spec"),
                  optional_field(call_signature(program), "forward_arg_names")),
      outputs_(read_tree(program, "out_spec")) {
  if (inputs.size() != parameters_.leaf_paths().size() || outputs.size() != outputs_.leaf_count) {
    fail(ErrorKind::Value, "its graph and its signature differ in their inputs or outputs");
  }
  const Value& graph = program.at("graph_module").at("graph");
  Symbols symbols;
  for (const Choice& input : inputs) leaves_.push_back(read_leaf(graph, input, symbols));
  if (const Value* guards = program.find("guards_code")) {
    for (const Value& guard : guards->items()) {
      guards_.emplace_back(guard.to_string(), parameters_, symbols);
    }
  }
  ranges_.resize(symbols.size());
  for (const auto& [symbol, place] : symbols) {
    Range& range = ranges_[place] = {symbol};
    if (const Value* json = program.at("range_constraints").find(symbol)) {
      if (const Value& least = json->at("min_val"); !least.is_none()) {
        range.least = least.to_int();
        if (*range.least <= kTracersMinimum) range.least = std::min<int64_t>(*range.least, 0);
      }
      // A bound past 64 bits is none.
      if (json->at("max_val").kind() == Value::Kind::Int) range.most = json->at("max_val").to_int();
    }
  }

  signature_ = fmt::format(
      "forward{} -> {}", parameters_.text([&](size_t leaf) { return text_of(leaves_[leaf]); }),
      outputs_.text([&](size_t leaf) { return output_text(graph, outputs[leaf]); }));
  for (const Range& range : ranges_) {
    if (range.text() != range.symbol) signature_ += "\n  where " + range.text();
  }
  for (const Formula& guard : guards_) signature_ += "\n  where " + guard.text();
}

std::string Interface::Range::text() const {
  return fmt::format("{}{}{}", least.value_or(0) != 0 ? fmt::format("{} <= ", *least) : "", symbol,
                     most ? fmt::format(" <= {}", *most) : "");
}

Formula Interface::read_size(const Value& json, Symbols& symbols) const {
  const Choice size(json);
  if (size.tag != "as_expr") return Formula(size.content.to_int());
  return {size.content.at("expr_str").to_string(), parameters_, symbols};
}

Interface::Leaf Interface::read_leaf(const Value& graph, const Choice& argument,
                                     Symbols& symbols) const {
  const Value* name = read_name(argument);
  if (name == nullptr) return {.kind = Leaf::Kind::Constant, .constant = read_constant(argument)};
  if (argument.tag == "as_sym_int") {
    return {.kind = Leaf::Kind::Int,
            .sizes = {read_size(graph.at("sym_int_values").at(*name), symbols)}};
  }
  const Value& meta = graph.at("tensor_values").at(*name);
  Leaf leaf{.kind = Leaf::Kind::Tensor,
            .dtype = read_dtype(meta.at("dtype")),
            .layout = read_layout(meta.at("layout")),
            .device = read_device(meta.at("device"))};
  for (const Value& size : meta.at("sizes").items()) leaf.sizes.push_back(read_size(size, symbols));
  return leaf;
}

std::string Interface::text_of(const Leaf& leaf) {
  if (leaf.kind == Leaf::Kind::Constant) return print::repr(leaf.constant);
  const auto sizes =
      fmt::format("{}", fmt::join(leaf.sizes | std::views::transform(&Formula::text), ", "));
  if (leaf.kind == Leaf::Kind::Int) return fmt::format("int({})", sizes);
  return fmt::format("{}[{}]", name_of(leaf.dtype), sizes);
}

// An output's sizes are only for show, so one that is not understood refuses nothing.
std::string Interface::output_text(const Value& graph, const Choice& argument) const {
  if (argument.tag == "as_sym_float") return "float";
  if (argument.tag == "as_sym_bool") return "bool";
  try {
    Symbols symbols;
    return text_of(read_leaf(graph, argument, symbols));
  } catch (const Error&) {
    return argument.tag == "as_sym_int" ? "int" : "tensor";
  }
}

void Interface::check_kind(size_t index, const Value& given, Placement& placement) const {
  const Leaf& leaf = leaves_[index];
  const std::string& path = parameters_.leaf_paths()[index];
  if (leaf.kind == Leaf::Kind::Constant) {
    if (is_same_constant(given, leaf.constant)) return;
    fail(ErrorKind::Value, "{} was fixed at {} when the model was exported", path, text_of(leaf));
  }
  const bool is_int = leaf.kind == Leaf::Kind::Int;
  if (given.kind() != (is_int ? Value::Kind::Int : Value::Kind::Tensor)) {
    fail(ErrorKind::Type, "{} must be {}, but got {}", path, is_int ? "an int" : "a tensor",
         given.type_name());
  }
  if (is_int) return;
  const at::Tensor& tensor = given.to_tensor();
  const at::ScalarType dtype =
      leaf.dtype == placement.exported_dtype ? placement.dtype : leaf.dtype;
  if (tensor.scalar_type() != dtype && !(at::isFloatingType(dtype) && is_autocast(tensor))) {
    fail(ErrorKind::Type, "{} must be {}, but is {}", path, name_of(dtype),
         name_of(tensor.scalar_type()));
  }
  if (tensor.layout() != leaf.layout || tensor.is_nested()) {
    fail(ErrorKind::Type, "{} must be a {} tensor", path, name_of(leaf.layout));
  }
  const bool moves = leaf.device.type() == placement.home.type();
  if (moves && !placement.device) placement.device = tensor.device();
  const at::Device device = moves ? *placement.device : at::kCPU;
  const bool mixes_freely = tensor.is_cpu() && (device.is_cpu() || tensor.dim() == 0);
  if (tensor.device() != device && !mixes_freely) {
    fail(ErrorKind::Value, "{} must be on {}, but is on {}", path, device.str(),
         tensor.device().str());
  }
  if (tensor.sizes().size() != leaf.sizes.size()) {
    fail(ErrorKind::Value, "{} must be {}, but has the shape [{}]", path, text_of(leaf),
         fmt::join(tensor.sizes(), ", "));
  }
}

void Interface::check_size(size_t index, size_t axis, c10::ArrayRef<Value> given,
                           Bindings& bound) const {
  const Formula& formula = leaves_[index].sizes[axis];
  const Value& input = given[index];
  const int64_t size = input.is_tensor() ? input.to_tensor().sizes()[axis] : input.to_int();
  const auto refuse = [&](const std::string& condition) {
    fail(ErrorKind::Value, "{} must be {}{}, but {}", parameters_.leaf_paths()[index],
         text_of(leaves_[index]), condition,
         input.is_tensor()
             ? fmt::format("has the shape [{}]", fmt::join(input.to_tensor().sizes(), ", "))
             : fmt::format("is {}", size));
  };
  const auto is_free = [&](size_t place) { return !bound[place]; };
  const std::vector<size_t>& symbols = formula.symbols();
  const auto free_count = std::ranges::count_if(symbols, is_free);
  if (free_count > 1) return;
  if (free_count == 0) {
    if (formula.evaluate(given, bound).toLong() == size) return;
    std::string values;
    for (const size_t place : symbols) {
      values += fmt::format(" where {} = {}", ranges_[place].symbol, *bound[place]);
    }
    refuse(values);
  }

  // A derived size is `step * symbol + start`. Anything else is left to the guards.
  const size_t place = *std::ranges::find_if(symbols, is_free);
  const auto size_for = [&](int64_t value) {
    bound[place] = value;
    return formula.evaluate(given, bound).toDouble();
  };
  const double step = size_for(2) - size_for(1);
  const double start = size_for(1) - step;
  constexpr int64_t kFarValue = 1009;
  if (step == 0 || size_for(kFarValue) != step * kFarValue + start) return bound[place].reset();
  const double solution = (static_cast<double>(size) - start) / step;
  if (solution != std::floor(solution)) refuse("");
  bound[place] = step == 1 && start == 0 ? size : c10::Scalar(solution).toLong();
  const Range& range = ranges_[place];
  if ((range.least && bound[place] < range.least) || (range.most && bound[place] > range.most)) {
    refuse(" where " + (range.text() == range.symbol ? "0 <= " : std::string()) + range.text());
  }
}

Value::Items Interface::accept(nn::Inputs inputs, Placement& placement) const {
  Value::Items given = parameters_.flatten(inputs);
  for (size_t index = 0; index < given.size(); ++index) check_kind(index, given[index], placement);
  Bindings bound(ranges_.size());
  // A size may use symbols that only later inputs give.
  for (int pass = 0; pass < 2; ++pass) {
    for (size_t index = 0; index < given.size(); ++index) {
      for (size_t axis = 0; axis < leaves_[index].sizes.size(); ++axis) {
        check_size(index, axis, given, bound);
      }
    }
  }
  for (const Formula& guard : guards_) {
    if (guard.evaluate(given, bound).toBool()) continue;
    fail(ErrorKind::Value, "the model was exported for inputs where {}", guard.text());
  }
  return given;
}

}  // namespace torchc::model
