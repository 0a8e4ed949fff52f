#include "io/format.h"

#include <algorithm>
#include <array>

#include "io/npy.h"
#include "io/torch_reader.h"

namespace torchc::io {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kSniffedBytes = 4096;
constexpr size_t kQuotedBytes = 24;
// The pickled number that starts the legacy format, after the protocol and perhaps a frame.
constexpr auto kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"sv;

struct Mistake {
  size_t offset;
  std::string_view signature;
  std::string_view explanation;
};

// What people get in place of the file that they meant.
constexpr auto kMistakes = std::to_array<Mistake>({
    {0, "version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {0, "<", "a web page or XML; the download may have failed"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {0, "\xff\xfe", "UTF-16 text; save an index as UTF-8"},
    {0, "\xfe\xff", "UTF-16 text; save an index as UTF-8"},
    {0, "GGUF", "a GGUF file, which PyTorch does not read"},
    {0, "\x89HDF", "an HDF5 file, which PyTorch does not read"},
    {257, "ustar",
     "a tar archive; unpack it or, if PyTorch 0.1 wrote it, save it again in Python: "
     "torch.save(torch.load(path, weights_only=False), path)"},
    {0, "\x80",
     "a plain pickle, or a truncated one; in Python, save it with torch.save(data, path)"},
});

bool has_at(std::string_view bytes, size_t offset, std::string_view signature) {
  return offset <= bytes.size() && bytes.substr(offset).starts_with(signature);
}

bool is_json_object(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
  return has_at(start, start.find_first_not_of(" \t\r\n"), "{") && !has_at(start, 1, "\0"sv);
}

Format format_of_archive(const ZipReader& zip) {
  if (zip.folder_with("archive_format")) return Format::Pt2;
  if (zip.folder_with("constants.pkl")) return Format::TorchScript;
  if (zip.folder_with(kTorchPickle) || zip.find(kTorchPickle) != nullptr) return Format::Torch;
  if (zip.entries().empty() || std::ranges::any_of(zip.entries(), [](const auto& entry) {
        return entry.name.ends_with(kNpyExtension);
      })) {
    return Format::Npz;
  }
  fail(ErrorKind::Value, "it is a zip archive of other files, such as '{}'; unpack it first",
       zip.entries().front().name);
}

}  // namespace

Detected detect_format(const Source& source) {
  const std::string bytes = source.read(0, std::min(source.size(), kSniffedBytes));
  const std::string_view start = bytes;
  if (start.empty()) fail(ErrorKind::Value, "it is empty");
  // safetensors starts with a 64-bit length, whose low bytes can look like anything.
  if (has_at(start, 4, "\0\0\0\0{"sv)) return {Format::Safetensors};
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) {
    ZipReader zip(source);
    return {format_of_archive(zip), std::move(zip)};
  }
  if (start.starts_with(kNpyMagic)) return {Format::Npy};
  if (has_at(start, 2, kLegacyMagic) || has_at(start, 11, kLegacyMagic))
    return {Format::TorchLegacy};
  if (is_json_object(start)) return {Format::ShardIndex};
  if (has_at(start, 8, "{\"")) return {Format::Safetensors};
  for (const auto& [offset, signature, explanation] : kMistakes) {
    if (has_at(start, offset, signature)) fail(ErrorKind::Value, "it is {}", explanation);
  }
  fail(ErrorKind::Value,
       "it is not a torch.save, safetensors, .npy or .npz file, nor a JSON index: it starts with "
       "{:?}",
       start.substr(0, kQuotedBytes));
}

std::string_view format_name(Format format) {
  constexpr std::array kNames = {"torch", "torch_legacy", "safetensors", "shard_index",
                                 "npy",   "npz",          "torchscript", "pt2"};
  return kNames.at(static_cast<size_t>(format));
}

}  // namespace torchc::io
