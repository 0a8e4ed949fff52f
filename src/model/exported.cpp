#include "model/exported.h"

#include <fmt/ranges.h>

#include "dispatch/ivalue.h"
#include "graph/program.h"
#include "model/graph_reader.h"
#include "model/interface.h"
#include "model/model.h"
#include "model/package.h"
#include "model/parts.h"

namespace torchc::model {
namespace {

// Where a call finds one of the graph's inputs.
struct Feed {
  enum class Kind : uint8_t { Argument, Parameter, Buffer, Fixed };

  Kind kind;
  std::string path;
  bool persistent = false;
  at::Tensor fixed;  // a constant that stays on the CPU; undefined for a token
  at::Device exported_device = at::kCPU;
  at::ScalarType exported_dtype = at::ScalarType::Undefined;
};

// All that copies of a module share.
struct Definition {
  at::Device home;
  at::Device loaded_on;
  std::vector<Feed> feeds;
  Interface interface;
  std::optional<bool> training;  // absent if the mode makes no difference
  Parts parts;
};

class ExportedModel final : public Model {
 public:
  ExportedModel(std::shared_ptr<const Definition> definition, const graph::Program& program)
      : Model("ExportedProgram"), definition_(std::move(definition)), program_(program) {
    Module::train(definition_->training.value_or(false));
  }

  Value run(nn::Inputs inputs) override {
    definition_->parts.require_unchanged(*this);
    const std::vector<Feed>& feeds = definition_->feeds;
    graph::Stack stack(feeds.size() + 1);
    Placement placement{.home = definition_->home};
    for (size_t index = 0; index < feeds.size(); ++index) {
      const at::Tensor& tensor = held(feeds[index]);
      if (!tensor.defined()) continue;
      stack[index + 1] = tensor;
      if (!placement.device && feeds[index].kind != Feed::Kind::Fixed &&
          feeds[index].exported_device.type() == placement.home.type()) {
        placement.device = tensor.device();
      }
      if (placement.dtype == at::ScalarType::Undefined && tensor.is_floating_point()) {
        placement.exported_dtype = feeds[index].exported_dtype;
        placement.dtype = tensor.scalar_type();
      }
    }

    const Value::Items leaves = definition_->interface.accept(inputs, placement);
    stack[0] = placement.device.value_or(definition_->loaded_on);
    const Value* leaf = leaves.data();
    for (size_t index = 0; index < feeds.size(); ++index) {
      if (feeds[index].kind != Feed::Kind::Argument) continue;
      stack[index + 1] = dispatch::to_ivalue(*leaf++, c10::AnyType::get());
    }
    program_.run(stack);
    Value::Items results;
    for (const c10::IValue& result : stack) results.push_back(dispatch::from_ivalue(result));
    return definition_->interface.result(results);
  }

  void train(bool mode) override {
    if (definition_->training.value_or(mode) != mode) {
      fail(ErrorKind::NotImplemented,
           "the model's dropout or batch norm was fixed in {} mode when it was exported; use it as "
           "it is, or export it again after model.{}()",
           mode ? "evaluation" : "training", mode ? "train" : "eval");
    }
    Module::train(mode);
  }

  [[nodiscard]] nn::ModulePtr clone() const override {
    return std::make_shared<ExportedModel>(*this);
  }
  [[nodiscard]] std::string signature() const override {
    return definition_->interface.signature();
  }

 private:
  [[nodiscard]] const at::Tensor& held(const Feed& feed) const {
    if (feed.path.empty() || feed.kind == Feed::Kind::Fixed) return feed.fixed;
    const at::Tensor& tensor =
        feed.kind == Feed::Kind::Parameter ? parameter(feed.path) : buffer(feed.path);
    if (!tensor.defined()) fail(ErrorKind::Value, "the model needs {}, which is None", feed.path);
    return tensor;
  }

  std::shared_ptr<const Definition> definition_;
  graph::Program program_;
};

Feed read_feed(const Choice& spec) {
  const auto field = [&](const char* name) { return spec.content.at(name).to_string(); };
  if (spec.tag == "user_input" || spec.tag == "constant_input") return {Feed::Kind::Argument};
  if (spec.tag == "token") return {Feed::Kind::Fixed};
  if (spec.tag == "parameter") return {Feed::Kind::Parameter, field("parameter_name")};
  if (spec.tag == "tensor_constant") return {Feed::Kind::Buffer, field("tensor_constant_name")};
  if (spec.tag == "buffer") {
    return {Feed::Kind::Buffer, field("buffer_name"), spec.content.at("persistent").to_bool()};
  }
  if (spec.tag == "custom_obj") {
    fail(ErrorKind::NotImplemented, "it holds an object of the class {}",
         spec.content.at("arg").at("class_fqn").to_string());
  }
  fail(ErrorKind::NotImplemented, "it has an input of the kind {}", spec.tag);
}

// The graph's inputs, sorted by where they come from.
struct Sources {
  Sources(const Value& graph, const Value::Items& specs) {
    const Value::Items& inputs = graph.at("inputs").items();
    if (inputs.size() != specs.size()) fail(ErrorKind::Value, "its signature misses an input");
    for (size_t index = 0; index < specs.size(); ++index) {
      Feed& feed = feeds.emplace_back(read_feed(Choice(specs[index])));
      const Choice input(inputs[index]);
      if (feed.kind == Feed::Kind::Argument) arguments.push_back(input);
      if (input.tag != "as_tensor" || feed.kind == Feed::Kind::Fixed) continue;
      const Value& name = *read_name(input);
      const Value& meta = graph.at("tensor_values").at(name);
      feed.exported_device = read_device(meta.at("device"));
      feed.exported_dtype = read_dtype(meta.at("dtype"));
      if (home.is_cpu()) home = feed.exported_device;
      const bool is_argument = feed.kind == Feed::Kind::Argument;
      (is_argument ? argument_places : held_places)[is_argument ? name.to_string() : feed.path] =
          index;
    }
  }

