// The expressions written here call the helpers of bindings/go/internal/core.
#include "bindings/go_function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "bindings/go_text.h"
#include "text.h"
#include "types.h"

namespace torchc::generator {
namespace {

using enum TypeInfo::Passing;

bool is_zero(const Literal& literal) {
  if (literal.kind == Literal::Kind::Bool) return literal.text == "False";
  return literal.kind != Literal::Kind::None && std::stod(literal.text) == 0;
}

// None is then not the zero value, and needs a field of its own.
bool needs_none_flag(const Argument& argument) {
  return argument.type.optional && argument.default_value &&
         argument.default_value->kind != Literal::Kind::None;
}

class Writer {
 public:
  Writer(const Wrapper& wrapper, const Model& model)
      : wrapper_(wrapper), model_(model), root_(wrapper.package.empty() ? "" : "torchc.") {
    if (wrapper.receiver != nullptr) receiver_ = short_name(*wrapper.owner).substr(0, 1);
    if (receiver_ == "c" || receiver_ == "o") receiver_ = short_name(*wrapper.owner).substr(0, 3);
  }

  std::string function(Names& names) {
    const bool on_context = wrapper_.owner != nullptr && wrapper_.owner->name == "Context";
    std::string name = pascal_case(wrapper_.name);
    std::string head;
    if (on_context || wrapper_.receiver != nullptr) {
      const std::string type = type_name(*wrapper_.owner);
      head = on_context ? "(c *Context) " : fmt::format("({} {}) ", receiver_, type);
      names.claim(type + "." + name, wrapper_.origin());
    } else {
      if (wrapper_.owner != nullptr) {
        name =
            name == "New" ? name + type_name(*wrapper_.owner) : type_name(*wrapper_.owner) + name;
      }
      names.claim(name, wrapper_.origin());
    }
    const Function& function = *wrapper_.function;
    return fmt::format("\n// {} calls:\n//\n//\t{}\n{}func {}{}({}) ({}) {{\n{}}}\n{}", name,
                       function.schema.text,
                       function.doc.empty() ? "" : "//\n" + wrap(function.doc, "// "), head, name,
                       parameters(on_context), result_types(), body(), options_struct(name, names));
  }

 private:
  [[nodiscard]] const TypeInfo& info(const Type& type) const { return type_info(model_, type); }

  [[nodiscard]] std::string local_name(const std::string& argument) const {
    static const std::set<std::string> kTaken = {
        "abi",    "bool",   "break",   "c",      "call",    "case",   "chan",   "cmp",
        "const",  "core",   "default", "func",   "go",      "import", "int",    "len",
        "map",    "math",   "new",     "o",      "options", "range",  "result", "select",
        "string", "struct", "switch",  "torchc", "type",    "var"};
    std::string name = pascal_case(snake_case(argument));
    name[0] = static_cast<char>(std::tolower(name[0]));
    return kTaken.contains(name) || name == receiver_ ? name + "Arg" : name;
  }

  [[nodiscard]] std::string item_type(const TypeInfo& type) const {
    if (type.passing == Plain) {
      if (type.c_type == "bool") return "bool";
      return type.c_type == "double" ? "float64" : "int";
    }
    if (type.name == "str") return "string";
    return root_ + (type.passing == Pointer ? type.name : type_name(type));
  }

  // Numbers and strings have no spare value to stand for None, or for a default.
  [[nodiscard]] bool is_behind_pointer(const Argument& argument) const {
    const TypeInfo& type = info(argument.type);
    if (argument.type.list || (type.passing != Plain && type.name != "str")) return false;
    return argument.type.optional ||
           (argument.default_value &&
            (type.name == "str" || !is_zero(resolved_default(argument, model_))));
  }

  [[nodiscard]] std::string argument_type(const Argument& argument) const {
    std::string item = item_type(info(argument.type));
    if (argument.type.base == "Value") item = "any";
    if (argument.type.base == "Callback") item = root_ + "Func";
    if (argument.type.list) return "[]" + item;
    return is_behind_pointer(argument) ? "*" + item : item;
  }

