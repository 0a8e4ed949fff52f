// The stand-in of torchc_context_if_brief. To any call that does not ask here, it is no context.
#pragma once

#include <initializer_list>

#include "handle_table.h"
#include "torchc/types.h"

namespace torchc::capi {

inline torchc_context stand_in_for(torchc_context ctx) {
  if (!handles::has_kind(ctx.id, HandleKind::Context) || !handles::is_live(ctx.id)) return {};
  return {handles::with_kind(ctx.id, HandleKind::ContextIfBrief)};
}

inline bool is_stand_in(torchc_context ctx) {
  return handles::has_kind(ctx.id, HandleKind::ContextIfBrief);
}

inline torchc_context behind(torchc_context stand_in) {
  return {handles::with_kind(stand_in.id, HandleKind::Context)};
}

// Null handles are absent arguments, and are left out.
bool are_tiny(std::initializer_list<torchc_tensor> tensors) noexcept;

// The context in which to compute with these tensors.
template <class... Tensors>
torchc_context if_tiny(torchc_context ctx, Tensors... tensors) {
  return is_stand_in(ctx) && are_tiny({tensors...}) ? behind(ctx) : ctx;
}

// The context in which to make a view. With any other layout that can be a copy.
template <class... Tensors>
torchc_context if_strided(torchc_context ctx, Tensors... tensors) {
  return is_stand_in(ctx) && (handles::is_strided(tensors.id) && ...) ? behind(ctx) : ctx;
}

}  // namespace torchc::capi
