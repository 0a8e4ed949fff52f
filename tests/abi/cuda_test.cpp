#include "torchc/cuda.h"

#include "support.h"
#include "torchc/context.h"
#include "torchc/literals.h"
#include "torchc/operators.h"
#include "torchc/random.h"
#include "torchc/tensors.h"

TEST_CASE_METHOD(Fixture, "asking for CUDA works, or says why it cannot") {
  bool available = false;
  torchc_cuda_is_available(ctx, &available);
  const torchc_value reason = torchc_cuda_unavailable_reason(ctx);
  REQUIRE((reason.id == 0) == available);
  const auto check = [&](uint64_t id) {
    CHECK((id != 0) == available);
    if (available) return;
    const std::string message = take_error(TORCHC_ERROR_UNAVAILABLE);
    CHECK(message == "CUDA is not available: " + text(reason));
  };
  check(torchc_ones(ctx, TORCHC_INTS(1),
                    torchc_options_new(ctx, nullptr, "cuda", nullptr, false, false))
            .id);
  check(torchc_to_device(ctx, tensor({1}), "cuda", TORCHC_DTYPE_FLOAT32, false, false, nullptr).id);
  check(torchc_generator_new(ctx, "cuda").id);
  check(torchc_stream_new(ctx, nullptr, 0).id);
  check(torchc_event_new(ctx, false).id);
}
