#include "io/pickle_data.h"

#include <ATen/ATen.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>

#include "io/numpy_types.h"
#include "io/origins.h"
#include "io/pickle_refusal.h"
#include "runtime/names.h"

namespace torchc::io {
namespace {

using Node = Pickle::Node;
using Kind = Node::Kind;

// A tensor's own arguments nest a few levels below the deepest value.
constexpr int kMaxDepth = Value::kMaxDepth + 16;
// More keys than this with one hash would make a dict take quadratic time.
constexpr size_t kMaxCollisions = 2048;
// Checking a sparse tensor's indices costs far less for each than making a value does.
constexpr uint64_t kIndicesPerValue = 1024;

[[noreturn]] void fail_as_corrupt(std::string_view what) {
  fail(ErrorKind::Value, "its pickle is corrupt: {}", what);
}

template <class Enum>
std::optional<Enum> enum_named(std::string_view name, Enum end) {
  for (int number = 0; number < static_cast<int>(end); ++number) {
    if (name == "torch." + name_of(static_cast<Enum>(number))) return static_cast<Enum>(number);
  }
  return std::nullopt;
}

// Python 3 writes bytes under protocol 2 as text with one character for each byte.
Value bytes_from_latin1(std::string_view utf8) {
  std::string bytes;
  bytes.reserve(utf8.size());
  for (size_t i = 0; i < utf8.size(); ++i) {
    const auto lead = static_cast<uint8_t>(utf8[i]);
    if (lead >= 0x80 && ((lead & 0xfe) != 0xc2 || ++i == utf8.size())) fail_as_corrupt("bad bytes");
    bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (utf8[i] & 0x3f));
  }
  return Value::bytes(std::move(bytes));
}

Value checked_dict(Value::Entries entries) {
  if (entries.size() > kMaxCollisions) {
    std::vector<size_t> hashes;
    for (const Value::Entry& entry : entries) hashes.push_back(entry.first.hash());
    std::ranges::sort(hashes);
    for (size_t i = kMaxCollisions; i < hashes.size(); ++i) {
      if (hashes[i] == hashes[i - kMaxCollisions]) fail_as_corrupt("a dict's keys are all alike");
    }
  }
  return Value::dict(std::move(entries));
}

at::Tensor with_grad(const at::Tensor& tensor, const Value& requires_grad) {
  return tensor.set_requires_grad(requires_grad == true);
}

class Builder {
 public:
  Builder(const Storages& storages, at::Device device, Budget& budget)
      : storages_(storages), device_(device), budget_(budget) {}

  Value build(const Node& node) {
    if (!node.is_shared) return build_anew(node);
    const auto [found, is_new] = shared_.try_emplace(&node);
    std::optional<Built>& built = found->second;
    if (is_new) {
      const uint64_t before = budget_.spent();
      auto forget = c10::make_scope_exit([&] { shared_.erase(&node); });
      const Value value = build_anew(node);
      forget.release();
      built = {value, budget_.spent() - before};
    } else {
      if (!built) fail(ErrorKind::Value, "it holds data that contains itself");
      budget_.spend(built->cost);
    }
    return built->value;
  }

 private:
  struct Built {
    Value value;
    uint64_t cost;
  };

  Value build_anew(const Node& node) {
    if (++depth_ > kMaxDepth) {
      fail(ErrorKind::Value, "values nest more than {} deep", Value::kMaxDepth);
    }
    budget_.spend(1);
    Value value = build_by_kind(node);
    --depth_;
    return value;
  }

  Value build_by_kind(const Node& node) {
    switch (node.kind) {
      case Kind::Leaf: return leaf(node);
      case Kind::List: return Value::list(items(node));
      case Kind::Set: return origin::mark(Value::list(items(node)), origin::kSet);
      case Kind::FrozenSet: return origin::mark(Value::list(items(node)), origin::kFrozenSet);
      case Kind::Tuple: return Value::tuple(items(node));
      case Kind::Dict: return dict(node, {});
      case Kind::Global: return constant(node);
      case Kind::Call: return call(node);
      case Kind::Reference: return whole_storage(node);
    }
    fail_as_corrupt("an unknown kind of object");
  }