  [[nodiscard]] std::string parameters(bool on_context) const {
    Names names;
    std::vector<std::string> all;
    if (!on_context) all.push_back("c *" + root_ + "Context");
    for (const Argument& argument : wrapper_.required) {
      std::string type = argument_type(argument);
      if (&argument == &wrapper_.required.back() && wrapper_.defaulted.empty() &&
          argument.type.list && !argument.type.optional) {
        type.replace(0, 2, "...");
      }
      names.claim(local_name(argument.name), argument.name + " of " + wrapper_.origin());
      all.push_back(local_name(argument.name) + " " + type);
    }
    if (!wrapper_.defaulted.empty()) {
      all.push_back("options ..." +
                    (wrapper_.takes_plain_options() ? root_ + "Options" : wrapper_.options_name()));
    }
    return fmt::to_string(fmt::join(all, ", "));
  }

  std::string options_struct(const std::string& function_name, Names& names) const {
    if (wrapper_.defaulted.empty() || wrapper_.takes_plain_options()) return "";
    const std::string name = wrapper_.options_name();
    names.claim(name, wrapper_.origin());
    std::string fields;
    const auto add = [&](const std::string& field, const std::string& rest) {
      names.claim(name + "." + field, wrapper_.origin());
      fields += fmt::format("{} {}\n", field, rest);
    };
    for (const Argument& argument : wrapper_.defaulted) {
      const bool none = argument.default_value.value_or(Literal{}).kind == Literal::Kind::None;
      const std::string field = pascal_case(argument.name);
      add(field, argument_type(argument) + (none ? "" : " // default " + default_of(argument)));
      if (needs_none_flag(argument)) add(field + "None", "bool // passes None as " + field);
    }
    return fmt::format("\n// {} has the optional arguments of {}.\ntype {} struct {{\n{}}}\n", name,
                       function_name, name, fields);
  }

  [[nodiscard]] std::string literal(const Literal& value, const TypeInfo& type) const {
    switch (value.kind) {
      case Literal::Kind::Bool: return value.text == "True" ? "true" : "false";
      case Literal::Kind::String: return quote(value.text);
      case Literal::Kind::Name: return root_ + go_constant(type, value.text);
      default:
        if (!value.text.ends_with("inf")) return value.text;
        return value.text.starts_with('-') ? "math.Inf(-1)" : "math.Inf(1)";
    }
  }

  [[nodiscard]] std::string default_of(const Argument& argument) const {
    const TypeInfo& type = info(argument.type);
    const Literal value = resolved_default(argument, model_);
    if (!argument.type.list) return literal(value, type);
    std::vector<std::string> items;
    for (const Literal& item : items_of(value)) items.push_back(literal(item, type));
    return fmt::format("{}{{{}}}", argument_type(argument), fmt::join(items, ", "));
  }

  // The Go expression that holds an argument, and the argument as the wrapper takes it.
  [[nodiscard]] std::pair<std::string, const Argument&> source(const Argument& argument) const {
    if (&argument == wrapper_.receiver) return {receiver_, argument};
    const auto required = std::ranges::find(wrapper_.required, argument.name, &Argument::name);
    if (required != wrapper_.required.end()) return {local_name(argument.name), *required};
    return {wrapper_.takes_plain_options() ? "o" : "o." + pascal_case(argument.name), argument};
  }

  // Afterwards the zero value means None.
  void apply_none_flag(const Argument& argument, const std::string& value) {
    std::string fallback = default_of(argument);
    if (is_behind_pointer(argument)) {
      fallback = fmt::format("new({}({}))", item_type(info(argument.type)), fallback);
    }
    std::string zero = info(argument.type).passing == Enum ? "0" : "nil";
    if (argument.type.base == "Device") zero = "\"\"";
    before_ += fmt::format("if {0}None {{\n{0} = {1}\n}} else if {0} == {1} {{\n{0} = {2}\n}}\n",
                           value, argument.type.list ? "nil" : zero, fallback);
  }

