#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "ir/float_format.h"
#include "tests/codegen/compiled_operation.h"

namespace tilec::codegen {
namespace {

using ir::Element;
using ir::Opcode;
using tests::Bits;
using tests::CompiledOperation;
using Exact = long double;

struct MathFunction {
  Opcode opcode;
  /// The language's bound, in ulp.
  double bound;
  Exact (*exact)(Exact, Exact);
};

constexpr MathFunction kFunctions[] = {
    {Opcode::Round, 0, [](Exact x, Exact) { return std::round(x); }},
    {Opcode::FMod, 0, [](Exact x, Exact y) { return std::fmod(x, y); }},
    {Opcode::Rsqrt, 4, [](Exact x, Exact) { return 1 / std::sqrt(x); }},
    {Opcode::Exp, 4, [](Exact x, Exact) { return std::exp(x); }},
    {Opcode::Exp2, 4, [](Exact x, Exact) { return std::exp2(x); }},
    {Opcode::Expm1, 4, [](Exact x, Exact) { return std::expm1(x); }},
    {Opcode::Log, 4, [](Exact x, Exact) { return std::log(x); }},
    {Opcode::Log2, 4, [](Exact x, Exact) { return std::log2(x); }},
    {Opcode::Log1p, 4, [](Exact x, Exact) { return std::log1p(x); }},
    {Opcode::Sin, 4, [](Exact x, Exact) { return std::sin(x); }},
    {Opcode::Cos, 4, [](Exact x, Exact) { return std::cos(x); }},
    {Opcode::Tanh, 4, [](Exact x, Exact) { return std::tanh(x); }},
    {Opcode::Sigmoid, 4, [](Exact x, Exact) { return 1 / (1 + std::exp(-x)); }},
    {Opcode::Tan, 16, [](Exact x, Exact) { return std::tan(x); }},
    {Opcode::Erf, 16, [](Exact x, Exact) { return std::erf(x); }},
    {Opcode::Pow, 16, [](Exact x, Exact y) { return std::pow(x, y); }},
    {Opcode::Atan2, 16, [](Exact x, Exact y) { return std::atan2(x, y); }},
};

constexpr int kSamples = 20000;

template <typename Real>
class Accuracy {
 public:
  static constexpr Element kElement = sizeof(Real) == 4 ? Element::F32 : Element::F64;
  using Limits = std::numeric_limits<Real>;

  /// Every pair of special values, then pairs from the whole range and from where the functions are hard.
  Accuracy() {
    std::vector<double> special = {
        0, 1, 0.5, 2, 3, Limits::infinity(), Limits::denorm_min(), Limits::min(), Limits::max()};
    for (std::size_t k = special.size(); k-- > 0;) special.push_back(-special[k]);
    special.push_back(Limits::quiet_NaN());
    for (const double x : special) {
      for (const double y : special) add(x, y);
    }
    while (x_.size() < kSamples) {
      const double x = some_number();
      add(x, some_number());
      const double power = uniform(kLowest - 2, Limits::max_exponent + 1);
      add(std::abs(x), power / std::log2(std::abs(x)));
      add(random_() % 2 == 0 ? power : power * std::numbers::ln2, std::round(uniform(-5, 5)));
    }
  }

  void check(const MathFunction& function, const CompiledOperation::Setting& setting) const {
    const Bits results = CompiledOperation(function.opcode, kElement, kElement, setting)(x_, y_);
    std::vector<double> errors;
    for (std::size_t k = 0; k < x_.size(); ++k) {
      errors.push_back(error(decode(results[k]), function.exact(decode(x_[k]), decode(y_[k]))));
    }
    const std::size_t worst = std::ranges::max_element(errors) - errors.begin();
    EXPECT_LE(errors[worst], function.bound)
        << name_of(kElement) << " " << ir::info(function.opcode).name << " of " << decode(x_[worst]) << ", "
        << decode(y_[worst]) << " is " << decode(results[worst]);
  }

 private:
  static constexpr int kLowest = Limits::min_exponent - Limits::digits;

  static double decode(std::uint64_t bits) { return support::decode_float(ir::float_format(kElement), bits); }

  static double error(Exact got, Exact want) {
    if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want) ? 0 : INFINITY;
    if (want == 0) return got == 0 && std::signbit(got) == std::signbit(want) ? 0 : INFINITY;
    const Exact overflow = std::ldexp(Exact{1}, Limits::max_exponent);
    want = std::clamp(want, -overflow, overflow);
    const int last_place = std::max(std::ilogb(want) + 1 - Limits::digits, kLowest);
    return static_cast<double>(std::ldexp(std::abs(std::clamp(got, -overflow, overflow) - want), -last_place));
  }

  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  double some_number() {
    const double sign = random_() % 2 == 0 ? 1 : -1;
    switch (random_() % 5) {
      case 0:
        return sign * std::exp2(uniform(kLowest, Limits::max_exponent));
      case 1:
        return sign * std::exp2(uniform(-Limits::digits, Limits::digits));
      case 2:
        return sign * (1 + uniform(-1, 1) * std::exp2(uniform(-Limits::digits, 0)));
      case 3:
        return std::round(uniform(-2000, 2000)) * std::numbers::pi / 2;
      default:
        return uniform(-7, 7);
    }
  }

  void add(double x, double y) {
    x_.push_back(support::encode_float(ir::float_format(kElement), x));
    y_.push_back(support::encode_float(ir::float_format(kElement), y));
  }

  std::mt19937_64 random_{1};
  Bits x_;
  Bits y_;
};

void check_all(const CompiledOperation::Setting& setting) {
  const Accuracy<float> floats;
  const Accuracy<double> doubles;
  for (const MathFunction& function : kFunctions) {
    floats.check(function, setting);
    doubles.check(function, setting);
  }
}

TEST(MathFunctions, AreWithinBoundsOnVectors) { check_all({.target = {.has_ldexp = true}, .lanes = 8}); }

TEST(MathFunctions, AreWithinBoundsWithoutFusedMultiplyAdd) { check_all({.target = {.has_fma = false}, .lanes = 4}); }

// What is taken from libclc has no instruction of the GPU's own, so it runs on the host.
TEST(MathFunctions, AreWithinBoundsFromLibclcForNvptx) { check_all({.target = {.library = MathLibrary::ClcNvptx}}); }

TEST(MathFunctions, AreWithinBoundsFromLibclcForAmdgpu) { check_all({.target = {.library = MathLibrary::ClcAmdgpu}}); }

}  // namespace
}  // namespace tilec::codegen
