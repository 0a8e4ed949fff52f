#include "io/json.h"

#include <nlohmann/json.hpp>

#include "io/limits.h"

namespace torchc::io {
namespace {

using Json = nlohmann::json;

// nlohmann's own trees either lose the order of keys or take quadratic time, and have no limits.
class ValueBuilder final : public nlohmann::json_sax<Json> {
 public:
  [[nodiscard]] const Value& result() const { return open_.front().front(); }

  bool null() override { return add({}); }
  bool boolean(bool flag) override { return add(flag); }
  bool number_integer(int64_t number) override { return add(number); }
  bool number_unsigned(uint64_t number) override { return add(number); }
  bool number_float(double number, const std::string& /*text*/) override { return add(number); }
  bool string(std::string& text) override { return add(std::move(text)); }
  bool key(std::string& text) override { return add(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_array(size_t /*count*/) override { return open(); }
  bool start_object(size_t /*count*/) override { return open(); }
  bool end_array() override { return add(Value::list(close())); }

  bool end_object() override {
    const Value::Items items = close();
    Value::Entries entries;
    for (size_t i = 0; i < items.size(); i += 2) entries.emplace_back(items[i], items[i + 1]);
    Value dict = Value::dict(std::move(entries));
    // The entries follow the items until a key comes a second time.
    for (size_t i = 0; i < items.size() / 2; ++i) {
      if (i == dict.entries().size() || dict.entries()[i].first != items[2 * i]) {
        fail(ErrorKind::Value, "its JSON has the key '{}' twice", items[2 * i].to_string());
      }
    }
    return add(std::move(dict));
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    fail(ErrorKind::Value, "its JSON is malformed: {:.200}", message.substr(message.find(' ') + 1));
  }

 private:
  bool add(Value value) {
    if (++count_ > kMaxObjects) {
      fail(ErrorKind::Value, "its JSON has more than {} values", kMaxObjects);
    }
    open_.back().push_back(std::move(value));
    return true;
  }

  bool open() {
    if (open_.size() > Value::kMaxDepth) {
      fail(ErrorKind::Value, "its JSON nests more than {} deep", Value::kMaxDepth);
    }
    open_.emplace_back();
    return true;
  }

  Value::Items close() {
    Value::Items items = std::move(open_.back());
    open_.pop_back();
    return items;
  }

  std::vector<Value::Items> open_ = std::vector<Value::Items>(1);
  uint64_t count_ = 0;
};

}  // namespace

Value parse_json(std::string_view text) {
  ValueBuilder builder;
  Json::sax_parse(text, &builder);
  return builder.result();
}

std::string json_string(std::string_view text) {
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    fail(ErrorKind::Value, "a string is not UTF-8; keep such data as bytes");
  }
}

}  // namespace torchc::io
