#include "runtime/value.h"

#include <c10/util/hash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <unordered_map>

namespace torchc {
namespace {

// Up to here, a scan finds a key sooner than a hash table does.
constexpr size_t kScannedEntries = 12;

constexpr std::string_view kCounter = "collections.Counter";
constexpr std::string_view kInteger = "int";

struct Hash {
  size_t operator()(const Value& value) const { return value.hash(); }
};

int checked_depth(int deepest_item) {
  if (deepest_item >= Value::kMaxDepth) {
    fail(ErrorKind::Value, "values nest more than {} deep", Value::kMaxDepth);
  }
  return deepest_item + 1;
}

template <class Number>
std::optional<Number> parsed(std::string_view digits) {
  Number number = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return read.ec == std::errc() ? std::optional(number) : std::nullopt;
}

void require_digits(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos ||
      (digits.starts_with('0') && text != "0")) {
    fail(ErrorKind::Value, "'{:.40}' is not an integer in decimal digits", text);
  }
}

}  // namespace

struct Value::Sequence {
  Sequence(Items contents, int levels) : items(std::move(contents)), depth(levels) {}

  Items items;
  int depth;
  // Kept once known: tuples can share their items, so hashing them anew could take for ever.
  mutable std::atomic<size_t> hash = 0;
};

struct Value::Mapping {
  Entries entries;
  std::unordered_map<Value, size_t, Hash> positions;  // empty while the dict is small
  int depth = 0;

  [[nodiscard]] size_t position_of(const Value& key) const {
    if (positions.empty()) return std::ranges::find(entries, key, &Entry::first) - entries.begin();
    const auto found = positions.find(key);
    return found == positions.end() ? entries.size() : found->second;
  }
};

Value::Value(uint64_t number)
    : kind_(number > INT64_MAX ? Kind::UInt : Kind::Int), data_(static_cast<int64_t>(number)) {}

Value::Value(const at::Scalar& number) {
  if (number.isBoolean()) {
    *this = number.toBool();
  } else if (number.isComplex()) {
    kind_ = Kind::Complex;
    data_ = std::complex<double>(number.toComplexDouble());
  } else if (number.isFloatingPoint()) {
    *this = number.toDouble();
  } else {
    *this = number.type() == at::kUInt64 ? Value(number.toUInt64()) : Value(number.toLong());
  }
}

Value::Value(std::string text)
    : kind_(Kind::String),
      data_(std::shared_ptr<const void>(std::make_shared<std::string>(std::move(text)))) {}

Value::Value(at::Tensor tensor)
    : kind_(tensor.defined() ? Kind::Tensor : Kind::None), data_(std::move(tensor)) {}

Value Value::bytes(std::string data) {
  Value value(std::move(data));
  value.kind_ = Kind::Bytes;
  return value;
}

Value Value::sequence(Kind kind, Items items) {
  int deepest = 0;
  for (const Value& item : items) deepest = std::max(deepest, item.depth());
  Value value;
  value.kind_ = kind;
  value.data_ = std::shared_ptr<const void>(
      std::make_shared<Sequence>(std::move(items), checked_depth(deepest)));
  return value;
}

Value Value::list(Items items) { return sequence(Kind::List, std::move(items)); }

Value Value::tuple(Items items) { return sequence(Kind::Tuple, std::move(items)); }

Value Value::dict(Entries entries) {
  auto mapping = std::make_shared<Mapping>();
  mapping->entries.reserve(entries.size());
  int deepest = 0;
  for (Entry& entry : entries) {
    if (entry.first.kind_ == Kind::List || entry.first.is_dict()) {
      fail(ErrorKind::Type, "a {} cannot be a dict's key", entry.first.type_name());
    }
    deepest = std::max({deepest, entry.first.depth(), entry.second.depth()});
    const size_t position = mapping->position_of(entry.first);
    if (position < mapping->entries.size()) {
      mapping->entries[position].second = std::move(entry.second);
      continue;
    }
    if (entries.size() > kScannedEntries) mapping->positions.emplace(entry.first, position);
    mapping->entries.push_back(std::move(entry));
  }
  mapping->depth = checked_depth(deepest);
  Value value;
  value.kind_ = Kind::Dict;
  value.data_ = std::shared_ptr<const void>(std::move(mapping));
  return value;
}