  // The place of the input that a mutation is for.
  [[nodiscard]] size_t target_of(const Choice& spec) const {
    const bool is_argument = spec.tag == "user_input_mutation";
    const std::string_view kind = spec.tag.substr(0, spec.tag.rfind('_'));
    const Value& name = spec.content.at(fmt::format("{}_name", kind));
    return (is_argument ? argument_places : held_places).at(name.to_string());
  }

  at::Device home = at::kCPU;
  std::vector<Feed> feeds;
  std::vector<Choice> arguments;
  std::unordered_map<std::string, size_t> argument_places;
  std::unordered_map<std::string, size_t> held_places;
};

// Has the graph do the mutations, and gives the outputs that are the caller's.
std::vector<Choice> read_outputs(const Value& graph, const Value::Items& specs,
                                 const Sources& sources, GraphReader& reader) {
  const Value::Items& outputs = graph.at("outputs").items();
  if (outputs.size() != specs.size()) fail(ErrorKind::Value, "its signature misses an output");
  std::vector<Choice> results;
  for (size_t index = 0; index < specs.size(); ++index) {
    const Choice spec(specs[index]);
    if (spec.tag == "user_output") {
      results.emplace_back(outputs[index]);
    } else if (spec.tag.ends_with("_mutation")) {
      reader.write_back(spec.content.at("arg").at("name"), sources.target_of(spec),
                        spec.tag == "parameter_mutation");
    } else if (spec.tag != "token") {
      fail(ErrorKind::NotImplemented, "it has an output of the kind {}", spec.tag);
    }
  }
  return results;
}

Parts read_parts(const Value& module, const std::unordered_map<std::string, size_t>& tensors,
                 const GraphReader::Shared& shared) {
  Parts parts;
  for (const Value& entry : module.at("module_call_graph").items()) {
    parts.add(entry.at("fqn").to_string(), false);
  }
  for (const auto& [path, place] : tensors) parts.add(path, false);
  for (const std::string& path : shared.modules_with_modes) parts.add(path, true);
  return parts;
}

}  // namespace

nn::ModulePtr read_exported(const io::ZipReader& zip, at::Device device) {
  const Package package(zip);
  const Value& json = package.program().at("graph_module").at("graph");
  const Value& signature = package.program().at("graph_module").at("signature");
  Sources sources(json, signature.at("input_specs").items());

  GraphReader::Shared shared{.home = sources.home};
  GraphReader reader(json, shared);
  if (!shared.missing.empty()) {
    fail(ErrorKind::Unavailable,
         "it calls {}, which cannot be run here; a custom operator's library must be loaded first",
         fmt::join(shared.missing | std::views::take(20), ", "));
  }
  const auto results = read_outputs(json, signature.at("output_specs").items(), sources, reader);
  graph::Operands outputs;
  for (const Choice& result : results) outputs.push_back(reader.operand(result));
  const auto training = shared.modes.empty() ? std::nullopt : std::optional(*shared.modes.rbegin());
  const auto definition = std::make_shared<Definition>(
      Definition{sources.home, device, std::move(sources.feeds),
                 Interface(package.program(), sources.arguments, results), training,
                 read_parts(package.program().at("graph_module"), sources.held_places, shared)});

  std::vector<bool> is_weight = {true};  // the device
  for (const Feed& feed : definition->feeds) is_weight.push_back(!feed.path.empty());
  const auto model = std::make_shared<ExportedModel>(
      definition, graph::Program(reader.finish(std::move(outputs)), std::move(is_weight)));

  const nn::Named<at::Tensor> tensors = package.read_tensors(sources.home, device);
  for (Feed& feed : definition->feeds) {
    if (feed.kind == Feed::Kind::Argument || feed.kind == Feed::Kind::Fixed) continue;
    const at::Tensor* tensor = tensors.find(feed.path);
    if (tensor == nullptr) fail(ErrorKind::Value, "it lacks the tensor '{}'", feed.path);
    if (feed.kind == Feed::Kind::Parameter) {
      model->register_parameter(feed.path, *tensor);
    } else if (feed.persistent || feed.exported_device.type() == sources.home.type()) {
      model->register_buffer(feed.path, *tensor, feed.persistent);
    } else {
      feed.kind = Feed::Kind::Fixed;
      feed.fixed = *tensor;
    }
  }
  model->train(model->is_training());
  return model;
}

}  // namespace torchc::model
