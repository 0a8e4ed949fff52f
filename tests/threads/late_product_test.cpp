#include "callers.h"

namespace {

double sum_of_product() {
  const Caller caller;
  const torchc_tensor ones = torchc_ones(caller.ctx, TORCHC_INTS(48, 48), TORCHC_NO_OPTIONS);
  return caller.sum(torchc_mm(caller.ctx, ones, ones));
}

struct LastProduct {
  ~LastProduct() { *sum = sum_of_product(); }

  double* sum;
};

}  // namespace

TEST_CASE("a product works after the variables that its thread made for the first are destroyed") {
  double early = 0;
  double late = 0;
  on_threads(1, [&](int /*index*/) {
    thread_local const LastProduct kLast{&late};
    early = sum_of_product();
  });
  CHECK(early == 48 * 48 * 48);
  CHECK(late == early);
}
