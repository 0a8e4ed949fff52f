#include "model/formula.h"

#include <fmt/ranges.h>

#include <charconv>
#include <unordered_map>

#include "print/repr.h"

namespace torchc::model {
namespace {

struct Infix {
  std::string_view sign;
  std::string_view function;
  int precedence;
};

constexpr int kNotPrecedence = 3;
constexpr int kSignPrecedence = 11;
constexpr int kAtomPrecedence = 13;

// A sign comes before any that it starts with.
constexpr Infix kInfixes[] = {
    {"or", "or_", 1},       {"and", "and_", 2},   {"<<", "lshift", 8}, {">>", "rshift", 8},
    {"==", "eq", 4},        {"!=", "ne", 4},      {"<=", "le", 4},     {">=", "ge", 4},
    {"<", "lt", 4},         {">", "gt", 4},       {"|", "or_", 5},     {"^", "xor", 6},
    {"&", "and_", 7},       {"+", "add", 9},      {"-", "sub", 9},     {"**", "pow", 12},
    {"//", "floordiv", 10}, {"/", "truediv", 10}, {"*", "mul", 10},    {"%", "mod", 10}};

std::string_view arithmetic_name(std::string_view function) {
  static const std::unordered_map<std::string_view, std::string_view> kRenamed = {
      {"Abs", "abs"},
      {"Add", "add"},
      {"CeilToInt", "ceil"},
      {"CleanDiv", "floordiv"},
      {"FloatPow", "pow"},
      {"FloatTrueDiv", "truediv"},
      {"FloorDiv", "floordiv"},
      {"FloorToInt", "floor"},
      {"IntTrueDiv", "truediv"},
      {"Max", "max"},
      {"Min", "min"},
      {"Mod", "mod"},
      {"Mul", "mul"},
      {"Pow", "pow"},
      {"PowByNatural", "pow"},
      {"PythonMod", "mod"},
      {"Rational", "truediv"},
      {"ToFloat", "float"},
      {"TruncToInt", "trunc"},
      {"cast_symbool_to_symint_guardless", "int"},
      {"ceiling", "ceil"}};
  for (const std::string_view prefix : {"math.", "torch.sym_", "torch._sym_"}) {
    if (function.starts_with(prefix)) return function.substr(prefix.size());
  }
  const auto renamed = kRenamed.find(function);
  return renamed == kRenamed.end() ? function : renamed->second;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

}  // namespace

class Formula::Parser {
 public:
  Parser(std::string_view text, const Parameters& parameters, Symbols& symbols, Formula& formula)
      : whole_(text), rest_(text), parameters_(parameters), symbols_(symbols), formula_(formula) {}

  std::string parse() {
    if (whole_.size() > kMaxLength) refuse(fmt::format("it is over {} bytes long", kMaxLength));
    Phrase phrase = expression(0);
    if (!peek().empty()) refuse("it goes on after its end");
    return std::move(phrase.text);
  }

 private:
  // What has been parsed, written again with no more brackets than it needs.
  struct Phrase {
    std::string text;
    int precedence = kAtomPrecedence;

    [[nodiscard]] std::string within(int outer) const {
      return precedence < outer ? "(" + text + ")" : text;
    }
  };

  [[noreturn]] void refuse(std::string_view reason) const {
    fail(ErrorKind::NotImplemented, "cannot evaluate the condition on its inputs `{:.200}`: {}",
         whole_, reason);
  }

  std::string_view peek() {
    while (rest_.starts_with(' ') || rest_.starts_with('\n')) rest_.remove_prefix(1);
    return rest_;
  }

  bool comes(std::string_view token) {
    if (!peek().starts_with(token)) return false;
    const bool word_goes_on = rest_.size() > token.size() && is_name_letter(rest_[token.size()]);
    return !word_goes_on || !is_name_letter(token.back());
  }

