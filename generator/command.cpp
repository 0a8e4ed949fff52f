#include "command.h"

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

namespace torchc::generator {
namespace {

SourceFile read_file(const std::string& path) {
  const std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError("cannot read " + path);
  std::ostringstream text;
  text << stream.rdbuf();
  return {path, text.str()};
}

// An unchanged file keeps its time, so what depends on it is not compiled again.
void write_if_changed(const std::filesystem::path& path, const std::string& text) {
  if (std::filesystem::exists(path) && read_file(path).text == text) return;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream stream(path, std::ios::binary);
  if (!(stream << text).flush()) throw InputError("cannot write " + path.string());
}

void run(std::span<char*> words, std::initializer_list<Emitter> emitters) {
  constexpr size_t kFixedWords = 6;
  if (words.size() < kFixedWords) {
    throw InputError(
        "usage: torchc-generate OUTPUT_DIR VERSION LIBTORCH_VERSION NATIVE_FUNCTIONS LOCK "
        "[SCHEMA.yaml | HEADER.h]...");
  }
  Inputs inputs{.version = words[2],
                .libtorch_version = words[3],
                .native_functions = read_file(words[4]),
                .lock = read_file(words[5])};
  for (const std::string path : words.subspan(kFixedWords)) {
    (path.ends_with(".h") ? inputs.headers : inputs.schemas).push_back(read_file(path));
  }
  const Model model = build_model(inputs);
  for (const Emitter emit : emitters) {
    for (const SourceFile& file : emit(model)) {
      write_if_changed(std::filesystem::path(words[1]) / file.path, file.text);
    }
  }
}

}  // namespace

int run_command(int count, char** words, std::initializer_list<Emitter> emitters) {
  try {
    run({words, static_cast<size_t>(count)}, emitters);
    return 0;
  } catch (const std::exception& error) {
    std::fputs((std::string("torchc-generate: ") + error.what() + "\n").c_str(), stderr);
    return 1;
  }
}

}  // namespace torchc::generator
