#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "bindings/languages.h"
#include "emitters.h"
#include "types.h"

using namespace torchc::generator;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

namespace {

constexpr const char* kTypes = R"(doc: Types.
entries:
  - {handle: Tensor, c_name: tensor, cpp: "at::Tensor", doc: A tensor.}
  - {handle: Value, c_name: value, cpp: Value, doc: A value.}
  - {handle: Options, c_name: options, cpp: Options, doc: Options.}
  - {handle: Module, c_name: module, cpp: Module, include: module.h, doc: A module.}
  - {enum: ScalarType, c_name: dtype, cpp: Dtype, doc: A dtype., values: {int64: [6, Long]}}
)";

Model model_of(const std::string& native, const std::string& lock,
               const std::string& entries = "  []") {
  return build_model(
      {.version = "1.0.0",
       .libtorch_version = "2.12.0",
       .native_functions = {"native.yaml", native},
       .lock = {"abi.lock", lock},
       .schemas = {
           {"types.yaml", kTypes},
           {"ours.yaml", "doc: Ours.\nnamespace: nn\nimplemented_in: nn\nentries:\n" + entries}}});
}

Model locked(const std::string& schema) {
  return model_of("- func: " + schema, "symbol aten::" + schema);
}

std::string prototype(const Model& model) {
  return c_prototype(model.functions.at(0).symbol, model.functions.at(0).c);
}

std::string text_of(const Files& files) {
  std::string text;
  for (const SourceFile& file : files) text += file.text;
  return text;
}

}  // namespace

TEST_CASE("every argument reaches the C signature") {
  CHECK(prototype(
            locked("add_.Tensor(Tensor(a!) self, Tensor? b, *, Scalar alpha=1) -> Tensor(a!)")) ==
        "torchc_tensor torchc_add__Tensor(torchc_context ctx, torchc_tensor self, torchc_tensor b, "
        "const torchc_scalar* alpha)");
  CHECK(prototype(locked("f(SymInt[2] k, float? eps, str default) -> (Tensor values, int)")) ==
        "bool torchc_f(torchc_context ctx, const int64_t* k, int64_t k_len, const double* eps, "
        "const char* default_, torchc_tensor* values_out, int64_t* result1_out)");
}

TEST_CASE("a factory's four options become one handle, and keep their defaults") {
  const Model model = locked(
      "f(*, ScalarType? dtype=long, int? layout=None, Device? device=None, bool? pin_memory=None) "
      "-> Tensor");
  CHECK(prototype(model) == "torchc_tensor torchc_f(torchc_context ctx, torchc_options options)");
  CHECK_THAT(text_of(emit_wrappers(model)),
             ContainsSubstring("options_.dtype.value_or(Dtype::Long)"));
}

TEST_CASE("a handle's name starts a constructor") {
  CHECK(prototype(model_of("[]", "", "  - module: Linear(int size, bool bias=True)")) ==
        "torchc_module torchc_nn_Linear(torchc_context ctx, int64_t size, bool bias)");
}

TEST_CASE("a default that LibTorch has gained is passed, and the signature stays") {
  const Model model =
      model_of("- func: f(int a, int[2] b=3, bool c=True) -> ()", "torchc_f aten::f(int a) -> ()");
  CHECK(prototype(model) == "bool torchc_f(torchc_context ctx, int64_t a)");
  CHECK_THAT(text_of(emit_wrappers(model)), ContainsSubstring("List<int64_t>{3, 3}, true)"));
}

TEST_CASE("a locked operator that LibTorch lacks or has changed is unavailable") {
  const std::string lock = "torchc_f aten::f(int a) -> ()";
  CHECK(model_of("[]", lock).functions.at(0).unavailable ==
        "aten::f does not exist in LibTorch 2.12.0");
  CHECK_THAT(model_of("- func: f(float a) -> ()", lock).functions.at(0).unavailable,
             ContainsSubstring("another signature"));
}