  bool take(std::string_view token) {
    if (!comes(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("it lacks a `{}`", token));
  }

  std::string_view take_start(size_t length) {
    const std::string_view start = rest_.substr(0, length);
    rest_.remove_prefix(start.size());
    return start;
  }

  std::string_view name() {
    peek();
    return take_start(std::ranges::find_if_not(rest_, is_name_letter) - rest_.begin());
  }

  // A string or a number.
  Value literal() {
    for (const std::string_view quote : {"'", "\""}) {
      if (!take(quote)) continue;
      const std::string_view text = take_start(rest_.find(quote));
      expect(quote);
      return text;
    }
    const char* const start = std::to_address(rest_.begin());
    const char* const end = start + rest_.size();
    int64_t whole = 0;
    double real = 0;
    const auto as_whole = std::from_chars(start, end, whole);
    const auto as_real = std::from_chars(start, end, real);
    if (as_real.ec != std::errc()) refuse("it lacks a number");
    take_start(as_real.ptr - start);
    return as_whole.ec == std::errc() && as_whole.ptr == as_real.ptr ? Value(whole) : Value(real);
  }

  const graph::Arithmetic& apply(std::string_view function) {
    const graph::Arithmetic* arithmetic = graph::find_arithmetic(function);
    if (arithmetic == nullptr) refuse(fmt::format("the function {:.50} is unknown", function));
    formula_.steps_.push_back({.kind = Step::Kind::Apply, .arithmetic = arithmetic});
    return *arithmetic;
  }

  Phrase number(const Value& value) {
    formula_.steps_.push_back({.kind = Step::Kind::Number, .number = value.to_scalar()});
    return {print::repr(value)};
  }

  static void extend(Phrase& left, const Infix& infix, const Phrase& right) {
    if (left.precedence < infix.precedence) left.text = left.within(infix.precedence);
    left.text += fmt::format(" {} {}", infix.sign, right.within(infix.precedence + 1));
    left.precedence = infix.precedence;
  }

  Phrase expression(int lowest) {
    if (++depth_ > kMaxDepth) refuse(fmt::format("it nests more than {} deep", kMaxDepth));
    Phrase left = prefixed();
    while (true) {
      const Infix* infix =
          std::ranges::find_if(kInfixes, [&](const Infix& each) { return comes(each.sign); });
      if (infix == std::end(kInfixes) || infix->precedence < lowest) break;
      take(infix->sign);
      extend(left, *infix, expression(infix->precedence + (infix->sign == "**" ? 0 : 1)));
      apply(infix->function);
    }
    if (lowest == 0 && take("if")) left = choice(left);
    --depth_;
    return left;
  }

  // `chosen if condition else other`, whose parts come in another order than `ite` takes them.
  Phrase choice(const Phrase& chosen) {
    std::vector<Step>& steps = formula_.steps_;
    const size_t middle = steps.size();
    size_t start = middle;
    for (size_t missing = 1; missing > 0; --missing) {
      if (steps[--start].arithmetic != nullptr) missing += steps[start].arithmetic->arity;
    }
    const Phrase condition = expression(1);
    std::rotate(steps.data() + start, steps.data() + middle, steps.data() + steps.size());
    expect("else");
    const Phrase other = expression(0);
    apply("ite");
    return {fmt::format("{} if {} else {}", chosen.within(1), condition.within(1), other.text), 0};
  }

  Phrase prefixed() {
    for (const Infix& prefix :
         {Infix{"not ", "not", kNotPrecedence}, Infix{"-", "neg", kSignPrecedence}}) {
      if (!take(prefix.sign.substr(0, prefix.sign.find(' ')))) continue;
      const Phrase operand = expression(prefix.precedence);
      apply(prefix.function);
      return {std::string(prefix.sign) + operand.within(prefix.precedence), prefix.precedence};
    }
    if (take("(")) return bracketed();
    if (!rest_.empty() && is_digit(rest_[0])) return number(literal());
    if (take("True")) return number(true);
    if (take("False")) return number(false);
    if (take("math.inf")) return number(std::numeric_limits<double>::infinity());
    if (take("L")) return input();
    if (take("Symbol")) return symbol();
    std::string function(name());
    while (take(".")) function.append(".").append(name());
    expect("(");
    return function == "Integer" ? bracketed() : call(arithmetic_name(function));
  }

  Phrase bracketed() {
    Phrase inner = expression(0);
    expect(")");
    return inner;
  }

  Phrase call(std::string_view function) {
    std::vector<Phrase> arguments;
    do {
      arguments.push_back(expression(0));
    } while (take(","));
    expect(")");
    const size_t arity = apply(function).arity;
    const bool takes_many =
        function == "add" || function == "mul" || function == "max" || function == "min";
    if (arguments.size() < arity || (arguments.size() > arity && !takes_many)) {
      refuse(fmt::format("{} takes {} arguments", function, arity));
    }
    for (size_t done = arity; done < arguments.size(); ++done) apply(function);

    const Infix* infix = std::ranges::find(kInfixes, function, &Infix::function);
    Phrase phrase = arguments[0];
    for (const Phrase& next : c10::ArrayRef(arguments).slice(1)) {
      if (infix != std::end(kInfixes)) {
        extend(phrase, *infix, next);
      } else {
        phrase.text += ", " + next.text;
      }
    }
    if (infix != std::end(kInfixes)) return phrase;
    return {fmt::format("{}({})", function, phrase.text)};
  }

  // `Symbol('s0', positive=True, integer=True)`
  Phrase symbol() {
    expect("(");
    const std::string label = literal().to_string();
    take_start(rest_.find(')'));
    expect(")");
    const size_t place = symbols_.try_emplace(label, symbols_.size()).first->second;
    formula_.steps_.push_back({.kind = Step::Kind::Symbol, .place = place});
    formula_.symbols_.push_back(place);
    return {label};
  }

  // `L['batch']['image'].size()[0]`
  Phrase input() {
    Value::Items keys;
    Step step{.kind = Step::Kind::Input};
    std::string property;
    while (step.kind == Step::Kind::Input) {
      if (take("[")) {
        keys.push_back(literal());
        expect("]");
      } else if (take(".storage_offset()")) {
        step.kind = Step::Kind::Offset;
        property = ".storage_offset()";
      } else if (const bool is_size = take(".size()["); is_size || take(".stride()[")) {
        step = {.kind = is_size ? Step::Kind::Size : Step::Kind::Stride,
                .number = literal().to_int()};
        property = fmt::format(".{}({})", is_size ? "size" : "stride", step.number.toLong());
        expect("]");
      } else if (take(".")) {
        keys.emplace_back(name());
      } else {
        break;
      }
    }
    const std::optional<size_t> leaf = keys.empty() ? std::nullopt : parameters_.find_leaf(keys);
    if (!leaf) refuse("it names no input");
    step.place = *leaf;
    formula_.steps_.push_back(step);
    return {parameters_.leaf_paths()[*leaf] + property};
  }

  std::string_view whole_;
  std::string_view rest_;
  const Parameters& parameters_;
  Symbols& symbols_;
  Formula& formula_;
  int depth_ = 0;
};

Formula::Formula(int64_t number)
    : steps_{{.kind = Step::Kind::Number, .number = number}}, text_(std::to_string(number)) {}

Formula::Formula(std::string_view text, const Parameters& parameters, Symbols& symbols) {
  text_ = Parser(text, parameters, symbols, *this).parse();
  std::ranges::sort(symbols_);
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end()), symbols_.end());
}

c10::Scalar Formula::evaluate(c10::ArrayRef<Value> leaves,
                              c10::ArrayRef<std::optional<int64_t>> symbols) const {
  c10::SmallVector<c10::Scalar, 8> stack;
  for (const Step& step : steps_) {
    const auto tensor = [&]() -> const at::Tensor& { return leaves[step.place].to_tensor(); };
    switch (step.kind) {
      case Step::Kind::Number: stack.push_back(step.number); break;
      case Step::Kind::Symbol: stack.emplace_back(symbols[step.place].value()); break;
      case Step::Kind::Input: stack.push_back(leaves[step.place].to_scalar()); break;
      case Step::Kind::Size: stack.emplace_back(tensor().size(step.number.toLong())); break;
      case Step::Kind::Stride: stack.emplace_back(tensor().stride(step.number.toLong())); break;
      case Step::Kind::Offset: stack.emplace_back(tensor().storage_offset()); break;
      case Step::Kind::Apply: {
        const size_t first = stack.size() - step.arithmetic->arity;
        stack[first] = step.arithmetic->apply(c10::ArrayRef<c10::Scalar>(stack).slice(first));
        stack.resize(first + 1);
      }
    }
  }
  return stack.back();
}

}  // namespace torchc::model
