#include "io/torch_writer.h"

#include <ATen/ATen.h>
#include <caffe2/serialize/inline_container.h>

#include <algorithm>
#include <map>

#include "io/numpy_pickles.h"
#include "io/origins.h"
#include "io/storages.h"
#include "io/torch_tensors.h"
#include "runtime/names.h"

namespace torchc::io {
namespace {

bool is_hashable(const Value& item) {
  if (item.kind() == Value::Kind::Tuple) return std::ranges::all_of(item.items(), is_hashable);
  return !item.is_dict() && (!item.is_sequence() || item.origin_type() == origin::kFrozenSet);
}

// A name goes into the pickle as it is, so it must be one, and of a module that Python always has.
std::string checked_global(const std::string& name, std::initializer_list<std::string_view> modules,
                           std::string_view role) {
  const size_t dot = name.find('.');
  const auto is_letter = [](uint8_t letter) { return std::isalnum(letter) || letter == '_'; };
  if (dot == std::string::npos || std::ranges::count(modules, name.substr(0, dot)) == 0 ||
      !std::ranges::all_of(name.substr(dot + 1), is_letter)) {
    fail(ErrorKind::Value, "{:?} cannot be saved as {}", name, role);
  }
  // Names such as `long` are Python 2's, and are translated only under its name for the module.
  return name.starts_with("builtins.") ? "__builtin__" + name.substr(dot) : name;
}

class Pickler final : public PickleOutput {
 public:
  // A storage's key is its place here.
  [[nodiscard]] const std::vector<at::Storage>& storages() const { return storages_; }

  // What is shared stays shared, and takes its space only once.
  void value(const Value& data) override {
    const void* identity = identity_of(data);
    if (identity == nullptr) return as_its_origin(data);
    for (auto [found, end] = memo_.equal_range(identity); found != end; ++found) {
      const Remembered& written = found->second;
      if (written.kept.origin() == data.origin()) return put(Opcode::LongBinGet, written.index);
    }
    as_its_origin(data);
    const auto index = static_cast<uint32_t>(memo_.size());
    memo_.emplace(identity, Remembered{index, data});
    put(Opcode::LongBinPut, index);
  }

 private:
  static const void* identity_of(const Value& data) {
    if (data.is_tensor()) return data.to_tensor().unsafeGetTensorImpl();
    if (data.is_sequence()) return &data.items();
    return data.is_dict() ? &data.entries() : nullptr;
  }

  void as_its_origin(const Value& data) {
    using namespace origin;
    const std::string_view type = data.origin_type();
    if (type.empty() || type == kDict) return plain(data);
    if (const Value lost = detail(data, kLost); !lost.is_none()) {
      fail(ErrorKind::Value,
           "a {} had {} that could not be loaded, and would lose it; save a plain copy of it", type,
           lost.to_string());
    }
    // It was read for the meta device, or has since been made to record gradients.
    const bool needs_tensor =
        data.is_tensor() && (data.to_tensor().is_meta() || data.to_tensor().requires_grad());
    if (needs_tensor && (type == kNumpyArray || type == kStorage)) return plain(data);

    if (data.is_wide_integer()) return wide_integer(data.to_string());
    if (type == kSet || type == kFrozenSet) return set(data);
    if (type == kByteArray) return call("builtins.bytearray", Value::bytes(data.to_string()));
    if (type == kCounter) return call(type, Value::dict(data.entries()));
    if (type == kOrderedDict) return ordered_dict(data);
    if (type == kDefaultDict) return default_dict(data);
    if (type == kDeque) return call(type, {Value::list(data.items()), detail(data, "maxlen")});
    if (type == kSize) return call(type, Value::tuple_of(data.to_ints()));
    if (type == kQScheme)
      return global(checked_global("torch." + data.to_string(), {"torch"}, type));
    if (type == kStorage) return whole_storage(data.to_tensor());
    if (type == kTensor) return tensor(data.to_tensor(), detail(data, "attributes"));
    if (type == kParameter) return parameter(data.to_tensor(), detail(data, "attributes"));
    if (type == kNumpyScalar) return write_numpy_scalar(data, *this);
    if (type == kNumpyArray) return write_numpy_array(data, *this);
    fail(ErrorKind::Value, "'{}' is not an origin that can be saved", type);
  }

