#include "results.h"

namespace torchc::capi {

uint64_t own(Context& context, at::Tensor tensor) {
  return tensor.defined() ? context.scopes.own(HandleKind::Tensor, {.tensor = std::move(tensor)})
                          : 0;
}

uint64_t own(Context& context, Value value) {
  return context.scopes.own(HandleKind::Value,
                            {.object = std::make_shared<Value>(std::move(value))});
}

uint64_t own(Context& context, std::vector<at::Tensor> tensors) {
  return own(context, Value::list(Value::Items(std::move_iterator(tensors.begin()),
                                               std::move_iterator(tensors.end()))));
}

uint64_t own_object(Context& context, std::shared_ptr<Object> object) {
  return object ? context.scopes.own(HandleKind::Object, {.object = std::move(object)}) : 0;
}

}  // namespace torchc::capi
