// The expressions written here call the helpers of bindings/rust/torchc/src/boundary.rs.
#include "bindings/rust_function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "text.h"
#include "types.h"

namespace torchc::generator {
namespace {

using enum TypeInfo::Passing;

// What a caller must promise, for the functions through which a program could race or run anything.
std::string safety_rule(const Schema& schema) {
  static const std::string kAlone =
      "No other thread may be using the library: LibTorch reads this setting without a lock.";
  static const std::string kNative = "The file's native code runs, and must be sound.";
  static const std::string kMapped = "While a result lives, nothing else may write to the file.";
  static const std::string kPacked =
      "The result's bytes are a C++ object, so nothing may write to them.";
  static const std::map<std::string, std::string> kRules = {
      {"aten::fbgemm_pack_gemm_matrix_fp16", kPacked},
      {"aten::fbgemm_pack_quantized_matrix", kPacked},
      {"aten::from_file", kMapped},
      {"autograd::set_detect_anomaly", kAlone},
      {"dispatch::call", "The operator may be an internal one, which trusts its arguments."},
      {"dispatch::load_library", kNative},
      {"io::load_mapped", kMapped},
      {"model::load_aoti", kNative},
      {"runtime::set_tf32_allowed", kAlone},
      {"runtime::set_default_dtype", kAlone},
      {"runtime::set_deterministic", kAlone}};
  const auto found = kRules.find(schema.name_space + "::" + schema.name);
  return found == kRules.end() ? "" : found->second;
}

std::string identifier(const std::string& name) {
  static const std::set<std::string> kKeywords = {
      "as",  "async", "box", "const",  "fn",     "gen",  "in",     "loop", "match",
      "mod", "move",  "ref", "static", "struct", "type", "unsafe", "use",  "where"};
  const std::string text = snake_case(name);
  return kKeywords.contains(text) ? "r#" + text : text;
}

std::string local_name(const std::string& name) {
  static const std::set<std::string> kTaken = {"ctx", "options", "result", "self"};
  return kTaken.contains(name) ? name + "_" : identifier(name);
}

std::string item_type(const TypeInfo& type) {
  if (type.passing == Plain) {
    if (type.c_type == "bool") return "bool";
    return type.c_type == "double" ? "f64" : "i64";
  }
  return type.c_type == "char" ? "String" : type_name(type);
}

std::string literal(const Literal& value, const TypeInfo& type) {
  if (value.kind == Literal::Kind::String) return quote(value.text);
  if (value.kind == Literal::Kind::Name) return type_name(type) + "::" + pascal_case(value.text);
  std::string text = value.text;
  std::string kind = value.kind == Literal::Kind::Int ? "Int" : "Float";
  if (value.kind == Literal::Kind::Bool) {
    text = snake_case(text);
    kind = "Bool";
  } else if (text.ends_with("inf")) {
    text = text.starts_with('-') ? "f64::NEG_INFINITY" : "f64::INFINITY";
  } else if (text.ends_with('.')) {
    text += "0";
  } else if (type.c_type == "double" && value.kind == Literal::Kind::Int) {
    text += ".0";
  }
  return type.name == "Scalar" ? fmt::format("Scalar::{}({})", kind, text) : text;
}

std::string tuple(const std::vector<std::string>& items) {
  return items.size() == 1 ? items[0] : fmt::format("({})", fmt::join(items, ", "));
}

class Writer {
 public:
  Writer(const Wrapper& wrapper, const Model& model)
      : wrapper_(wrapper),
        model_(model),
        rule_(safety_rule(wrapper.function->schema)),
        in_impl_(wrapper.owner != nullptr && wrapper.owner->name != "Context") {}

