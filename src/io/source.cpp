#include "io/source.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

namespace torchc::io {
namespace {

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) fail_with_errno();
  return status;
}

[[noreturn]] void fail_as_changed() { fail(ErrorKind::Io, "it was changed while it was read"); }

std::shared_ptr<char> map(const Descriptor& file, size_t size) {
  void* start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
  if (start == MAP_FAILED) fail_with_errno();
  return {static_cast<char*>(start), [size](char* mapped) { munmap(mapped, size); }};
}

}  // namespace

Source Source::open(const std::filesystem::path& path, Access access) {
  Source source;
  // Without O_NONBLOCK, opening a named pipe waits for a writer.
  source.file_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!source.file_.is_open()) fail_with_errno();
  const struct stat status = status_of(source.file_);
  if (S_ISDIR(status.st_mode)) fail(ErrorKind::Io, "it is a folder; name a file in it");
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorKind::Io, "it is a pipe or a device; read it first, and load the bytes");
  }
  source.size_ = status.st_size;
  source.modified_ = status.st_mtim;
  if (access == Access::Map && source.size_ > 0) source.mapping_ = map(source.file_, source.size_);
  return source;
}

Source Source::over(std::string_view bytes) {
  Source source;
  source.memory_ = bytes;
  source.size_ = bytes.size();
  return source;
}

void Source::require(uint64_t offset, uint64_t count) const {
  if (offset > size_ || count > size_ - offset) {
    fail(ErrorKind::Value, "it is truncated or corrupt: it has {} bytes, but needs {} at offset {}",
         size_, count, offset);
  }
}

void Source::read(uint64_t offset, std::span<char> into) const {
  require(offset, into.size());
  if (!file_.is_open()) {
    std::ranges::copy(memory_.substr(offset, into.size()), into.data());
    return;
  }
  while (!into.empty()) {
    const ssize_t count = pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno();
    if (count == 0) fail_as_changed();
    into = into.subspan(count);
    offset += count;
  }
}

std::string Source::read(uint64_t offset, uint64_t count) const {
  require(offset, count);
  std::string bytes(count, '\0');
  read(offset, bytes);
  return bytes;
}

void Source::require_unchanged() const {
  if (!file_.is_open()) return;
  const struct stat status = status_of(file_);
  if (std::cmp_not_equal(status.st_size, size_) || status.st_mtim.tv_sec != modified_.tv_sec ||
      status.st_mtim.tv_nsec != modified_.tv_nsec) {
    fail_as_changed();
  }
}

}  // namespace torchc::io
