#include <torchc.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using Catch::Matchers::ContainsSubstring;

// The loader takes this in place of LibTorch's own, so the process seems to have loaded 2.9.3.
extern "C" TORCHC_API uint64_t aoti_torch_abi_version() { return 0x0209030000000000; }

TEST_CASE("with another LibTorch, every call fails and names both versions") {
  const torchc_context ctx = torchc_context_new();
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(torchc_ones(ctx, TORCHC_INTS(2), TORCHC_NO_OPTIONS).id == 0);
    CHECK(torchc_error_get_kind(ctx) == TORCHC_ERROR_UNAVAILABLE);
    CHECK_THAT(torchc_error_message(ctx), ContainsSubstring("built against LibTorch " BUILT) &&
                                              ContainsSubstring("loaded LibTorch 2.9.3"));
    torchc_error_clear(ctx);
  }
  CHECK(torchc_release(ctx.id));
}