  Value leaf(const Node& node) {
    if (!node.value.is_none() && !node.value.is_number()) {
      budget_.spend(node.value.to_string().size() / Budget::kBytesPerValue);
    }
    return node.value;
  }

  Value build_at(const Value& key, const Node& node) {
    place_.push_back(key);
    Value value = build(node);
    place_.pop_back();
    return value;
  }

  Value::Items items(const Node& node, Value::Items built = {}) {
    built.reserve(built.size() + node.items.size());
    for (const Node* item : node.items) built.push_back(build_at(uint64_t{built.size()}, *item));
    return built;
  }

  Value dict(const Node& node, Value::Entries entries) {
    for (size_t i = 0; i < node.items.size(); i += 2) {
      const Value key = build(node[i]);
      entries.emplace_back(key, build_at(key, node[i + 1]));
    }
    return checked_dict(std::move(entries));
  }

  Value constant(const Node& node) {
    const std::string_view name = node.global();
    if (const auto dtype = enum_named(name, at::ScalarType::Undefined)) return *dtype;
    if (name.starts_with("torch.per_")) {
      return origin::mark(name.substr(name.find('.') + 1), origin::kQScheme);
    }
    refuse(node, place_);
  }

  // Attributes that cannot be loaded do not stop the data from being used, only from being saved.
  Value with_attributes(const Value& value, std::string_view type, const Node* state) {
    if (state == nullptr) return origin::mark(value, type);
    const auto restore = c10::make_scope_exit([this, depth = depth_, places = place_.size()] {
      depth_ = depth;
      place_.resize(places);
    });
    try {
      return origin::mark(value, type, {{"attributes", build(*state)}});
    } catch (const std::exception&) {
      const Error error = current_error();
      if (error.kind() == ErrorKind::OutOfMemory) throw;
      const std::string_view cause = error.what();
      return origin::mark(value, type,
                          {{origin::kLost, fmt::format("an attribute ({})",
                                                       cause.substr(0, cause.find(", which")))}});
    }
  }

  Value call(const Node& node) {
    using Rule = Value (Builder::*)(const Node& call, const Node& arguments);
    static const std::unordered_map<std::string_view, Rule> kRules = {
        {"builtins.bytearray", &Builder::byte_array},
        {"builtins.bytes", &Builder::bytes},
        {"builtins.complex", &Builder::complex},
        {"builtins.frozenset", &Builder::frozen_set},
        {"builtins.set", &Builder::set},
        {"_codecs.encode", &Builder::encoded_bytes},
        {"collections.Counter", &Builder::counter},
        {"collections.OrderedDict", &Builder::ordered_dict},
        {"collections.defaultdict", &Builder::default_dict},
        {"collections.deque", &Builder::deque},
        {"numpy._core.multiarray._reconstruct", &Builder::numpy_array},
        {"numpy._core.multiarray.scalar", &Builder::numpy_scalar},
        {"numpy._core.numeric._frombuffer", &Builder::numpy_buffer},
        {"torch.Size", &Builder::size},
        {"torch.device", &Builder::device},
        {"torch.nn.parameter.Parameter", &Builder::parameter},
        {"torch.serialization._get_layout", &Builder::layout},
        {"torch._tensor._rebuild_from_type_v2", &Builder::tensor_with_attributes},
        {"torch._utils._rebuild_device_tensor_from_cpu_tensor", &Builder::device_tensor},
        {"torch._utils._rebuild_device_tensor_from_numpy", &Builder::device_tensor},
        {"torch._utils._rebuild_meta_tensor_no_storage", &Builder::meta_tensor},
        {"torch._utils._rebuild_parameter", &Builder::parameter},
        {"torch._utils._rebuild_parameter_with_state", &Builder::parameter},
        {"torch._utils._rebuild_qtensor", &Builder::quantized},
        {"torch._utils._rebuild_sparse_tensor", &Builder::sparse},
        {"torch._utils._rebuild_tensor", &Builder::tensor},
        {"torch._utils._rebuild_tensor_v2", &Builder::tensor},
        {"torch._utils._rebuild_tensor_v3", &Builder::tensor},
    };
    const auto rule = kRules.find(node.callee->global());
    if (rule == kRules.end()) refuse(node, place_);
    return (this->*rule->second)(node, *node.arguments);
  }

