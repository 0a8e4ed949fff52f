#include "io/npy.h"

#include <fmt/ranges.h>

#include <charconv>

#include "io/json.h"
#include "io/numpy_types.h"
#include "io/pickle_data.h"
#include "io/zip_writer.h"
#include "runtime/names.h"

namespace torchc::io {
namespace {

constexpr uint64_t kMaxHeaderBytes = 10'000;  // numpy's own default
constexpr uint64_t kAlignment = 64;

// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NumpyArray parse() {
    std::optional<NumpyType> type;
    std::optional<std::vector<int64_t>> shape;
    std::optional<bool> fortran_order;
    each_between("{", "}", [&] {
      const std::string_view key = string();
      require(skip(":"));
      if (key == "descr") {
        type = dtype();
      } else if (key == "shape") {
        shape.emplace();
        each_between("(", ")", [&] { shape->push_back(integer()); });
      } else {
        fortran_order = skip("True");
        require(key == "fortran_order" && (*fortran_order || skip("False")));
      }
    });
    require(type && shape && fortran_order);
    return {*type, *shape, *fortran_order};
  }

 private:
  static void require(bool condition) {
    if (!condition) fail(ErrorKind::Value, "the header of an array is corrupt");
  }

  bool skip(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void each_between(std::string_view open, std::string_view close,
                    c10::function_ref<void()> read_item) {
    require(skip(open));
    while (!skip(close)) {
      read_item();
      if (!skip(",")) return require(skip(close));
    }
  }

  std::string_view string() {
    const char quote = skip("'") ? '\'' : '"';
    require(quote == '\'' || skip("\""));
    const size_t end = rest_.find(quote);
    require(end != std::string_view::npos);
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  int64_t integer() {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    require(error == std::errc());
    rest_.remove_prefix(end - rest_.data());
    skip("L");  // from Python 2
    return number;
  }

  NumpyType dtype() {
    if (skip("[")) {
      fail(ErrorKind::Value,
           "a structured array has no tensor type; in Python, save its fields: "
           "numpy.savez(path, **{{name: array[name] for name in array.dtype.names}})");
    }
    return NumpyType::parse(string());
  }

  std::string_view rest_;
};

struct Header {
  NumpyArray array;
  uint64_t size;
};

Header read_header(const Source& source, const Extent& extent) {
  const std::string start = read_start(source, extent, kMaxHeaderBytes);
  const Source bytes = Source::over(start);
  if (!start.starts_with(kNpyMagic)) fail(ErrorKind::Value, "an array lacks numpy's signature");
  const auto version = bytes.read_as<uint8_t>(kNpyMagic.size());
  if (version < 1 || version > 3) fail(ErrorKind::Value, "there is no .npy version {}", version);
  const uint64_t offset = kNpyMagic.size() + 2;
  const uint64_t text_offset = offset + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
  const uint64_t length =
      version == 1 ? bytes.read_as<uint16_t>(offset) : bytes.read_as<uint32_t>(offset);
  if (text_offset + length > kMaxHeaderBytes) {
    fail(ErrorKind::Value, "an array's header claims {} bytes; the limit is {}", length,
         kMaxHeaderBytes);
  }
  return {HeaderParser(bytes.read(text_offset, length)).parse(), text_offset + length};
}

Value read_non_numbers(const Source& source, const Extent& extent, const Header& header,
                       at::Device device, Budget& budget) {
  if (header.array.type.kind == NumpyType::Kind::Object) {
    return data_of(Pickle(Source::over(read_for_parsing(source, extent)), header.size), {}, device,
                   budget);
  }
  const std::string bytes = read_whole(source, extent);
  return header.array.strings(std::string_view(bytes).substr(header.size), budget);
}

Value::Items read_arrays(const Source& source, std::span<const Extent> extents, at::Device device) {
  Budget budget(source.size());
  Value::Items arrays(extents.size());
  // The numbers are read together, so that threads can share the work.
  std::vector<Block> blocks;
  std::vector<std::pair<size_t, NumpyArray>> pending;
  for (size_t i = 0; i < extents.size(); ++i) {
    const Header header = read_header(source, extents[i]);
    if (header.array.type.kind == NumpyType::Kind::Number) {
      blocks.push_back(header.array.block(extents[i], header.size));
      pending.emplace_back(i, header.array);
    } else {
      arrays[i] = read_non_numbers(source, extents[i], header, device, budget);
    }
  }
  const std::vector<at::Storage> storages = read_storages(source, blocks, device);
  for (size_t i = 0; i < pending.size(); ++i) {
    arrays[pending[i].first] = pending[i].second.tensor(storages[i]);
  }
  return arrays;
}

std::string header_for(const Value& item, std::string_view name) {
  if (!item.is_tensor()) {
    fail(ErrorKind::Type, "{} is {}, and an .npy file keeps one tensor", name, item.type_name());
  }
  const at::Tensor& tensor = item.to_tensor();
  require_dense(tensor, name, "numpy");
  const auto description = numpy_description(tensor.scalar_type());
  if (!description) {
    fail(ErrorKind::Type, "{} is {}, which numpy lacks; convert it, or use the torch format", name,
         name_of(tensor.scalar_type()));
  }
  byte_count(tensor.scalar_type(), tensor.sizes());  // numpy has our limit on dimensions
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", *description,
                  fmt::join(tensor.sizes(), ", "), tensor.dim() == 1 ? "," : "");
  std::string header(kNpyMagic);
  header += {1, 0};
  text.append(-(header.size() + sizeof(uint16_t) + text.size() + 1) % kAlignment, ' ') += '\n';
  append_plain(header, static_cast<uint16_t>(text.size()));
  return header + text;
}

}  // namespace

Value read_npy(const Source& source, at::Device device) {
  const Extent whole{0, source.size()};
  return read_arrays(source, {&whole, 1}, device).front();
}

Value read_npz(const ZipReader& zip, at::Device device) {
  Value::Entries named;
  std::vector<Extent> extents;
  for (const auto& [name, extent] : zip.entries()) {
    // macOS adds a folder of its own to the archives that it makes.
    if (name.starts_with("__MACOSX/")) continue;
    if (!name.ends_with(kNpyExtension))
      fail(ErrorKind::Value, "its entry '{}' is not an array", name);
    named.emplace_back(name.substr(0, name.size() - kNpyExtension.size()), Value());
    extents.push_back(extent);
  }
  const Value::Items arrays = read_arrays(zip.source(), extents, device);
  for (size_t i = 0; i < named.size(); ++i) named[i].second = arrays[i];
  return Value::dict(std::move(named));
}

void write_npy(const Value& tensor, const Sink& sink) {
  sink(header_for(tensor, "the data"));
  sink(bytes_of(packed(tensor.to_tensor())));
}

void write_npz(const Value& tensors, const Sink& sink) {
  ZipWriter zip(sink);
  for (const auto& [name, tensor] : named_tensors(tensors, "npz")) {
    require_utf8(name);
    zip.add(fmt::format("{}{}", name, kNpyExtension),
            {header_for(tensor, fmt::format("'{}'", name)), bytes_of(packed(tensor))});
  }
  zip.finish();
}

}  // namespace torchc::io