Value Value::counter(Entries entries) {
  return dict(std::move(entries)).with_origin(dict({{"type", kCounter}}));
}

Value Value::integer(std::string_view digits) {
  require_digits(digits);
  if (const auto number = parsed<int64_t>(digits)) return *number;
  if (const auto number = parsed<uint64_t>(digits)) return *number;
  return Value(digits).with_origin(dict({{"type", kInteger}}));
}

bool Value::is_counter() const { return is_dict() && origin_type() == kCounter; }

bool Value::is_wide_integer() const { return is_string() && origin_type() == kInteger; }

std::string_view Value::origin_type() const {
  return origin_ ? std::string_view(origin_->at("type").to_string()) : std::string_view();
}

Value Value::with_origin(Value origin) const {
  Value value = *this;
  value.origin_ = nullptr;
  if (origin.is_none()) return value;
  origin.at("type").expect(Kind::String, "str");
  origin.origin_ = nullptr;
  value.origin_ = std::make_shared<const Value>(std::move(origin));
  if (value.is_wide_integer()) require_digits(to_string());
  return value;
}

// An origin that only names a type takes no level.
int Value::depth() const {
  const int beside = origin_ && origin_->depth() > 1 ? origin_->depth() : 0;
  if (is_sequence()) return std::max(beside, shared<Sequence>().depth);
  return is_dict() ? std::max(beside, shared<Mapping>().depth) : beside;
}

std::string_view Value::type_name() const {
  static constexpr std::array kNames = {
      "None",   "bool",  "int",    "int",           "float",  "complex", "str",   "bytes",
      "tensor", "dtype", "layout", "memory format", "device", "list",    "tuple", "dict"};
  if (is_wide_integer()) return kInteger;
  return kind_ == Kind::Object ? to_object()->type_name() : kNames.at(static_cast<size_t>(kind_));
}

void Value::fail_as_not(std::string_view expected) const {
  if (is_wide_integer()) {
    fail(ErrorKind::Type, "expected {}, but got an integer past 64 bits", expected);
  }
  fail(ErrorKind::Type, "expected {}, but got {}", expected, type_name());
}

void Value::expect(Kind kind, std::string_view name) const {
  if (kind_ != kind) fail_as_not(name);
}

bool Value::to_bool() const {
  expect(Kind::Bool, "bool");
  return std::get<int64_t>(data_) != 0;
}

int64_t Value::to_int() const {
  if (kind_ == Kind::UInt)
    fail(ErrorKind::Value, "{} does not fit in int64", to_scalar().toUInt64());
  if (kind_ != Kind::Bool) expect(Kind::Int, "int");
  return std::get<int64_t>(data_);
}

double Value::to_float() const {
  if (kind_ == Kind::Float) return std::get<double>(data_);
  if (!is_number() || kind_ == Kind::Complex) fail_as_not("float");
  return to_scalar().toDouble();
}

at::Scalar Value::to_scalar() const {
  switch (kind_) {
    case Kind::Bool: return to_bool();
    case Kind::Int: return to_int();
    case Kind::UInt: return static_cast<uint64_t>(std::get<int64_t>(data_));
    case Kind::Float: return std::get<double>(data_);
    case Kind::Complex: return c10::complex<double>(std::get<std::complex<double>>(data_));
    default: fail_as_not("a number");
  }
}

const std::string& Value::to_string() const {
  if (kind_ != Kind::Bytes && kind_ != Kind::Device) expect(Kind::String, "str");
  return shared<std::string>();
}

const at::Tensor& Value::to_tensor() const {
  expect(Kind::Tensor, "tensor");
  return std::get<at::Tensor>(data_);
}

at::Tensor Value::to_optional_tensor() const { return is_none() ? at::Tensor() : to_tensor(); }

at::ScalarType Value::to_dtype() const {
  expect(Kind::Dtype, "dtype");
  return static_cast<at::ScalarType>(std::get<int64_t>(data_));
}

at::Layout Value::to_layout() const {
  expect(Kind::Layout, "layout");
  return static_cast<at::Layout>(std::get<int64_t>(data_));
}

at::MemoryFormat Value::to_memory_format() const {
  expect(Kind::MemoryFormat, "memory format");
  return static_cast<at::MemoryFormat>(std::get<int64_t>(data_));
}

at::Device Value::to_device() const {
  if (!is_string()) expect(Kind::Device, "device");
  return parse_device(to_string());
}