  // Python's own types

  Value bytes(const Node& /*call*/, const Node& arguments) {
    if (arguments.items.empty()) return Value::bytes("");
    const Value data = build(arguments[0]);
    return data.is_string() ? bytes_from_latin1(data.to_string()) : Value::bytes(data.to_string());
  }

  Value byte_array(const Node& call, const Node& arguments) {
    return origin::mark(bytes(call, arguments), origin::kByteArray);
  }

  Value encoded_bytes(const Node& call, const Node& arguments) {
    if (arguments[1].value != "latin1") refuse(call, place_);
    return bytes_from_latin1(build(arguments[0]).to_string());
  }

  Value complex(const Node& /*call*/, const Node& arguments) {
    return at::Scalar(
        c10::complex<double>(arguments[0].value.to_float(), arguments[1].value.to_float()));
  }

  Value collection(const Node& call, const Node& arguments) {
    return Value::list(
        items(call, arguments.items.empty() ? Value::Items() : build(arguments[0]).items()));
  }

  Value set(const Node& call, const Node& arguments) {
    return origin::mark(collection(call, arguments), origin::kSet);
  }

  Value frozen_set(const Node& call, const Node& arguments) {
    return origin::mark(collection(call, arguments), origin::kFrozenSet);
  }

  Value deque(const Node& call, const Node& arguments) {
    return origin::mark(collection(call, arguments), origin::kDeque,
                        {{"maxlen", arguments.items.size() > 1 ? arguments[1].value : Value()}});
  }

  Value mapping(const Node& call, const Node& arguments) {
    if (arguments.items.empty()) return dict(call, {});
    const Value initial = build(arguments[0]);
    if (initial.is_dict()) return dict(call, initial.entries());
    Value::Entries entries;
    for (const Value& pair : initial.items()) {
      if (pair.items().size() != 2) fail_as_corrupt("a dict's entry is not a pair");
      entries.emplace_back(pair.items()[0], pair.items()[1]);
    }
    return dict(call, std::move(entries));
  }

  Value counter(const Node& call, const Node& arguments) {
    return Value::counter(mapping(call, arguments).entries());
  }

  Value ordered_dict(const Node& call, const Node& arguments) {
    return with_attributes(mapping(call, arguments), origin::kOrderedDict, call.state);
  }

  Value default_dict(const Node& call, const Node& arguments) {
    Value::Entry factory = {"factory", {}};
    if (!arguments.items.empty() && arguments[0].kind == Kind::Global) {
      factory.second = arguments[0].value;
    } else if (!arguments.items.empty() && arguments[0].kind != Kind::Leaf) {
      factory = {origin::kLost, "a default_factory"};
    }
    return origin::mark(dict(call, {}), origin::kDefaultDict, {factory});
  }

  // numpy

  static std::string numpy_dtype(const Node& node) {
    if (node.kind != Kind::Call || node.callee->global() != "numpy.dtype" ||
        node.state == nullptr) {
      fail_as_corrupt("an array has no dtype");
    }
    return fmt::format("{:.1}{:.40}", (*node.state)[1].value.to_string(),
                       (*node.arguments)[0].value.to_string());
  }

  static NumpyType numpy_type(const Node& node) { return NumpyType::parse(numpy_dtype(node)); }

