#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <fstream>
#include <thread>

#include "torchc.h"

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a profile follows its caller to another thread") {
  const torchc_context ctx = torchc_context_new();
  torchc_scope_open(ctx);
  const torchc_profiler profiler = torchc_profiler_new(ctx, true, 100);
  int64_t range = 0;
  torchc_profiler_start(ctx, profiler);
  torchc_profiler_begin_range(ctx, "not \xff UTF-8", &range);
  pid_t other = 0;
  std::thread([&] {
    other = gettid();
    torchc_eye(ctx, 2, TORCHC_NO_OPTIONS);
    torchc_profiler_end_range(ctx, range);
    torchc_profiler_stop(ctx, profiler);
  }).join();
  const auto path =
      std::filesystem::temp_directory_path() / ("torchc-trace-" + std::to_string(getpid()));
  REQUIRE(torchc_profiler_export_chrome_trace(ctx, profiler, path.c_str()));
  std::string trace;
  std::getline(std::ifstream(path), trace, '\0');
  std::filesystem::remove(path);
  torchc_release(ctx.id);

  CHECK_THAT(trace, ContainsSubstring(R"("aten::eye","pid":)" + std::to_string(getpid()) +
                                      R"(,"tid":)" + std::to_string(other)));
  CHECK_THAT(trace,
             ContainsSubstring("\"e\",\"cat\":\"user_annotation\",\"name\":\"not \uFFFD UTF-8\""));
}
