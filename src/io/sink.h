#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace torchc::io {

// Takes the next bytes of what is being saved.
using Sink = std::function<void(std::string_view)>;

// Calls `write`, and only then puts what it wrote at `path`. After a failure, a kill or a power
// cut, the path holds either the whole old file or the whole new one.
void write_atomically(const std::filesystem::path& path,
                      const std::function<void(const Sink&)>& write);

template <class Plain>
void append_plain(std::string& bytes, Plain plain) {
  bytes.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

}  // namespace torchc::io