  static Value as_array(const Value& elements, const NumpyArray& array, const Node& dtype) {
    if (array.type.kind == NumpyType::Kind::Number) {
      return origin::mark(elements, origin::kNumpyArray);
    }
    return origin::mark(elements, origin::kNumpyArray,
                        {{"dtype", numpy_dtype(dtype)},
                         {"shape", Value::tuple_of(array.shape)},
                         {"item", elements.origin()}});
  }

  Value elements(const NumpyArray& array, const Node& data, at::Device device) {
    const Value built = build(data);
    if (array.type.kind == NumpyType::Kind::Object) return array.nest(built.items(), budget_);
    const std::string& bytes = built.to_string();
    if (array.type.kind != NumpyType::Kind::Number) return array.strings(bytes, budget_);
    const Block block = array.block({0, bytes.size()}, 0);
    return array.tensor(read_storages(Source::over(bytes), {&block, 1}, device).front());
  }

  Value numpy_array(const Node& call, const Node& arguments) {
    if (arguments[0].global() != "numpy.ndarray") refuse(arguments[0], place_);
    if (call.state == nullptr) fail_as_corrupt("an array has no data");
    const Node& state = *call.state;
    const NumpyArray array{numpy_type(state[2]), build(state[1]).to_ints(), state[3].value == true};
    return as_array(elements(array, state[4], device_), array, state[2]);
  }

  Value numpy_buffer(const Node& /*call*/, const Node& arguments) {
    NumpyArray array{numpy_type(arguments[1]), build(arguments[2]).to_ints(),
                     arguments[3].value == "F"};
    Value value = elements(array, arguments[0], device_);
    // The shape was that of its memory, and this is the order of its axes.
    if (arguments[3].value == "K") value = value.to_tensor().permute(build(arguments[4]).to_ints());
    return as_array(value, array, arguments[1]);
  }

  Value numpy_scalar(const Node& /*call*/, const Node& arguments) {
    const Value value = elements({numpy_type(arguments[0])}, arguments[1], at::kCPU);
    return origin::mark(value.is_tensor() ? Value(value.to_tensor().item()) : value,
                        origin::kNumpyScalar, {{"dtype", numpy_dtype(arguments[0])}});
  }

  // PyTorch

  Value size(const Node& /*call*/, const Node& arguments) {
    return origin::mark(Value::tuple_of(build(arguments[0]).to_ints()), origin::kSize);
  }

  Value device(const Node& /*call*/, const Node& arguments) {
    const std::string type = build(arguments[0]).to_string();
    if (arguments.items.size() == 1) return parse_device(type);
    return parse_device(fmt::format("{}:{}", type, arguments[1].value.to_int()));
  }

  Value layout(const Node& /*call*/, const Node& arguments) {
    const auto named = enum_named(arguments[0].value.to_string(), at::Layout::NumOptions);
    if (!named) fail_as_corrupt("an unknown layout");
    return *named;
  }

  const TypedStorage& storage(const Node& node) {
    const auto found = storages_.find(&node);
    if (found == storages_.end()) fail_as_corrupt("a tensor has no storage");
    return found->second;
  }

  Value whole_storage(const Node& node) {
    const TypedStorage& typed = storage(node);
    const auto count = static_cast<int64_t>(typed.storage.nbytes() / c10::elementSize(typed.dtype));
    return origin::mark(view_of(typed.storage, typed.dtype, {count}), origin::kStorage);
  }

  std::array<Value, 3> geometry(const Node& arguments) {
    return {build(arguments[1]), build(arguments[2]), build(arguments[3])};
  }

  // (storage, offset, shape, strides), then from version 2 (requires_grad, hooks), in version 3
  // the dtype, and last perhaps a dict of flags.
  Value tensor(const Node& /*call*/, const Node& arguments) {
    TypedStorage typed = storage(arguments[0]);
    Value flags = Value::dict({});
    for (size_t i = 6; i < std::min<size_t>(arguments.items.size(), 8); ++i) {
      const Value extra = build(arguments[i]);
      if (extra.is_dict()) flags = extra;
      if (extra.kind() == Value::Kind::Dtype) typed.dtype = extra.to_dtype();
    }
    const at::Tensor tensor = dense_tensor(typed, geometry(arguments));
    if (flags.find("conj") != nullptr && tensor.is_complex()) tensor._set_conj(true);
    if (flags.find("neg") != nullptr) tensor._set_neg(true);
    return arguments.items.size() > 4 ? with_grad(tensor, arguments[4].value) : tensor;
  }

