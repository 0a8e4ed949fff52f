#include "io/sink.h"

#include <c10/util/ScopeExit.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <optional>
#include <random>

#include "io/descriptor.h"

namespace torchc::io {
namespace {

namespace fs = std::filesystem;

// A save goes through a symbolic link, even a dangling one, as a plain write would.
fs::path without_links(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// Renaming would replace things that a plain write could not, or would not.
std::optional<struct stat> replaceable_status(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) fail_with_errno();
    return std::nullopt;
  }
  if (!S_ISREG(status.st_mode)) fail(ErrorKind::Io, "it is a folder, a pipe or a device");
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) fail_with_errno();
  return status;
}

void copy_access(const struct stat& from, const Descriptor& file) {
  // Only root may give a file away, and some file systems have no owners or modes.
  if (fchown(file.get(), from.st_uid, from.st_gid) != 0) {
    std::ignore = fchown(file.get(), static_cast<uid_t>(-1), from.st_gid);
  }
  fchmod(file.get(), from.st_mode & ACCESSPERMS);
}

void write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno();
    bytes.remove_prefix(count);
  }
}

}  // namespace

void write_atomically(const fs::path& path, const std::function<void(const Sink&)>& write) {
  if (path.empty()) fail(ErrorKind::Io, "the path is empty");
  const auto replaced = replaceable_status(path);
  const fs::path target = fs::absolute(without_links(path));
  const fs::path folder = target.parent_path();
  std::random_device entropy;
  const fs::path draft = folder / fmt::format(".torchc-{:08x}{:08x}.tmp", entropy(), entropy());
  auto remove_draft = c10::make_scope_exit([&] { unlink(draft.c_str()); });

  // A file with no name leaves nothing behind after a kill, but NFS and others have no such files.
  const mode_t mode = replaced ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  Descriptor file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  const std::string unnamed = fmt::format("/proc/self/fd/{}", file.get());
  const bool is_unnamed = access(unnamed.c_str(), F_OK) == 0;
  if (!is_unnamed) {
    file = Descriptor(open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
    if (!file.is_open()) fail_with_errno();
  }
  if (replaced) copy_access(*replaced, file);

  write([&](std::string_view bytes) { write_all(file, bytes); });

  if (fsync(file.get()) != 0) fail_with_errno();
  if (is_unnamed &&
      linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail_with_errno();
  }
  if (rename(draft.c_str(), target.c_str()) != 0) fail_with_errno();
  remove_draft.release();
  // The new file is in place by now, so a folder that cannot be synced is no failure.
  fsync(Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get());
}

}  // namespace torchc::io