  // Go's own data and functions become handles for the length of the call.
  std::string temporary_handle(const Argument& argument, const std::string& value) {
    const std::string name = local_name(argument.name) + "Handle";
    const std::string make = root_ + (argument.type.base == "Value" ? "ValueOf" : "NewCallback");
    if (argument.type.list) {
      before_ +=
          fmt::format("{0} := core.Map(c, {1}, {2})\ndefer core.FreeAll({0})\n", name, value, make);
    } else if (argument.type.optional) {
      before_ +=
          fmt::format("var {0} {1}\nif {2} != nil {{\n{0} = {3}(c, {2})\ndefer {0}.Free()\n}}\n",
                      name, item_type(info(argument.type)), value, make);
    } else {
      before_ += fmt::format("{0} := {1}(c, {2})\ndefer {0}.Free()\n", name, make, value);
    }
    return name;
  }

  [[nodiscard]] std::string list_arguments(const Argument& argument, const std::string& value,
                                           const std::string& items) const {
    const TypeInfo& type = info(argument.type);
    std::string copy = type.passing == Handle ? "IDs" : "List";
    if (type.passing == Pointer) copy = type.name == "Scalar" ? "Scalars" : "Texts";
    std::string length = argument.default_value ? "core.LenOrDefault" : "len";
    if (argument.type.optional) length = "core.LenOrNone";
    return fmt::format("core.{}(call, {}), {}({})", copy, items, length, value);
  }

  std::string c_arguments(const Argument& declared) {
    const auto [value, argument] = source(declared);
    const TypeInfo& type = info(argument.type);
    if (type.name == "Options") {
      return fmt::format(
          "call.Options(int32({0}.Dtype), string({0}.Device), int32({0}.Layout), {0}.PinMemory, "
          "{0}.RequiresGrad)",
          value);
    }
    if (needs_none_flag(argument)) apply_none_flag(argument, value);
    std::string items = value;
    if (&declared != wrapper_.receiver && (type.name == "Value" || type.name == "Callback")) {
      items = temporary_handle(argument, value);
    } else if (type.passing == Handle) {
      kept_.push_back(value);
    }
    if (argument.type.list) return list_arguments(argument, value, items);
    if (type.passing == Handle) return fmt::format("core.ID({})", items);
    if (type.passing == Pointer) {
      if (type.name == "str" && !is_behind_pointer(argument)) return "call.Text(" + value + ")";
      if (type.name == "Device") return "call.Device(string(" + value + "))";
      return fmt::format("call.{}({})", type.name == "str" ? "OptionalText" : "Scalar", value);
    }
    if (argument.type.optional) {
      return fmt::format("core.Optional{}(call, {})", type.passing == Enum ? "Enum" : "", value);
    }
    if (type.passing == Enum) {
      return argument.default_value
                 ? fmt::format("int32(cmp.Or({}, {}))", value, default_of(argument))
                 : fmt::format("int32({})", value);
    }
    return is_behind_pointer(argument) ? fmt::format("core.Or({}, {})", value, default_of(argument))
                                       : value;
  }

  [[nodiscard]] std::string result_type_of(const Type& type) const {
    const TypeInfo& item = info(type);
    if (type.list) return "[]" + item_type(item);
    return (type.optional && item.passing != Handle ? "*" : "") + item_type(item);
  }

  [[nodiscard]] std::string result_types() const {
    std::vector<std::string> types;
    types.reserve(wrapper_.function->results.size());
    for (const Result& result : wrapper_.function->results) {
      types.push_back(result_type_of(result.declared.type));
    }
    return types.empty() ? "error" : fmt::to_string(fmt::join(types, ", "));
  }

  // The function of core that reads one item out of a value.
  [[nodiscard]] std::string reader(const TypeInfo& type) const {
    if (type.name == "Value") return "core.ReadValue[" + item_type(type) + "]";
    if (type.passing == Handle) return "core.ReadHandle[" + item_type(type) + "]";
    if (type.c_type == "char") return "core.ReadText[" + item_type(type) + "]";
    if (type.passing == Plain) return "core.Read" + pascal_case(item_type(type));
    return fmt::format("core.Read{}[{}]", type_name(type), item_type(type));
  }