  RustItems items(Names& names) {
    const std::string name = snake_case(wrapper_.name);
    const std::string scope = in_impl_ ? type_name(*wrapper_.owner) + "::" : "";
    names.claim(scope + name, wrapper_.origin());
    const Function& function = *wrapper_.function;
    const std::string doc =
        fmt::format("/// `{}`\n{}", function.schema.text,
                    function.doc.empty() ? "" : "///\n" + wrap(function.doc, "/// "));
    if (wrapper_.defaulted.empty()) return {definition(doc, name, "", body())};

    const std::string full = name.ends_with('_') ? name + "with_" : name + "_with";
    names.claim(scope + full, wrapper_.origin());
    std::vector<std::string> passed;
    if (wrapper_.receiver != nullptr) passed.emplace_back("self");
    for (const Argument& argument : wrapper_.required) passed.push_back(local_name(argument.name));
    passed.emplace_back("Default::default()");
    std::string forward =
        fmt::format("{}{}({})", in_impl_ ? "Self::" : "", full, fmt::join(passed, ", "));
    if (!rule_.empty()) forward = "unsafe { " + forward + " }";
    const bool plain = wrapper_.takes_plain_options();
    return {definition(doc, name, "", forward) +
                definition(fmt::format("/// `{}` with its optional arguments.\n", name), full,
                           plain ? "Options" : wrapper_.options_name(), body()),
            plain ? "" : options_struct(scope + full, names)};
  }

 private:
  [[nodiscard]] const TypeInfo& info(const Type& type) const { return type_info(model_, type); }

  // A method's `path` leads to a module's child.
  [[nodiscard]] bool is_file_name(const Argument& argument) const {
    static const std::set<std::string> kNames = {"filename", "log_dir", "path"};
    return argument.type.base == "str" && !argument.type.optional && !argument.default_value &&
           kNames.contains(argument.name) && (!in_impl_ || wrapper_.owner->name != "Module");
  }

  // A parameter is generic where that spares the caller a conversion; a field cannot be.
  [[nodiscard]] std::string argument_type(const Type& type, bool field) const {
    const TypeInfo& item = info(type);
    const std::string borrow = field ? "&'a " : "&";
    const bool generic = !field && !type.optional && !type.optional_elements;
    std::string text = item_type(item);
    if (item.name == "Options") return field ? "Options<'a>" : "Options";
    if (item.c_type == "char") {
      text = borrow + "str";
    } else if (item.name == "Value") {
      text = generic && !type.list ? "impl Encode" : borrow + "dyn Encode";
    } else if (item.passing == Handle) {
      text = generic && type.list ? "impl Borrow<" + text + ">" : borrow + text;
    } else if (item.name == "Scalar" && generic && !type.list) {
      text = "impl Into<Scalar>";
    }
    if (type.optional_elements) text = "Option<" + text + ">";
    if (type.list) text = borrow + "[" + text + "]";
    return type.optional ? "Option<" + text + ">" : text;
  }

  [[nodiscard]] std::string default_of(const Argument& argument) const {
    const TypeInfo& type = info(argument.type);
    const Literal value = resolved_default(argument, model_);
    if (type.name == "Options") return "Options::default()";
    if (value.kind == Literal::Kind::None) return "None";
    std::vector<std::string> items;
    for (const Literal& item : items_of(value)) items.push_back(literal(item, type));
    const std::string text =
        argument.type.list ? fmt::format("&[{}]", fmt::join(items, ", ")) : items.at(0);
    return argument.type.optional ? "Some(" + text + ")" : text;
  }

  std::string options_struct(const std::string& function_name, Names& names) const {
    const std::string name = wrapper_.options_name();
    names.claim(name, wrapper_.origin());
    std::string fields;
    std::string defaults;
    for (const Argument& argument : wrapper_.defaulted) {
      const std::string field = identifier(argument.name);
      names.claim(fmt::format("{}.{}", name, field), wrapper_.origin());
      fields += fmt::format("/// By default `{}`.\npub {}: {},\n", default_of(argument), field,
                            argument_type(argument.type, true));
      defaults += fmt::format("{}: {},", field, default_of(argument));
    }
    const bool borrows = fields.find("'a") != std::string::npos;
    return fmt::format(
        "\n/// The optional arguments of `{1}`.\n#[derive(Clone, Copy, Debug)]\npub struct {0}{2} "
        "{{\n{3}}}\n\n"
        "impl Default for {0}{4} {{\n#[inline]\nfn default() -> Self {{ Self {{ {5} }} }}\n}}\n",
        name, function_name, borrows ? "<'a>" : "", fields, borrows ? "<'_>" : "", defaults);
  }

