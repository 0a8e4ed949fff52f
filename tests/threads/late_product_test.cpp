#include <pthread.h>

#include "callers.h"

namespace {

void multiply(void* total) {
  const Caller caller;
  const torchc_tensor ones = torchc_ones(caller.ctx, TORCHC_INTS(48, 48), TORCHC_NO_OPTIONS);
  *static_cast<double*>(total) = caller.sum(torchc_mm(caller.ctx, ones, ones));
}

}  // namespace

TEST_CASE("a product works after its thread's own variables have been destroyed") {
  pthread_key_t key{};
  REQUIRE(pthread_key_create(&key, multiply) == 0);
  double early = 0;
  double late = 0;
  on_threads(1, [&](int /*index*/) {
    pthread_setspecific(key, &late);
    multiply(&early);
  });
  pthread_key_delete(key);
  CHECK(early == 48 * 48 * 48);
  CHECK(late == early);
}
