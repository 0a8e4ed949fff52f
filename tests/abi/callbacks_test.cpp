#include "support.h"
#include "torchc/callback.h"
#include "torchc/context.h"
#include "torchc/handles.h"
#include "torchc/literals.h"
#include "torchc/operators.h"
#include "torchc/value_data.h"
#include "torchc/values.h"

namespace {

void count(void* counter) { ++*static_cast<int*>(counter); }

torchc_value do_nothing(torchc_context /*ctx*/, torchc_value /*arguments*/, void* /*data*/) {
  return {};
}

}  // namespace

TEST_CASE_METHOD(Fixture, "a warning handler gets each warning, and leaves no handles") {
  std::string seen;
  const auto keep = [](torchc_context inner, torchc_value arguments, void* data) {
    torchc_scope_open(inner);
    *static_cast<std::string*>(data) =
        torchc_value_to_string(inner, torchc_value_at(inner, arguments, 0));
    return torchc_value_none(inner);
  };
  torchc_warning_set_handler(ctx, torchc_callback_new(ctx, keep, &seen, nullptr));
  const torchc_tensor one = tensor({1});
  const int64_t before = torchc_live_handles();
  torchc_release(torchc_std(ctx, one, true).id);
  CHECK_THAT(seen, ContainsSubstring("degrees of freedom"));
  CHECK(torchc_warning_take(ctx) == nullptr);
  CHECK(torchc_live_handles() == before);
}

TEST_CASE_METHOD(Fixture, "a callback that uses its caller's context makes an error that says so") {
  const auto misuse = [](torchc_context, torchc_value, void* outer) {
    return torchc_value_none(*static_cast<torchc_context*>(outer));
  };
  torchc_warning_set_handler(ctx, torchc_callback_new(ctx, misuse, &ctx, nullptr));
  torchc_std(ctx, tensor({1}), true);
  CHECK_THAT(take_error(TORCHC_ERROR_HANDLE), ContainsSubstring("the context that it was given"));
}

TEST_CASE_METHOD(Fixture, "a callback's destructor runs once, after its last use") {
  int destroyed = 0;
  const torchc_callback callback = torchc_callback_new(ctx, do_nothing, &destroyed, count);
  torchc_warning_set_handler(ctx, callback);
  torchc_release(callback.id);
  CHECK(destroyed == 0);
  torchc_warning_set_handler(ctx, TORCHC_NO_CALLBACK);
  CHECK(destroyed == 1);
}

TEST_CASE_METHOD(Fixture, "a callback that cannot be made is destroyed at once") {
  int destroyed = 0;
  torchc_error_set(ctx, TORCHC_ERROR_IO, "earlier", 42);
  CHECK(torchc_callback_new(ctx, do_nothing, &destroyed, count).id == 0);
  CHECK(destroyed == 1);
  CHECK(torchc_error_tag(ctx) == 42);
  CHECK(take_error(TORCHC_ERROR_IO) == "earlier");
}
