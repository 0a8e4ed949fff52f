// The stand-in of torchc_context_if_tiny. To any call that does not ask here, it is no context.
#pragma once

#include <initializer_list>

#include "handle_table.h"
#include "torchc/types.h"

namespace torchc::capi {

inline torchc_context stand_in_for(torchc_context ctx) {
  if (!handles::has_kind(ctx.id, HandleKind::Context) || !handles::is_live(ctx.id)) return {};
  return {handles::with_kind(ctx.id, HandleKind::ContextIfTiny)};
}

// Null handles are absent arguments, and are left out.
bool are_tiny(std::initializer_list<torchc_tensor> tensors) noexcept;

// The context in which to run an operator on these tensors.
template <class... Tensors>
torchc_context if_tiny(torchc_context ctx, Tensors... tensors) {
  if (!handles::has_kind(ctx.id, HandleKind::ContextIfTiny) || !are_tiny({tensors...})) return ctx;
  return {handles::with_kind(ctx.id, HandleKind::Context)};
}

}  // namespace torchc::capi
