#include "model/scripted.h"

#include <c10/util/ScopeExit.h>
#include <caffe2/serialize/read_adapter_interface.h>
#include <fmt/ranges.h>
#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/serialization/import.h>

#include "dispatch/call.h"
#include "model/model.h"
#include "runtime/recording.h"
#include "runtime/value_tree.h"
#include "tensor/for_each.h"
#include "tensor/shape_guard.h"

namespace torchc::model {
namespace {

namespace jit = torch::jit;

class SourceAdapter final : public caffe2::serialize::ReadAdapterInterface {
 public:
  explicit SourceAdapter(const io::Source& source) : source_(source) {}

  [[nodiscard]] size_t size() const override { return source_.size(); }
  size_t read(uint64_t offset, void* into, size_t count, const char* /*what*/) const override {
    source_.read(offset, {static_cast<char*>(into), count});
    return count;
  }

 private:
  const io::Source& source_;
};

bool any_node(const jit::Block& block, bool (*test)(const jit::Node&)) {
  return std::any_of(block.nodes().begin(), block.nodes().end(), [&](const jit::Node* node) {
    return test(*node) || std::ranges::any_of(node->blocks(), [&](const jit::Block* inner) {
             return any_node(*inner, test);
           });
  });
}

// It assigns to one, or changes the list or dict that one holds.
bool changes_attribute(const jit::Node& node) {
  if (node.kind() == c10::prim::SetAttr) return true;
  const c10::FunctionSchema* schema = node.maybeSchema();
  if (schema == nullptr || !schema->is_mutable() || node.inputs().empty()) return false;
  const jit::Value* changed = node.input(0);
  const c10::TypeKind kind = changed->type()->kind();
  if (kind != c10::TypeKind::ListType && kind != c10::TypeKind::DictType) return false;
  while (changed->node()->kind() == c10::aten::__getitem__ ||
         changed->node()->kind() == c10::prim::unchecked_cast) {
    changed = changed->node()->input(0);
  }
  return changed->node()->kind() == c10::prim::GetAttr;
}

bool is_hidden_from_capture(const jit::Node& node) {
  return changes_attribute(node) || node.kind() == c10::prim::tolist ||
         node.kind() == c10::prim::fork || node.kind() == c10::prim::Print;
}

// A method can return one of its graph's constants, which all copies of the model share. So a
// result is copied if something other than the given tensors holds on to it.
Value without_constants(const Value& result, const std::vector<at::Tensor>& given) {
  return map_leaves(result, [&](const Value& leaf) -> Value {
    if (!leaf.is_tensor() || leaf.to_tensor().requires_grad()) return leaf;
    const at::Tensor& made = leaf.to_tensor();
    const bool is_alone =
        made.use_count() == 1 && made.has_storage() && made.storage().use_count() == 1;
    const auto is_its_source = [&](const at::Tensor& other) {
      return made.is_same(other) ||
             (made.has_storage() && other.has_storage() && made.is_alias_of(other));
    };
    return is_alone || std::ranges::any_of(given, is_its_source) ? leaf : Value(made.clone());
  });
}

// The tree of modules is what callers see and change. LibTorch's own tree of objects is brought
// into line with it before each call, and the other way afterwards.
class ScriptedModel final : public Model {
 public:
  using Made = std::unordered_map<const void*, std::shared_ptr<ScriptedModel>>;

  ScriptedModel(const jit::Module& script, std::shared_ptr<std::mutex> lock)
      : Model(script.type()->name()->name()), script_(script), lock_(std::move(lock)) {}

  void mirror(Made& made, int depth) {
    if (depth >= kMaxDepth) fail(ErrorKind::Value, "modules nest at most {} deep", kMaxDepth);
    train(script_.is_training());
    for (const jit::Method& method : script_.get_methods()) {
      assigns_ = assigns_ || any_node(*method.graph()->block(), changes_attribute);
    }
    pull_tensors();
    for (const auto& [name, script] : script_.named_children()) {
      std::shared_ptr<ScriptedModel>& child = made[script._ivalue().get()];
      if (!child) {
        child = std::make_shared<ScriptedModel>(script, lock_);
        child->mirror(made, depth + 1);
      }
      add_module(name, child);
      assigns_ = assigns_ || child->assigns_;
    }
  }

  Value run(nn::Inputs inputs) override { return call_method("forward", inputs); }

  Value call_method(std::string_view name, nn::Inputs inputs) override {
    const std::optional<jit::Method> method = script_.find_method(std::string(name));
    if (!method) fail(ErrorKind::Key, "{} has no method '{}'", class_name(), name);
    const c10::FunctionSchema& schema = method->function().getSchema();
    jit::Stack stack = {script_._ivalue()};
    try {
      dispatch::bind_arguments(schema, inputs.arguments.vec(), inputs.keywords.vec(), stack);
    } catch (const Error& error) {
      fail(error.kind(), "{}.{} {}", class_name(), name, error.what());
    }
    stack.erase(stack.begin());

    if (assigns_) recording::forbid("a TorchScript model that assigns to its attributes");
    // That graph has the code of the functions that the method calls.
    if (recording::is_active() &&
        any_node(*jit::toGraphFunction(method->function()).optimized_graph()->block(),
                 is_hidden_from_capture)) {
      recording::decline("its TorchScript uses tolist, fork or print, or changes an object");
    }
    // Calls that assign to attributes take turns.
    std::unique_lock turn(*lock_);
    push();
    const std::vector<at::Tensor> given = tensors_given(stack);
    const tensor::ShapeGuards shapes(given.begin(), given.end());
    if (!assigns_) turn.unlock();
    const auto afterwards = c10::make_scope_exit([&] {
      if (assigns_) pull();
    });
    // Only the module's call operator runs its scripted hooks.
    c10::IValue returned =
        name == "forward" ? script_(std::move(stack)) : (*method)(std::move(stack));
    const Value result = dispatch::from_ivalue(returned, schema.returns().at(0).real_type());
    returned = c10::IValue();  // it would count as a holder of each result
    return without_constants(result, given);
  }