const std::shared_ptr<Object>& Value::to_object() const {
  expect(Kind::Object, "an object");
  return std::get<std::shared_ptr<Object>>(data_);
}

namespace {

template <class Item, class Convert>
std::vector<Item> convert_items(const Value& sequence, Convert convert) {
  std::vector<Item> converted;
  converted.reserve(sequence.items().size());
  for (const Value& item : sequence.items()) converted.push_back((item.*convert)());
  return converted;
}

}  // namespace

std::vector<int64_t> Value::to_ints(size_t fill) const {
  if (is_number()) return std::vector(fill, to_int());
  return convert_items<int64_t>(*this, &Value::to_int);
}

std::vector<double> Value::to_floats(size_t fill) const {
  if (is_number()) return std::vector(fill, to_float());
  return convert_items<double>(*this, &Value::to_float);
}

std::vector<at::Tensor> Value::to_tensors() const {
  return convert_items<at::Tensor>(*this, &Value::to_tensor);
}

const Value::Items& Value::items() const {
  if (!is_sequence()) fail_as_not("list or tuple");
  return shared<Sequence>().items;
}

const Value::Entries& Value::entries() const {
  expect(Kind::Dict, "dict");
  return shared<Mapping>().entries;
}

const Value* Value::find(const Value& key) const {
  const Entries& all = entries();
  const size_t position = shared<Mapping>().position_of(key);
  return position < all.size() ? &all[position].second : nullptr;
}

const Value& Value::at(const Value& key) const {
  if (const Value* found = find(key)) return *found;
  if (key.is_string()) fail(ErrorKind::Key, "no key '{}'", key.to_string());
  if (key.kind_ == Kind::Int) fail(ErrorKind::Key, "no key {}", key.to_int());
  fail(ErrorKind::Key, "no such {} key", key.type_name());
}

bool Value::operator==(const Value& other) const {
  if (kind_ != other.kind_) {
    const auto is_real = [](const Value& value) {
      return value.is_number() && value.kind_ != Kind::Complex;
    };
    const bool one_is_float = kind_ == Kind::Float || other.kind_ == Kind::Float;
    const bool one_is_bool = kind_ == Kind::Bool || other.kind_ == Kind::Bool;
    return is_real(*this) && is_real(other) && (one_is_float || one_is_bool) &&
           to_float() == other.to_float();
  }
  switch (kind_) {
    case Kind::None: return true;
    case Kind::Float: return to_float() == other.to_float();
    case Kind::Complex: return to_scalar().toComplexDouble() == other.to_scalar().toComplexDouble();
    case Kind::String:
      return to_string() == other.to_string() && is_wide_integer() == other.is_wide_integer();
    case Kind::Device:
    case Kind::Bytes: return to_string() == other.to_string();
    case Kind::Tensor: return to_tensor().is_same(other.to_tensor());
    case Kind::List:
    case Kind::Tuple: return &items() == &other.items() || items() == other.items();
    case Kind::Dict: return &entries() == &other.entries() || entries() == other.entries();
    case Kind::Object: return to_object()->identity() == other.to_object()->identity();
    default: return std::get<int64_t>(data_) == std::get<int64_t>(other.data_);
  }
}

size_t Value::hash() const {
  if (is_number() && kind_ != Kind::Complex) return std::hash<double>()(to_float());
  if (is_string() || kind_ == Kind::Bytes) return std::hash<std::string>()(to_string());
  if (is_tensor()) return std::hash<const void*>()(to_tensor().unsafeGetTensorImpl());
  auto combined = static_cast<size_t>(kind_);
  if (kind_ == Kind::Tuple) {
    std::atomic<size_t>& known = shared<Sequence>().hash;
    if (known != 0) return known;
    for (const Value& item : items()) combined = c10::hash_combine(combined, item.hash());
    known = combined;
  }
  return combined;
}

at::Device parse_device(std::string_view text) {
  if (text == "cpu") return at::kCPU;
  try {
    const at::Device device{std::string(text)};
    // LibTorch keeps only an index's low byte, so "cuda:256" would be the first GPU.
    if (device.str() == text) return device;
  } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): the message below says more.
  }
  fail(ErrorKind::Value, R"('{}' is not a device; write one as "cpu", "cuda" or "cuda:1")", text);
}

}  // namespace torchc
