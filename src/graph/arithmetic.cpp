#include "graph/arithmetic.h"

#include <cmath>
#include <unordered_map>

#include "runtime/error.h"

namespace torchc::graph {
namespace {

using Number = c10::Scalar;
using Numbers = c10::ArrayRef<Number>;

bool are_whole(Numbers n) { return n[0].isIntegral(true) && n[1].isIntegral(true); }

void refuse_overflow(bool overflowed) {
  if (overflowed) fail(ErrorKind::Value, "a size does not fit in 64 bits");
}

int64_t product(int64_t left, int64_t right) {
  int64_t result = 0;
  refuse_overflow(__builtin_mul_overflow(left, right, &result));
  return result;
}

Number add(Numbers n) {
  if (!are_whole(n)) return n[0].toDouble() + n[1].toDouble();
  int64_t result = 0;
  refuse_overflow(__builtin_add_overflow(n[0].toLong(), n[1].toLong(), &result));
  return result;
}

Number multiply(Numbers n) {
  if (!are_whole(n)) return n[0].toDouble() * n[1].toDouble();
  return product(n[0].toLong(), n[1].toLong());
}

Number negate(Numbers n) { return multiply({n[0], -1}); }

double divisor(Numbers n) {
  if (n[1].toDouble() == 0) fail(ErrorKind::Value, "division by zero");
  return n[1].toDouble();
}

// It takes the divisor's sign.
Number modulo(Numbers n) {
  const auto floored = [](auto rest, auto by) {
    return rest != 0 && (rest < 0) != (by < 0) ? rest + by : rest;
  };
  const double by = divisor(n);
  if (!are_whole(n)) return floored(std::fmod(n[0].toDouble(), by), by);
  return by == -1 ? 0 : floored(n[0].toLong() % n[1].toLong(), n[1].toLong());
}

Number floor_divide(Numbers n) {
  const double by = divisor(n);
  if (!are_whole(n)) return std::round((n[0].toDouble() - modulo(n).toDouble()) / by);
  if (by == -1) return negate(n);
  const auto [quotient, rest] = std::div(n[0].toLong(), n[1].toLong());
  return quotient - int64_t{rest != 0 && (rest < 0) != (by < 0)};
}

Number power(Numbers n) {
  if (!are_whole(n) || n[1].toLong() < 0) return std::pow(n[0].toDouble(), n[1].toDouble());
  int64_t result = 1;
  int64_t base = n[0].toLong();
  for (int64_t exponent = n[1].toLong(); exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = product(result, base);
    if (exponent > 1) base = product(base, base);
  }
  return result;
}

int64_t shift_count(Numbers n) {
  if (n[1].toLong() < 0) fail(ErrorKind::Value, "a shift by a negative count");
  return n[1].toLong();
}

template <class Compare>
Number compare(Numbers n) {
  return are_whole(n) ? Compare()(n[0].toLong(), n[1].toLong())
                      : Compare()(n[0].toDouble(), n[1].toDouble());
}

template <class Combine>
Number bitwise(Numbers n) {
  const Number bits = Combine()(n[0].toLong(), n[1].toLong());
  return n[0].isBoolean() && n[1].isBoolean() ? Number(bits.toBool()) : bits;
}

// As torch.sym_max, a float if either is.
template <class Compare>
Number extreme(Numbers n) {
  const Number& chosen = compare<Compare>(n).toBool() ? n[0] : n[1];
  return are_whole(n) ? chosen : Number(chosen.toDouble());
}

template <double (*Round)(double)>
Number to_whole(Numbers n) {
  if (n[0].isIntegral(true)) return n[0].toLong();
  const double rounded = Round(n[0].toDouble());
  refuse_overflow(!(std::abs(rounded) < 0x1p63));
  return static_cast<int64_t>(rounded);
}

template <double (*Function)(double)>
Number real(Numbers n) {
  return Function(n[0].toDouble());
}

}  // namespace

const Arithmetic* find_arithmetic(std::string_view name) {
  static const std::unordered_map<std::string_view, Arithmetic> kByName = {
      {"add", {2, add}},
      {"sub", {2, [](Numbers n) { return add({n[0], negate(n[1])}); }}},
      {"mul", {2, multiply}},
      {"truediv", {2, [](Numbers n) { return Number(n[0].toDouble() / divisor(n)); }}},
      {"floordiv", {2, floor_divide}},
      {"mod", {2, modulo}},
      {"pow", {2, power}},
      {"lshift", {2, [](Numbers n) { return multiply({n[0], power({2, shift_count(n)})}); }}},
      {"rshift",
       {2,
        [](Numbers n) { return Number(n[0].toLong() >> std::min<int64_t>(shift_count(n), 63)); }}},
      {"neg", {1, negate}},
      {"pos", {1, [](Numbers n) { return n[0]; }}},
      {"abs", {1, [](Numbers n) { return n[0].toDouble() < 0 ? negate(n) : n[0]; }}},
      {"eq", {2, compare<std::equal_to<>>}},
      {"ne", {2, compare<std::not_equal_to<>>}},
      {"lt", {2, compare<std::less<>>}},
      {"le", {2, compare<std::less_equal<>>}},
      {"gt", {2, compare<std::greater<>>}},
      {"ge", {2, compare<std::greater_equal<>>}},
      {"and_", {2, bitwise<std::bit_and<>>}},
      {"or_", {2, bitwise<std::bit_or<>>}},
      {"xor", {2, bitwise<std::bit_xor<>>}},
      {"not", {1, [](Numbers n) { return Number(!n[0].toBool()); }}},
      {"ite", {3, [](Numbers n) { return n[0].toBool() ? n[1] : n[2]; }}},
      {"max", {2, extreme<std::greater<>>}},
      {"min", {2, extreme<std::less<>>}},
      {"float", {1, [](Numbers n) { return Number(n[0].toDouble()); }}},
      {"int", {1, to_whole<std::trunc>}},
      {"trunc", {1, to_whole<std::trunc>}},
      {"floor", {1, to_whole<std::floor>}},
      {"ceil", {1, to_whole<std::ceil>}},
      {"round", {1, to_whole<std::nearbyint>}},
      {"sqrt", {1, real<std::sqrt>}},
      {"log2", {1, real<std::log2>}},
      {"sin", {1, real<std::sin>}},
      {"cos", {1, real<std::cos>}},
      {"tan", {1, real<std::tan>}},
      {"asin", {1, real<std::asin>}},
      {"acos", {1, real<std::acos>}},
      {"atan", {1, real<std::atan>}},
      {"sinh", {1, real<std::sinh>}},
      {"cosh", {1, real<std::cosh>}},
      {"tanh", {1, real<std::tanh>}},
  };
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : &found->second;
}

}  // namespace torchc::graph
