#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <filesystem>

#include "support.h"
#include "torchc/context.h"
#include "torchc/io.h"
#include "torchc/values.h"

namespace {

namespace fs = std::filesystem;

// A folder with one saved file, and larger data to save over it.
class Saved : public Fixture {
 public:
  Saved() {
    std::string name = fs::temp_directory_path() / "torchc-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path = fs::path(name) / "weights";
    REQUIRE(torchc_io_save(ctx, named({1, 2}), path.c_str(), nullptr));
  }
  ~Saved() { fs::remove_all(path.parent_path()); }

  [[nodiscard]] torchc_value named(const Doubles& numbers) const {
    return torchc_value_with(ctx, torchc_value_dict(ctx, nullptr, 0, nullptr, 0), "a",
                             torchc_value_from_tensor(ctx, tensor(numbers)));
  }

  // Saves in a child process whose disk is as good as full after 4 KB. Gives its wait status.
  int save_without_room(const char* format, void (*when_full)(int)) const {
    const torchc_value data = named(Doubles(10'000, 7));
    const pid_t child = fork();
    if (child == 0) {
      const rlimit room{4096, 4096};
      setrlimit(RLIMIT_FSIZE, &room);
      std::signal(SIGXFSZ, when_full);
      torchc_io_save(ctx, data, path.c_str(), format);
      _exit(torchc_error_get_kind(ctx));
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  void check_only_the_old_file() const {
    const torchc_value loaded = torchc_io_load(ctx, path.c_str(), nullptr);
    CHECK(values(torchc_value_to_tensor(ctx, torchc_value_get(ctx, loaded, "a"))) == Doubles{1, 2});
    CHECK(std::distance(fs::directory_iterator(path.parent_path()), {}) == 1);
  }

  fs::path path;
};

}  // namespace

TEST_CASE_METHOD(Saved, "a save that runs out of room fails and leaves the old file") {
  const int status = save_without_room(GENERATE("torch", "safetensors", "npz"), SIG_IGN);
  CHECK(WEXITSTATUS(status) == TORCHC_ERROR_IO);
  check_only_the_old_file();
}

TEST_CASE_METHOD(Saved, "a kill in the middle of a save leaves the old file") {
  const int status =
      save_without_room(GENERATE("torch", "safetensors", "npz"), [](int) { raise(SIGKILL); });
  CHECK(WTERMSIG(status) == SIGKILL);
  check_only_the_old_file();
}

TEST_CASE_METHOD(Saved, "data that cannot be saved leaves the old file") {
  const torchc_value data = torchc_value_with(ctx, named({3}), "b", torchc_value_none(ctx));
  CHECK_FALSE(torchc_io_save(ctx, data, path.c_str(), "npz"));
  CHECK_THAT(take_error(TORCHC_ERROR_TYPE), ContainsSubstring("'b' is None"));
  check_only_the_old_file();
}