  // What the caller already holds is not returned, except the receiver, so that calls chain.
  [[nodiscard]] bool returns_receiver() const {
    const std::vector<Result>& results = wrapper_.function->results;
    return results.size() == 1 && results[0].delivery == Result::Delivery::InPlace &&
           wrapper_.receiver != nullptr && results[0].parameter == wrapper_.receiver->name;
  }

  [[nodiscard]] std::string result_types() const {
    if (returns_receiver()) return "&Self";
    std::vector<std::string> types;
    for (const Result& result : wrapper_.function->results) {
      if (result.delivery == Result::Delivery::InPlace) continue;
      const Type& type = result.declared.type;
      std::string text = item_type(info(type));
      if (type.optional_elements) text = fmt::format("Option<{}>", text);
      if (type.list) text = fmt::format("Vec<{}>", text);
      types.push_back(type.optional ? fmt::format("Option<{}>", text) : text);
    }
    return tuple(types);
  }

  // Inline functions cost the crate's build no code, and a program only those that it calls.
  [[nodiscard]] std::string definition(const std::string& doc, const std::string& name,
                                       const std::string& options, const std::string& code) const {
    Names names;
    std::vector<std::string> parameters;
    if (wrapper_.receiver != nullptr) parameters.emplace_back("&self");
    for (const Argument& argument : wrapper_.required) {
      names.claim(local_name(argument.name), argument.name + " of " + wrapper_.origin());
      parameters.push_back(local_name(argument.name) + ": " +
                           (is_file_name(argument) ? "impl AsRef<std::path::Path>"
                                                   : argument_type(argument.type, false)));
    }
    if (!options.empty()) parameters.push_back("options: " + options);
    return fmt::format("\n{}{}#[inline]\npub {}fn {}({}) -> Result<{}> {{\n{}\n}}\n", doc,
                       rule_.empty() ? "" : "///\n/// # Safety\n" + wrap(rule_, "/// "),
                       rule_.empty() ? "" : "unsafe ", identifier(name),
                       fmt::join(parameters, ", "), result_types(), code);
  }

  std::string list_arguments(const Argument& argument, std::string value) {
    const Type& type = argument.type;
    const TypeInfo& item = info(type);
    if (item.passing != Plain) {
      std::string convert = type.optional_elements ? "optional_handles" : "handles";
      if (item.passing == Handle)
        convert += fmt::format("::<{}{}>", item_type(item), type.optional_elements ? "" : ", _");
      if (item.passing != Handle) convert = item.name == "Scalar" ? "scalars" : "enums";
      if (item.c_type == "char") convert = "texts";
      if (item.name == "Value") convert = "values";
      const std::string name = local_name(argument.name);
      before_ += type.optional
                     ? fmt::format("let {} = {}.map(b::{}).transpose()?;\n", name, value, convert)
                     : fmt::format("let {} = b::{}({})?;\n", name, convert, value);
      value = type.optional ? name + ".as_deref()" : name;
    }
    return fmt::format(fmt::runtime(type.optional ? "b::items({0}), b::length({0})"
                                                  : "{0}.as_ptr(), {0}.len() as i64"),
                       value);
  }

