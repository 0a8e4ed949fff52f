#include "io/torch_writer.h"

#include <ATen/ATen.h>
#include <caffe2/serialize/inline_container.h>

#include <map>

#include "io/json.h"
#include "io/pickle_opcodes.h"
#include "io/storages.h"
#include "io/torch_tensors.h"
#include "runtime/names.h"

namespace torchc::io {
namespace {

class Pickler {
 public:
  explicit Pickler(const Value& data) {
    put(Opcode::Proto, uint8_t{2});
    value(data);
    put(Opcode::Stop);
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  // A storage's key is its place here.
  [[nodiscard]] const std::vector<at::Storage>& storages() const { return storages_; }

 private:
  template <class... Operands>
  void put(Opcode opcode, Operands... operands) {
    append_plain(bytes_, opcode);
    (append_plain(bytes_, operands), ...);
  }

  void value(const Value& data) {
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
      case Tensor: return once(data.to_tensor().unsafeGetTensorImpl(), data);
      case List:
      case Tuple: return once(&data.items(), data);
      case Dict: return once(&data.entries(), data);
      case MemoryFormat:
      case Object:
        fail(ErrorKind::Type, "a {} is not data that torch.load accepts{}", data.type_name(),
             data.kind() == Object ? "; save its state" : "");
    }
  }

  // What is shared stays shared, and takes its space only once.
  void once(const void* identity, const Value& data) {
    if (const auto found = memo_.find(identity); found != memo_.end()) {
      return put(Opcode::LongBinGet, found->second.index);
    }
    if (data.is_tensor()) {
      tensor(data.to_tensor());
    } else {
      container(data);
    }
    const auto index = static_cast<uint32_t>(memo_.size());
    memo_.emplace(identity, Remembered{index, data});
    put(Opcode::LongBinPut, index);
  }

  void container(const Value& data) {
    if (data.kind() == Value::Kind::Tuple) return tuple([&] { values(data.items()); });
    if (data.is_counter()) return call("collections.Counter", Value::dict(data.entries()));
    put(data.is_dict() ? Opcode::EmptyDict : Opcode::EmptyList);
    put(Opcode::Mark);
    if (data.is_dict()) {
      for (const auto& [key, item] : data.entries()) {
        value(key);
        value(item);
      }
    } else {
      values(data.items());
    }
    put(data.is_dict() ? Opcode::SetItems : Opcode::Appends);
  }

  void values(c10::ArrayRef<Value> items) {
    for (const Value& item : items) value(item);
  }

  void tuple(c10::function_ref<void()> write_items) {
    put(Opcode::Mark);
    write_items();
    put(Opcode::Tuple);
  }

  void integer(int64_t number) {
    if (std::in_range<int32_t>(number)) return put(Opcode::BinInt, static_cast<int32_t>(number));
    put(Opcode::Long1, uint8_t{8}, number);
  }

  void text(std::string_view utf8) {
    if (!std::in_range<uint32_t>(utf8.size())) fail(ErrorKind::Value, "a string is over 4 GB");
    require_utf8(utf8);
    put(Opcode::BinUnicode, static_cast<uint32_t>(utf8.size()));
    bytes_ += utf8;
  }

  // Protocol 2 has no bytes: they are the Latin-1 encoding of a string.
  void byte_string(std::string_view data) {
    std::string utf8;
    for (const uint8_t byte : data) {
      if (byte >= 0x80) utf8 += static_cast<char>(0xc0 | byte >> 6);
      utf8 += static_cast<char>(byte < 0x80 ? byte : 0x80 | (byte & 0x3f));
    }
    call("_codecs.encode", {std::move(utf8), "latin1"});
  }

  void global(std::string_view name) {
    const size_t dot = name.rfind('.');
    put(Opcode::Global);
    bytes_ += fmt::format("{}\n{}\n", name.substr(0, dot), name.substr(dot + 1));
  }

  void call_with(std::string_view function, c10::function_ref<void()> write_arguments) {
    global(function);
    tuple(write_arguments);
    put(Opcode::Reduce);
  }

  void call(std::string_view function, c10::ArrayRef<Value> arguments) {
    call_with(function, [&] { values(arguments); });
  }

  void tensor(const at::Tensor& tensor) {
    if (tensor.is_nested() || tensor.is_mkldnn()) require_dense(tensor, "a tensor", "this format");
    const bool is_strided = tensor.layout() == at::kStrided;
    // Python can rebuild these with requires_grad only as parameters.
    if (tensor.requires_grad() && !(is_strided && storage_class(tensor.scalar_type()))) {
      return call_with("torch._utils._rebuild_parameter", [&] {
        value(tensor.detach());
        value(true);
        no_hooks();
      });
    }
    if (!is_strided) return sparse(tensor);
    if (tensor.is_meta()) {
      return call("torch._utils._rebuild_meta_tensor_no_storage",
                  {tensor.scalar_type(), Value::tuple_of(tensor.sizes()),
                   Value::tuple_of(tensor.strides()), tensor.requires_grad()});
    }
    const bool is_lazy = tensor.is_conj() || tensor.is_neg() || tensor._is_zerotensor();
    strided(is_lazy ? packed(tensor) : tensor, tensor.requires_grad());
  }

  void strided(const at::Tensor& tensor, bool requires_grad) {
    const bool is_typed = storage_class(tensor.scalar_type()).has_value();
    const std::string_view rebuild = tensor.is_quantized() ? "qtensor"
                                     : is_typed            ? "tensor_v2"
                                                           : "tensor_v3";
    call_with(fmt::format("torch._utils._rebuild_{}", rebuild), [&] {
      storage(tensor.storage(), tensor.scalar_type());
      values({tensor.storage_offset(), Value::tuple_of(tensor.sizes()),
              Value::tuple_of(tensor.strides())});
      if (tensor.is_quantized()) tuple([&] { quantizer(tensor); });
      value(requires_grad);
      no_hooks();
      if (!is_typed) value(tensor.scalar_type());
    });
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

  void sparse(const at::Tensor& tensor) {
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
    call("torch._utils._rebuild_sparse_tensor", {layout, Value::tuple(std::move(parts))});
  }

  void no_hooks() { call("collections.OrderedDict", {}); }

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

  std::string bytes_;
  std::unordered_map<const void*, Remembered> memo_;
  std::vector<at::Storage> storages_;
  std::map<std::pair<const void*, std::optional<std::string>>, size_t> keys_;
};

}  // namespace

void write_torch_archive(const Value& data, const Sink& sink) {
  const Pickler pickler(data);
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
