#pragma once

#include <mutex>
#include <optional>

#include "io/descriptor.h"
#include "runtime/object.h"
#include "tensorboard/encoding.h"

namespace torchc::tensorboard {

// One event file. It keeps no buffer and starts no thread.
class SummaryWriter : public Object {
 public:
  static constexpr std::string_view kTypeName = "summary writer";

  SummaryWriter(const std::string& folder, const std::string& suffix,
                std::optional<int64_t> purge_step);

  // `value` is a Summary.Value without its tag.
  void add(std::string_view tag, Message value, int64_t step, std::optional<double> time);
  void flush();
  void close();
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void write(const Message& event);
  [[noreturn]] void fail_to(std::string_view action, int error) const;

  std::string path_;
  std::mutex mutex_;
  io::Descriptor file_;
};

// Fails, naming the argument, unless `text` is UTF-8.
void require_utf8(std::string_view text, std::string_view argument);

}  // namespace torchc::tensorboard