  void plain(const Value& data) {
    using enum Value::Kind;
    switch (data.kind()) {
      case None: return put(Opcode::None);
      case Bool: return put(data.to_bool() ? Opcode::NewTrue : Opcode::NewFalse);
      case Int: return integer(data.to_int());
      case UInt: return put(Opcode::Long1, uint8_t{9}, data.to_scalar().toUInt64(), uint8_t{0});
      case Float:
        return put(Opcode::BinFloat, __builtin_bswap64(std::bit_cast<uint64_t>(data.to_float())));
      case Complex: {
        const auto number = data.to_scalar().toComplexDouble();
        return call("builtins.complex", {number.real(), number.imag()});
      }
      case String: return text(data.to_string());
      case Bytes: return byte_string(data.to_string());
      case Dtype: return global("torch." + name_of(data.to_dtype()));
      case Layout:
        return call("torch.serialization._get_layout", {"torch." + name_of(data.to_layout())});
      case Device: return call("torch.device", {data.to_string()});
      case Tensor: return tensor(data.to_tensor(), {});
      case List:
        put(Opcode::EmptyList);
        put(Opcode::Mark);
        values(data.items());
        return put(Opcode::Appends);
      case Tuple: return tuple([&] { values(data.items()); });
      case Dict: put(Opcode::EmptyDict); return set_items(data.entries());
      case MemoryFormat:
      case Object:
        fail(ErrorKind::Type, "a {} is not data that torch.load accepts{}", data.type_name(),
             data.kind() == Object ? "; save its state" : "");
    }
  }

  // Python's own types

  void set(const Value& data) {
    if (!std::ranges::all_of(data.items(), is_hashable)) {
      fail(ErrorKind::Type, "a {} cannot hold a list or a dict", data.origin_type());
    }
    call(fmt::format("builtins.{}", data.origin_type()), Value::list(data.items()));
  }

  void ordered_dict(const Value& data) {
    call(origin::kOrderedDict, {});
    set_items(data.entries());
    set_state(origin::detail(data, "attributes"));
  }

  void default_dict(const Value& data) {
    const Value factory = origin::detail(data, "factory");
    call_with(origin::kDefaultDict, [&] {
      if (factory.is_none()) return;
      global(checked_global(factory.to_string(), {"builtins", "collections", "torch"},
                            "a defaultdict's factory; save a plain copy of the dict"));
    });
    set_items(data.entries());
  }

  // PyTorch

  void rebuild(std::string_view name, const Value& attributes, Write write_arguments) {
    const std::string function = fmt::format("torch._utils._rebuild_{}", name);
    if (attributes.is_none()) return call_with(function, write_arguments);
    call_with("torch._tensor._rebuild_from_type_v2", [&] {
      global(function);
      global(origin::kTensor);
      tuple(write_arguments);
      value(attributes);
    });
  }

  void parameter(const at::Tensor& tensor, const Value& attributes) {
    rebuild(attributes.is_none() ? "parameter" : "parameter_with_state", {}, [&] {
      values({tensor.detach(), tensor.requires_grad()});
      no_hooks();
      if (!attributes.is_none()) value(attributes);
    });
  }

  void tensor(const at::Tensor& tensor, const Value& attributes) {
    if (tensor.is_nested() || tensor.is_mkldnn()) require_dense(tensor, "a tensor", "this format");
    const bool is_strided = tensor.layout() == at::kStrided;
    // Python can rebuild these with requires_grad only as parameters.
    if (tensor.requires_grad() && !(is_strided && storage_class(tensor.scalar_type()))) {
      return parameter(tensor, attributes);
    }
    if (!is_strided) return sparse(tensor, attributes);
    if (tensor.is_meta()) {
      return rebuild("meta_tensor_no_storage", attributes, [&] {
        values({tensor.scalar_type(), Value::tuple_of(tensor.sizes()),
                Value::tuple_of(tensor.strides()), tensor.requires_grad()});
      });
    }
    const bool is_lazy = tensor.is_conj() || tensor.is_neg() || tensor._is_zerotensor();
    strided(is_lazy ? packed(tensor) : tensor, tensor.requires_grad(), attributes);
  }