  [[nodiscard]] std::string result_value(const Type& type, const std::string& raw) const {
    const TypeInfo& item = info(type);
    if (type.list && item.name == "Tensor") {
      return fmt::format("core.TakeTensors[{}](call, {})", item_type(item), raw);
    }
    if (type.list) return fmt::format("core.TakeList(call, {}, {})", raw, reader(item));
    if (item.passing == Handle) return fmt::format("{}(call.Own({}))", item_type(item), raw);
    if (type.optional) return fmt::format("core.TakeOptional(call, {}, {})", raw, reader(item));
    if (item.c_type == "char") return fmt::format("core.Take(call, {}, {})", raw, reader(item));
    return item.name == "Scalar" ? "(" + raw + ").Number()" : raw;
  }

  [[nodiscard]] std::string written_type(const Type& type) const {
    const TypeInfo& written = result_type(model_, type);
    if (written.passing == Handle) return "uint64";
    return written.name == "Scalar" ? "core.Scalar" : item_type(written);
  }

  // Takes the context. Only a call that needs its scratch memory has to lock it.
  [[nodiscard]] std::string beginning() const {
    const Function& function = *wrapper_.function;
    bool always = std::ranges::any_of(function.results, [&](const Result& result) {
      const Type& type = result.declared.type;
      return result.delivery == Result::Delivery::Written || type.list ||
             info(type).passing != Handle;
    });
    std::vector<std::string> conditions;
    for (const Argument& declared : function.arguments) {
      const auto [value, argument] = source(declared);
      const TypeInfo& type = info(argument.type);
      if (type.name == "Scalar" && !argument.type.list && argument.default_value) {
        conditions.push_back(value + " != nil");
      } else if (argument.type.list || type.passing == Pointer || type.name == "Options" ||
                 (argument.type.optional && type.passing != Handle)) {
        always = true;
      }
    }
    if (always) return "call := core.Begin((*core.Context)(c))\ndefer call.End()\n";
    std::string borrow = "call := core.Borrow((*core.Context)(c))\n";
    if (conditions.empty()) return borrow;
    return fmt::format("{}if {} {{\ncall = core.Begin(call)\ndefer call.End()\n}}\n", borrow,
                       fmt::join(conditions, " || "));
  }

  std::string body() {
    const Function& function = *wrapper_.function;
    if (!wrapper_.defaulted.empty()) before_ = "o := core.One((*core.Context)(c), options)\n";
    std::vector<std::string> arguments = {"call.ID()"};
    for (const Argument& argument : function.arguments) arguments.push_back(c_arguments(argument));

    std::string outs;
    std::vector<std::string> values;
    bool returned = false;
    for (const Result& result : function.results) {
      const Type& type = result.declared.type;
      if (result.delivery == Result::Delivery::InPlace) {
        values.push_back(
            source(*std::ranges::find(function.arguments, result.parameter, &Argument::name))
                .first);
      } else if (result.delivery == Result::Delivery::Returned) {
        returned = true;
        values.push_back(result_value(type, "result"));
      } else {
        const std::string name = fmt::format("out{}", values.size());
        outs += fmt::format("{} := core.Out[{}](call)\n", name, written_type(type));
        arguments.push_back(fmt::format("unsafe.Pointer({})", name));
        values.push_back(result_value(type, "*" + name));
      }
    }
    if (values.empty()) values.emplace_back("c.Err()");

    std::string call = fmt::format("abi.{}({})", abi_name(function), fmt::join(arguments, ", "));
    call = returned
               ? "result := " + call
               : fmt::format("call.Check({}{})", call, function.c.returns == "bool" ? "" : " != 0");
    return fmt::format(
        "{}{}{}{}\n{}return {}\n", before_, beginning(), outs, call,
        kept_.empty() ? "" : fmt::format("core.KeepAlive({})\n", fmt::join(kept_, ", ")),
        fmt::join(values, ", "));
  }

  const Wrapper& wrapper_;
  const Model& model_;
  std::string root_;  // what qualifies a name of the root package
  std::string receiver_;
  std::string before_;             // statements that run before the context is taken
  std::vector<std::string> kept_;  // what the collector must not free during the call
};

}  // namespace

std::string go_function(const Wrapper& wrapper, const Model& model, Names& names) {
  return Writer(wrapper, model).function(names);
}

}  // namespace torchc::generator
