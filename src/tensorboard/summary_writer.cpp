// Field numbers are those of TensorBoard's event.proto and summary.proto.
#include "tensorboard/summary_writer.h"

#include <fcntl.h>

#include <chrono>
#include <filesystem>

#include "constructors/tensorboard.h"
#include "io/json.h"

namespace torchc::tensorboard {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Message event(int64_t step, std::optional<double> time = {}) {
  return Message().real(1, time.value_or(now())).integer(2, step);
}

// TensorBoard reads a folder's files in the order of their names.
std::string file_name(const std::string& suffix) {
  static std::atomic<int64_t> made = 0;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("events.out.tfevents.{:010.0f}.{}.{}.{:06}{}", std::floor(now()), host.data(),
                     getpid(), made++, suffix);
}

}  // namespace

void require_utf8(std::string_view text, std::string_view argument) {
  try {
    io::json_string(text);
  } catch (const Error&) {
    fail(ErrorKind::Value, "{} is not UTF-8", argument);
  }
}

std::shared_ptr<SummaryWriter> make_summary_writer(const Arguments& arguments) {
  const Value& purge_step = arguments["purge_step"];
  return std::make_shared<SummaryWriter>(
      arguments["log_dir"].to_string(), arguments["filename_suffix"].to_string(),
      purge_step.is_none() ? std::nullopt : std::optional(purge_step.to_int()));
}

SummaryWriter::SummaryWriter(const std::string& folder, const std::string& suffix,
                             std::optional<int64_t> purge_step)
    : Object(kTypeName), path_(std::filesystem::path(folder) / file_name(suffix)) {
  if (folder.empty()) fail(ErrorKind::Value, "log_dir is empty");
  if (suffix.find('/') != std::string::npos) {
    fail(ErrorKind::Value, "filename_suffix cannot hold a slash");
  }
  // Encoded first, so that a build which cannot encode leaves no file.
  const Message version = event(0).bytes(3, "brain.Event:2");
  std::filesystem::create_directories(folder);
  file_ =
      io::Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
  if (!file_.is_open()) fail_to("create", errno);
  write(version);
  // A session that starts at this step.
  if (purge_step) write(event(*purge_step).message(7, Message().integer(1, 1)));
}

void SummaryWriter::add(std::string_view tag, Message value, int64_t step,
                        std::optional<double> time) {
  require_utf8(tag, "tag");
  write(event(step, time).message(5, Message().message(1, value.bytes(1, tag))));
}

void SummaryWriter::write(const Message& event) {
  const std::string record = event.record();
  const std::lock_guard lock(mutex_);
  if (!file_.is_open()) fail(ErrorKind::Io, "the writer of {} is closed", path_);
  for (size_t done = 0; done < record.size();) {
    const ssize_t written = ::write(file_.get(), record.data() + done, record.size() - done);
    if (written >= 0) {
      done += written;
    } else if (const int error = errno; error != EINTR) {
      // Half a record would hide all later ones from the reader.
      const off_t start = lseek(file_.get(), 0, SEEK_END) - static_cast<off_t>(done);
      if (ftruncate(file_.get(), start) != 0) file_ = io::Descriptor();
      fail_to("write", error);
    }
  }
}

void SummaryWriter::flush() {
  const std::lock_guard lock(mutex_);
  if (file_.is_open() && fsync(file_.get()) != 0) fail_to("flush", errno);
}

void SummaryWriter::close() {
  flush();
  const std::lock_guard lock(mutex_);
  file_ = io::Descriptor();
}

void SummaryWriter::fail_to(std::string_view action, int error) const {
  fail(ErrorKind::Io, "cannot {} {}: {}", action, path_, std::generic_category().message(error));
}

}  // namespace torchc::tensorboard