  [[nodiscard]] std::vector<std::string> method_names() const override {
    std::vector<std::string> names;
    for (const jit::Method& method : script_.get_methods()) {
      if (method.name() != "forward") names.push_back(method.name());
    }
    return names;
  }

  [[nodiscard]] std::optional<Value> find_attribute(std::string_view name) const override {
    const std::lock_guard turn(*lock_);
    if (std::optional<Value> found = Module::find_attribute(name)) return found;
    if (!script_.hasattr(std::string(name))) return std::nullopt;
    return dispatch::from_ivalue(script_.attr(std::string(name)));
  }

  void set_option(std::string_view name, const Value& value) override {
    const c10::TypePtr type = script_.type()->findAttribute(std::string(name));
    if (!type || Module::find_attribute(name)) {
      fail(ErrorKind::Key, "{} has no plain attribute '{}' to set", class_name(), name);
    }
    const std::lock_guard turn(*lock_);
    note_change();
    script_.setattr(std::string(name), dispatch::to_ivalue(value, type));
  }

  [[nodiscard]] nn::ModulePtr clone() const override {
    const auto copy = std::make_shared<ScriptedModel>(*this);
    const auto object = script_._ivalue()->copy();
    for (size_t slot = 0; slot < object->slots().size(); ++slot) {
      const c10::IValue& value = object->getSlot(slot);
      if (!value.isModule() && !is_parameter_or_buffer(slot))
        object->setSlot(slot, value.deepcopy());
    }
    copy->script_ = jit::Module(object);
    return copy;
  }

  [[nodiscard]] std::string signature() const override {
    std::vector<std::string> lines;
    for (const jit::Method& method : script_.get_methods()) {
      const c10::FunctionSchema& schema = method.function().getSchema();
      const auto arguments = c10::ArrayRef(schema.arguments()).slice(1);
      lines.push_back(c10::str(schema.cloneWithArguments(arguments.vec())));
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
  }

 private:
  [[nodiscard]] std::vector<at::Tensor> tensors_given(const jit::Stack& arguments) const {
    std::vector<at::Tensor> tensors;
    const auto add = [&](const at::Tensor& tensor) { tensors.push_back(tensor); };
    for (const c10::IValue& argument : arguments) tensor::for_each_tensor(argument, add);
    tensor::for_each_tensor(script_._ivalue(), add);
    return tensors;
  }

  [[nodiscard]] bool is_parameter_or_buffer(size_t slot) const {
    return script_.type()->is_parameter(slot) || script_.type()->is_buffer(slot);
  }

  [[nodiscard]] c10::IValue wanted_in(size_t slot) const {
    const c10::ClassType& type = *script_.type();
    const std::string& name = type.getAttributeName(slot);
    if (is_parameter_or_buffer(slot)) {
      const at::Tensor& tensor = type.is_parameter(slot) ? parameter(name) : buffer(name);
      return tensor.defined() ? c10::IValue(tensor) : c10::IValue();
    }
    if (name == "training") return is_training();
    if (!type.getAttribute(slot)->is_module()) return script_._ivalue()->getSlot(slot);
    auto* const scripted = dynamic_cast<ScriptedModel*>(child(name).get());
    if (scripted == nullptr || scripted->script_.type() != type.getAttribute(slot)) {
      fail(ErrorKind::Type, "{} is compiled, so its child '{}' cannot be replaced", class_name(),
           name);
    }
    if (!scripted->is_plain()) {
      fail(ErrorKind::NotImplemented,
           "{} is compiled, so it cannot run the hook, override or computed weight of its child "
           "'{}'",
           class_name(), name);
    }
    scripted->push();
    return scripted->script_._ivalue();
  }

  void push() {
    c10::ivalue::Object& object = *script_._ivalue();
    for (size_t slot = 0; slot < object.slots().size(); ++slot) {
      c10::IValue wanted = wanted_in(slot);
      if (!wanted.is(object.getSlot(slot))) object.setSlot(slot, std::move(wanted));
    }
  }

  void pull_tensors() {
    const c10::ClassType& type = *script_.type();
    for (size_t slot = 0; slot < type.numAttributes(); ++slot) {
      if (!is_parameter_or_buffer(slot)) continue;
      const auto tensor = script_._ivalue()->getSlot(slot).toOptional<at::Tensor>();
      if (type.is_buffer(slot)) {
        register_buffer(type.getAttributeName(slot), tensor);
      } else if (!tensor || tensor->is_leaf()) {
        register_parameter(type.getAttributeName(slot), tensor);
      }
    }
  }

  void pull() {
    pull_tensors();
    for (const auto& [name, child] : own_children()) {
      if (auto* const scripted = dynamic_cast<ScriptedModel*>(child.get())) scripted->pull();
    }
  }

  jit::Module script_;
  std::shared_ptr<std::mutex> lock_;  // one for the whole tree
  bool assigns_ = false;
};

}  // namespace

nn::ModulePtr read_scripted(const io::Source& source, at::Device device) {
  const auto model = std::make_shared<ScriptedModel>(
      jit::load(std::make_shared<SourceAdapter>(source), device), std::make_shared<std::mutex>());
  ScriptedModel::Made made;
  model->mirror(made, 0);
  return model;
}

}  // namespace torchc::model