  // Temporaries in these expressions live until the call has returned.
  std::string c_arguments(const Argument& declared) {
    if (&declared == wrapper_.receiver) return "self.raw()";
    const auto required = std::ranges::find(wrapper_.required, declared.name, &Argument::name);
    const bool field = required == wrapper_.required.end();
    const Argument& argument = field ? declared : *required;
    std::string value = field ? "options." + identifier(argument.name) : local_name(argument.name);
    if (field && wrapper_.takes_plain_options()) value = "options";
    if (argument.type.list) return list_arguments(argument, value);
    if (is_file_name(argument)) return fmt::format("b::path({}.as_ref())?.as_ptr()", value);

    const TypeInfo& type = info(argument.type);
    const auto choose = [&](const char* optional, const char* present) {
      return fmt::format(fmt::runtime(argument.type.optional ? optional : present), value);
    };
    if (type.name == "Options") return value + ".to_handle()?.raw()";
    if (type.name == "Value") return choose("b::optional_value({})?.raw()", "{}.encode()?.raw()");
    if (type.c_type == "char")
      return choose("b::optional_text({})?.as_ptr()", "b::text({})?.as_ptr()");
    if (type.name == "Scalar") {
      // NULL, the default, spares the library a conversion. Only integers compare exactly.
      if (field && !argument.type.optional && argument.default_value &&
          argument.default_value->kind == Literal::Kind::Int) {
        return fmt::format("b::optional(&{}.unless({}))", value, argument.default_value->text);
      }
      return choose("b::optional(&{}.map(Scalar::raw))", field ? "&{}.raw()" : "&{}.into().raw()");
    }
    if (type.passing == Handle) return choose("b::optional_handle({})", "{}.raw()");
    if (type.passing == Enum) return choose("b::optional(&{}.map(Into::into))", "{}.into()");
    return choose("b::optional(&{})", "{}");
  }

  // Takes ownership of a raw result, so that it is released even if another cannot be converted.
  [[nodiscard]] std::string owned(const Type& type, const std::string& raw) const {
    const TypeInfo& carrier = result_type(model_, type);
    return carrier.passing == Handle ? fmt::format("{}::from_raw({})", item_type(carrier), raw)
                                     : raw;
  }

  [[nodiscard]] std::string converted(const Type& type, const std::string& value) const {
    const TypeInfo& carrier = result_type(model_, type);
    if (type.list && type.base == "Tensor" && !type.optional_elements) {
      return fmt::format("b::{}tensors(&{})?", type.optional ? "optional_" : "", value);
    }
    if (carrier.name == "Value" && (type.base != "Value" || type.list || type.optional)) {
      return value + ".decode()?";
    }
    if (carrier.passing == Handle) return type.optional ? value + ".present()" : value;
    if (carrier.passing == Plain) return value;
    return fmt::format("{}::from_raw({}){}", item_type(carrier), value,
                       carrier.passing == Enum ? "?" : "");
  }

  std::string body() {
    const Function& function = *wrapper_.function;
    std::vector<std::string> arguments = {"ctx"};
    for (const Argument& argument : function.arguments) arguments.push_back(c_arguments(argument));
    std::string after;
    std::vector<std::string> values;
    for (const Result& result : function.results) {
      const Type& type = result.declared.type;
      if (result.delivery == Result::Delivery::Returned) {
        values.push_back(converted(type, owned(type, "result")));
      } else if (result.delivery == Result::Delivery::Written) {
        const std::string name = fmt::format("out{}", values.size());
        before_ += fmt::format("let mut {} = Default::default();\n", name);
        arguments.push_back("&mut " + name);
        if (owned(type, name) != name)
          after += fmt::format("let {} = {};\n", name, owned(type, name));
        values.push_back(converted(type, name));
      }
    }
    return fmt::format(
        "{}let ctx = b::context();\nlet result = unsafe {{ sys::{}({}) }};\n"
        "b::check(ctx, result{})?;\n{}Ok({})",
        before_, function.symbol, fmt::join(arguments, ", "),
        function.c.returns == "bool" ? "" : ".id != 0", after,
        returns_receiver() ? "self" : tuple(values));
  }

  const Wrapper& wrapper_;
  const Model& model_;
  std::string rule_;
  bool in_impl_;
  std::string before_;
};

}  // namespace

RustItems rust_function(const Wrapper& wrapper, const Model& model, Names& names) {
  return Writer(wrapper, model).items(names);
}

}  // namespace torchc::generator
