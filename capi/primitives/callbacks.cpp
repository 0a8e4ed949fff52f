#include <c10/util/ScopeExit.h>

#include "boundary.h"
#include "host_data.h"
#include "runtime/gate.h"
#include "runtime/recording.h"
#include "torchc/callback.h"

using namespace torchc;
using namespace torchc::capi;

namespace {

class HostCallback final : public Callback {
 public:
  HostCallback(torchc_callback_function function, HostData data)
      : function_(function), data_(std::move(data)) {}

  [[nodiscard]] Value call(Value::Items arguments) const override {
    torchc_context ctx{};
    torchc_value tuple{};
    torchc_value returned{};
    const auto clean_up = c10::make_scope_exit([&] {
      for (const uint64_t id : {tuple.id, ctx.id}) handles::release(id);
      if (handles::has_kind(returned.id, HandleKind::Value)) handles::release(returned.id);
    });
    ctx = new_context(Modes::of_this_thread(), recording::is_active());
    tuple.id = handles::insert(
        HandleKind::Value, {.object = std::make_shared<Value>(Value::tuple(std::move(arguments)))});

    {
      const InsideCallback in_host;
      returned = function_(ctx, tuple, data_.get());
    }

    const Entry entry(ctx);
    const Context* context = entry.get();
    if (context == nullptr)
      fail(ErrorKind::Handle, "a callback released its context, or left it busy");
    for (const std::string& warning : context->warnings) TORCH_WARN(warning);
    if (context->error) throw Error(*context->error);
    return optional_in<Value>(returned, "the callback's result").value_or(Value());
  }

 private:
  torchc_callback_function function_;
  HostData data_;
};

}  // namespace

torchc_callback torchc_callback_new(torchc_context ctx, torchc_callback_function function,
                                    void* user_data, torchc_destructor destructor) {
  HostData data(user_data, destructor);
  return guarded(ctx, [&](Context& context) {
    require_pointer(function, "function");
    return out<torchc_callback>(context, std::make_shared<HostCallback>(function, std::move(data)));
  });
}