  void strided(const at::Tensor& tensor, bool requires_grad, const Value& attributes) {
    const bool is_typed = storage_class(tensor.scalar_type()).has_value();
    const std::string_view name = tensor.is_quantized() ? "qtensor"
                                  : is_typed            ? "tensor_v2"
                                                        : "tensor_v3";
    rebuild(name, attributes, [&] {
      storage(tensor.storage(), tensor.scalar_type());
      values({tensor.storage_offset(), Value::tuple_of(tensor.sizes()),
              Value::tuple_of(tensor.strides())});
      if (tensor.is_quantized()) tuple([&] { quantizer(tensor); });
      value(requires_grad);
      no_hooks();
      if (!is_typed) value(tensor.scalar_type());
    });
  }

  void whole_storage(const at::Tensor& tensor) {
    if (tensor.layout() != at::kStrided || !tensor.is_contiguous() ||
        tensor.nbytes() != tensor.storage().nbytes()) {
      fail(ErrorKind::Value, "only a tensor over its whole storage can be saved as a storage");
    }
    storage(tensor.storage(), tensor.scalar_type());
  }

  void quantizer(const at::Tensor& tensor) {
    if (tensor.qscheme() == at::kPerTensorAffine) {
      global("torch.per_tensor_affine");
      return values({tensor.q_scale(), tensor.q_zero_point()});
    }
    global("torch.per_channel_affine");
    values({tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points(),
            tensor.q_per_channel_axis()});
  }

  void sparse(const at::Tensor& tensor, const Value& attributes) {
    const at::Layout layout = tensor.layout();
    const Value shape = Value::tuple_of(tensor.sizes());
    Value::Items parts;
    if (layout == at::kSparse) {
      parts = {tensor._indices(), tensor._values(), shape, tensor.is_coalesced()};
    } else if (layout == at::kSparseCsr || layout == at::kSparseBsr) {
      parts = {tensor.crow_indices(), tensor.col_indices(), tensor.values(), shape};
    } else {
      parts = {tensor.ccol_indices(), tensor.row_indices(), tensor.values(), shape};
    }
    rebuild("sparse_tensor", attributes, [&] { values({layout, Value::tuple(parts)}); });
  }

  void no_hooks() { call(origin::kOrderedDict, {}); }

  // Python gives a key the type of its first use, so a storage with two types is written twice.
  // Every storage is marked as the CPU's, so that the file opens on any machine.
  void storage(const at::Storage& storage, at::ScalarType dtype) {
    const auto name = storage_class(dtype);
    const auto [key, is_new] =
        keys_.emplace(std::pair(storage.unsafeGetStorageImpl(), name), storages_.size());
    if (is_new) storages_.push_back(storage);
    tuple([&] {
      text("storage");
      global(name.value_or(std::string(kUntypedStorage)));
      values({std::to_string(key->second), "cpu",
              uint64_t{storage.nbytes() / (name ? c10::elementSize(dtype) : 1)}});
    });
    put(Opcode::BinPersId);
  }

  struct Remembered {
    uint32_t index;
    Value kept;  // so that nothing else takes its address
  };

  std::unordered_multimap<const void*, Remembered> memo_;
  std::vector<at::Storage> storages_;
  std::map<std::pair<const void*, std::optional<std::string>>, size_t> keys_;
};

}  // namespace

void write_torch_archive(const Value& data, const Sink& sink) {
  Pickler pickler;
  pickler.value(data);
  pickler.put(Opcode::Stop);
  // LibTorch's writer also writes from its destructor, where a failure would end the process.
  std::exception_ptr failure;
  caffe2::serialize::PyTorchStreamWriter archive([&](const void* bytes, size_t count) {
    try {
      if (!failure) sink({static_cast<const char*>(bytes), count});
    } catch (...) {
      failure = std::current_exception();
    }
    return count;
  });
  const auto add = [&](const std::string& name, std::string_view bytes) {
    archive.writeRecord(name, bytes.data(), bytes.size());
    if (failure) std::rethrow_exception(failure);
  };
  add("data.pkl", pickler.bytes());
  size_t key = 0;
  for (const at::Storage& storage : pickler.storages()) {
    const at::Tensor bytes = view_of(storage, at::kByte, {static_cast<int64_t>(storage.nbytes())});
    add(fmt::format("data/{}", key++), bytes_of(packed(bytes)));
  }
  archive.writeEndOfFile();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace torchc::io