  // (data, requires_grad, hooks, attributes), of which only the first is always there.
  Value parameter(const Node& /*call*/, const Node& arguments) {
    const at::Tensor tensor =
        with_grad(build(arguments[0]).to_tensor().detach(),
                  arguments.items.size() > 1 ? arguments[1].value : Value(true));
    return with_attributes(tensor, origin::kParameter,
                           arguments.items.size() > 3 ? &arguments[3] : nullptr);
  }

  Value tensor_with_attributes(const Node& call, const Node& arguments) {
    if (arguments[1].global() != "torch.Tensor") refuse(call, place_);
    const Node rebuild = {.kind = Kind::Call, .callee = &arguments[0], .arguments = &arguments[2]};
    return with_attributes(build_anew(rebuild), origin::kTensor, &arguments[3]);
  }

  // From a TPU or the like: (data, dtype, device, requires_grad).
  Value device_tensor(const Node& call, const Node& arguments) {
    const at::Tensor data = build(arguments[0]).to_tensor();
    const at::ScalarType dtype = build(arguments[1]).to_dtype();
    // numpy lacks bfloat16, so those were saved widened.
    if (dtype != data.scalar_type()) {
      if (dtype != at::kBFloat16 || data.layout() != at::kStrided) refuse(call, place_);
      budget_.spend(data.nbytes() / Budget::kBytesPerValue);
    }
    return with_grad(data.detach().to(dtype), arguments[3].value);
  }

  Value meta_tensor(const Node& /*call*/, const Node& arguments) {
    const at::Storage endless =
        at::empty({INT64_MAX}, at::dtype(at::kByte).device(at::kMeta)).storage();
    const at::Tensor checked =
        view_of(endless, build(arguments[0]).to_dtype(), build(arguments[1]).to_ints(),
                build(arguments[2]).to_ints());
    return with_grad(at::empty_strided(checked.sizes(), checked.strides(), checked.options()),
                     arguments[3].value);
  }

  Value quantized(const Node& /*call*/, const Node& arguments) {
    const Value quantizer = build(arguments[4]);
    spend_on_reading(quantizer.items());
    return quantized_tensor(storage(arguments[0]), geometry(arguments), quantizer.items());
  }

  Value sparse(const Node& /*call*/, const Node& arguments) {
    const at::Layout layout = build(arguments[0]).to_layout();
    const Value parts = build(arguments[1]);
    spend_on_reading(parts.items());
    return sparse_tensor(layout, parts.items());
  }

  // Strides of 0, or sizes of 0, let a tensor claim far more elements than the file holds.
  void spend_on_reading(const Value::Items& parts) {
    for (const Value& part : parts) {
      if (!part.is_tensor() || part.to_tensor().layout() != at::kStrided) continue;
      const at::Tensor& tensor = part.to_tensor();
      uint64_t claimed = 1;
      for (const int64_t size : tensor.sizes()) claimed *= std::max<int64_t>(size, 1);
      const uint64_t held = std::min(claimed, tensor.storage().nbytes() / tensor.itemsize());
      budget_.spend(held / kIndicesPerValue + (claimed - held));
    }
  }

  const Storages& storages_;
  at::Device device_;
  Budget& budget_;
  std::unordered_map<const Node*, std::optional<Built>> shared_;  // absent while being built
  std::vector<Value> place_;
  int depth_ = 0;
};

}  // namespace

Value data_of(const Pickle& pickle, const Storages& storages, at::Device device, Budget& budget) {
  return Builder(storages, device, budget).build(pickle.root());
}

}  // namespace torchc::io
