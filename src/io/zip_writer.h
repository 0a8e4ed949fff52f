#pragma once

#include "io/sink.h"

namespace torchc::io {

// Writes a zip file with no compression. Each entry's data is aligned, so that readers can map it.
class ZipWriter {
 public:
  explicit ZipWriter(Sink sink) : sink_(std::move(sink)) {}

  // The entry holds `parts`, one after another.
  void add(std::string_view name, std::initializer_list<std::string_view> parts);
  void finish();

 private:
  void write(std::string_view bytes);

  Sink sink_;
  uint64_t position_ = 0;
  uint64_t entries_ = 0;
  std::string directory_;
};

}  // namespace torchc::io