TEST_CASE("an operator outside the lock is listed, and an internal one is unstable") {
  const Model model = model_of("- func: f() -> ()\n- func: _g() -> ()", "");
  CHECK_THAT(text_of(emit_description(model)), ContainsSubstring("not in abi.lock"));
  CHECK_FALSE(model.functions.at(0).stable);
  CHECK_THAT(text_of(emit_lock(model)),
             ContainsSubstring("torchc_f aten::f() -> ()") && !ContainsSubstring("_g"));
}

TEST_CASE("a fault in the input is reported with its file and line") {
  const std::string first = "- func: _ok() -> ()\n";
  CHECK_THROWS_WITH(model_of(first + "- func: [unclosed\n", ""), StartsWith("native.yaml:3: "));
  CHECK_THROWS_WITH(model_of(first + "- func: f(int) -> ()", ""),
                    StartsWith("native.yaml:2: expected an argument name"));
  CHECK_THROWS_WITH(model_of(first + "- variants: method", ""),
                    "native.yaml:2: the entry has no 'func'");
  CHECK_THROWS_WITH(model_of(first + "- func: f(Widget w) -> ()", ""),
                    "native.yaml:2: f: unknown type 'Widget'");
  CHECK_THROWS_WITH(model_of(first + first, ""),
                    StartsWith("native.yaml:2: _ok is already declared"));
  CHECK_THROWS_WITH(model_of("just text", ""), StartsWith("native.yaml:1: "));
  CHECK_THROWS_WITH(model_of("[]", "\nx aten::f("), StartsWith("abi.lock:2: "));
  CHECK_THROWS_WITH(model_of("[]", "", "  - {func: f() -> (), docs: x}"),
                    "ours.yaml:5: unknown key 'docs'");
}

TEST_CASE("names that collide in C stop the generator") {
  CHECK_THROWS_WITH(model_of("- func: _a.b() -> ()\n- func: _a_b() -> ()", ""),
                    ContainsSubstring("_a_b collides with _a.b"));
  CHECK_THROWS_WITH(locked("tensor() -> ()"), ContainsSubstring("the type Tensor"));
  CHECK_THROWS_WITH(locked("f(int[] a, int a_len) -> ()"), ContainsSubstring("a_len"));
}

TEST_CASE("a schema's text cannot end its comment") {
  CHECK_THAT(text_of(emit_headers(locked("f(str a=\"*/\") -> ()"))),
             ContainsSubstring("a=\"* /\""));
}

TEST_CASE("a new name space and handle type reach Go and Rust") {
  const Model model = model_of("[]", "", R"(
  - {handle: Dial, c_name: radio_dial, cpp: Dial, doc: A dial.}
  - radio_dial: radio::FMTuner(float? band=88.5)
  - func: radio_dial::turn(Dial self, int[] steps) -> Dial?)");
  const std::string go = text_of(emit_go(model));
  CHECK_THAT(go, ContainsSubstring("package radio\n"));
  CHECK_THAT(go, ContainsSubstring("Band *float64 // default 88.5\nBandNone bool"));
  CHECK_THAT(go, ContainsSubstring("func (r RadioDial) Turn(c *Context, steps ...int)"));
  const std::string rust = text_of(emit_rust(model));
  CHECK_THAT(rust, ContainsSubstring("fm_tuner_with(options: FMTunerOptions)"));
  CHECK_THAT(rust, ContainsSubstring("turn(&self, steps: &[i64]) -> Result<Option<RadioDial>>"));
  CHECK_THAT(rust, ContainsSubstring("thread_bound!(RadioDial)"));
}

TEST_CASE("names that differ in C, but not in Go or Rust, stop the generator") {
  const Model model = model_of("[]", "", "  - func: max_pool() -> ()\n  - func: MaxPool() -> ()");
  for (const auto emit : {emit_go, emit_rust}) {
    CHECK_THROWS_WITH(emit(model), StartsWith("nn::MaxPool") && ContainsSubstring("nn::max_pool"));
  }
}
