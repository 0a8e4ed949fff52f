#include "torchc/handles.h"

#include "support.h"
#include "torchc/context.h"
#include "torchc/literals.h"
#include "torchc/operators.h"
#include "torchc/random.h"
#include "torchc/values.h"

TEST_CASE_METHOD(Fixture, "a released handle stays an error after its slot is used again") {
  const torchc_tensor stale = tensor({1});
  CHECK(torchc_release(stale.id));
  const torchc_tensor fresh = tensor({2});
  CHECK_FALSE(torchc_release(stale.id));
  torchc_relu(ctx, stale);
  CHECK_THAT(take_error(TORCHC_ERROR_HANDLE), ContainsSubstring("released"));
  CHECK(values(fresh) == Doubles{2});
}

TEST_CASE_METHOD(Fixture, "a handle of the wrong kind is named") {
  torchc_relu(ctx, {torchc_generator_new(ctx, nullptr).id});
  CHECK_THAT(take_error(TORCHC_ERROR_HANDLE),
             ContainsSubstring("tensor") && ContainsSubstring("generator"));
  torchc_generator_manual_seed(ctx, {options(TORCHC_DTYPE_BOOL).id}, 1);
  CHECK_THAT(take_error(TORCHC_ERROR_HANDLE), ContainsSubstring("options"));
}

TEST_CASE_METHOD(Fixture, "ids fit a Ruby Fixnum") {
  for (const uint64_t id :
       {ctx.id, tensor({1}).id, torchc_value_none(ctx).id, options(TORCHC_DTYPE_BOOL).id}) {
    CHECK(id != 0);
    CHECK(id < uint64_t{1} << 62);
  }
}

TEST_CASE_METHOD(Fixture, "a scope releases all that it owns, and in-place calls add nothing") {
  const int64_t before = torchc_live_handles();
  for (int round = 0; round < 100; ++round) {
    torchc_scope_open(ctx);
    const torchc_tensor made = torchc_ones(ctx, TORCHC_INTS(2), TORCHC_NO_OPTIONS);
    REQUIRE(torchc_requires_grad_(ctx, made, true).id == made.id);
    REQUIRE(torchc_live_handles() == before + 1);
    torchc_scope_close(ctx);
  }
  CHECK(torchc_live_handles() == before);
}

TEST_CASE_METHOD(Fixture, "a kept result moves out one scope at a time") {
  torchc_scope_open(ctx);
  torchc_scope_open(ctx);
  const torchc_tensor kept = tensor({1});
  const torchc_tensor detached = tensor({2});
  torchc_scope_keep(ctx, kept.id);
  torchc_scope_detach(ctx, detached.id);
  torchc_scope_close(ctx);
  CHECK(torchc_is_live(kept.id));
  torchc_scope_close(ctx);
  CHECK_FALSE(torchc_is_live(kept.id));
  CHECK(torchc_release(detached.id));
}

TEST_CASE_METHOD(Fixture, "a scope keeps track of many results among many releases") {
  const int64_t before = torchc_live_handles();
  torchc_scope_open(ctx);
  for (int index = 0; index < 10000; ++index) {
    const torchc_value made = torchc_value_none(ctx);
    if (index % 10 != 0) torchc_release(made.id);
  }
  CHECK(torchc_live_handles() == before + 1000);
  torchc_scope_close(ctx);
  CHECK(torchc_live_handles() == before);
}

TEST_CASE("scopes close in a failed context, and when the context is released") {
  const int64_t before = torchc_live_handles();
  const torchc_context ctx = torchc_context_new();
  torchc_scope_open(ctx);
  torchc_value_none(ctx);
  torchc_scope_open(ctx);
  const torchc_value inner = torchc_value_none(ctx);
  torchc_relu(ctx, TORCHC_NO_TENSOR);
  CHECK(torchc_scope_close(ctx));
  CHECK_FALSE(torchc_is_live(inner.id));
  torchc_release(ctx.id);
  CHECK(torchc_live_handles() == before);
}

TEST_CASE_METHOD(Fixture, "a duplicate is the same object, with a life of its own") {
  const torchc_tensor first = tensor({3});
  const torchc_tensor second{torchc_duplicate(ctx, first.id)};
  CHECK(torchc_identity(ctx, first.id) == torchc_identity(ctx, second.id));
  CHECK(torchc_identity(ctx, first.id) != torchc_identity(ctx, tensor({3}).id));
  CHECK(torchc_release_many(TORCHC_LIST(uint64_t, first.id, first.id)) == 1);
  CHECK(values(second) == Doubles{3});
}

TEST_CASE_METHOD(Fixture, "live bytes count storage once, however many views it has") {
  constexpr int64_t kBytes = 4 << 20;
  const int64_t before = torchc_live_bytes();
  const torchc_tensor base = torchc_zeros(ctx, TORCHC_INTS(kBytes / 4), TORCHC_NO_OPTIONS);
  const torchc_tensor view = torchc_alias(ctx, base);
  torchc_release(base.id);
  CHECK(torchc_live_bytes() - before >= kBytes);
  CHECK(torchc_live_bytes() - before < kBytes * 3 / 2);
  torchc_release(view.id);
  CHECK(torchc_live_bytes() == before);
}
