// Checks each elementwise rule against brute force at 8 bits. Operands are sorted into classes by their low bits and
// sign; a rule gets what holds of a whole class, and what it concludes must hold for each pair of members.

#include "analysis/transfer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/builder.h"

namespace tilec::analysis {
namespace {

using ir::Element;
using ir::Opcode;

constexpr int kLength = 4;
using Group = std::array<std::int64_t, kLength>;

struct OperandClass {
  Facts facts;
  std::vector<Group> members;
};

ir::Type tile_of(Element element) { return {element, {kLength}}; }

/// Every group with this step, by the lowest `known` bits of its start and whether any element is negative.
std::vector<OperandClass> classes_of(int step, int known) {
  std::map<std::pair<std::uint64_t, bool>, std::vector<Group>> sorted;
  for (int start = 0; start < 256; ++start) {
    Group group;
    for (int k = 0; k < kLength; ++k) group[k] = static_cast<std::int8_t>(start + k * step);
    sorted[{LowBits::of(start, known).bits, std::ranges::min(group) < 0}].push_back(group);
  }
  std::vector<OperandClass> classes;
  for (const auto& [key, members] : sorted) {
    Facts facts{{127, -128}, {}, {{.run = {kLength, step, {known, key.first}}}}};
    for (const Group& group : members) {
      facts.bounds = {std::min(facts.bounds.least, std::ranges::min(group)),
                      std::max(facts.bounds.most, std::ranges::max(group))};
    }
    facts.settle(tile_of(Element::I8));
    classes.push_back({facts, members});
  }
  return classes;
}

bool matches(LowBits low, std::int64_t number) { return LowBits::of(number, low.count).bits == low.bits; }

bool holds(const Facts& facts, const Group& group, Element element) {
  const Run& run = facts.axes[0].run;
  const int width = ir::bit_width(element);
  for (int k = 0; k < kLength; ++k) {
    if (group[k] < facts.bounds.least || group[k] > facts.bounds.most || !matches(facts.low, group[k])) return false;
    const bool starts = (k & (run.length - 1)) == 0;
    if (!(starts ? matches(run.start, group[k]) : matches(LowBits::of(group[k - 1] + run.step, width), group[k])))
      return false;
  }
  return true;
}

/// Nothing where the result is unspecified.
std::optional<int> evaluate(Opcode opcode, int a, int b) {
  const int unsigned_a = a & 255;
  const int unsigned_b = b & 255;
  const bool divides = b != 0 && !(a == -128 && b == -1);
  const auto when = [](bool is_specified, auto result) {
    return is_specified ? std::optional<int>(result()) : std::nullopt;
  };
  switch (opcode) {
      // clang-format off
    case Opcode::Add: return a + b;
    case Opcode::Sub: return a - b;
    case Opcode::Mul: return a * b;
    case Opcode::SDiv: return when(divides, [&] { return a / b; });
    case Opcode::SRem: return when(divides, [&] { return a % b; });
    case Opcode::UDiv: return when(b != 0, [&] { return unsigned_a / unsigned_b; });
    case Opcode::URem: return when(b != 0, [&] { return unsigned_a % unsigned_b; });
    case Opcode::Shl: return when(unsigned_b < 8, [&] { return a << b; });
    case Opcode::AShr: return when(unsigned_b < 8, [&] { return a >> b; });
    case Opcode::LShr: return when(unsigned_b < 8, [&] { return unsigned_a >> b; });
    case Opcode::SMin: return std::min(a, b);
    case Opcode::SMax: return std::max(a, b);
    case Opcode::UMin: return std::min(unsigned_a, unsigned_b);
    case Opcode::UMax: return std::max(unsigned_a, unsigned_b);
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::Eq: return a == b;
    case Opcode::Slt: return a < b;
    case Opcode::Sle: return a <= b;
    case Opcode::Ult: return unsigned_a < unsigned_b;
    default: return unsigned_a <= unsigned_b;
      // clang-format on
  }
}

class BinaryRule : public testing::TestWithParam<Opcode> {
 protected:
  BinaryRule() {
    ir::Value* operand = region_.add_argument(tile_of(Element::I8));
    op_ = ir::Builder(region_).binary(GetParam(), operand, operand)->definition;
    for (int a = -128; a < 128; ++a) {
      for (int b = -128; b < 128; ++b) results_[(a & 255) << 8 | (b & 255)] = evaluate(GetParam(), a, b);
    }
  }

  void check(const OperandClass& left, const OperandClass& right) const {
    const Facts facts = elementwise_facts(*op_, std::array{&left.facts, &right.facts});
    for (const Group& a : left.members) {
      for (const Group& b : right.members) {
        Group result;
        bool is_specified = true;
        for (int k = 0; k < kLength; ++k) {
          const auto number = results_[(a[k] & 255) << 8 | (b[k] & 255)];
          is_specified = is_specified && number;
          result[k] = static_cast<std::int8_t>(number.value_or(0));
        }
        if (is_specified && !holds(facts, result, op_->result()->type.element)) {
          FAIL() << testing::PrintToString(a) << " and " << testing::PrintToString(b);
        }
      }
    }
  }

  void check_both_orders(const std::vector<OperandClass>& ones, const std::vector<OperandClass>& others) const {
    for (const OperandClass& one : ones) {
      for (const OperandClass& other : others) {
        check(one, other);
        check(other, one);
        if (HasFailure()) return;
      }
    }
  }

 private:
  ir::Region region_;
  const ir::Op* op_;
  std::vector<std::optional<int>> results_ = std::vector<std::optional<int>>(1 << 16);
};

TEST_P(BinaryRule, HoldsForARunAndAConstantGroup) {
  for (const int step : {1, -1, 2, 0}) {
    for (const auto& [of_run, of_constant] : {std::pair{0, 8}, {1, 3}, {2, 8}, {3, 2}, {4, 4}}) {
      check_both_orders(classes_of(step, of_run), classes_of(0, of_constant));
    }
  }
}

TEST_P(BinaryRule, HoldsForTwoRuns) {
  for (const int step : {1, -1, 100}) check_both_orders(classes_of(1, 3), classes_of(step, 2));
}

INSTANTIATE_TEST_SUITE_P(At8Bits, BinaryRule,
                         testing::Values(Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::SDiv, Opcode::UDiv,
                                         Opcode::SRem, Opcode::URem, Opcode::Shl, Opcode::AShr, Opcode::LShr,
                                         Opcode::SMin, Opcode::SMax, Opcode::UMin, Opcode::UMax, Opcode::And,
                                         Opcode::Or, Opcode::Xor, Opcode::Eq, Opcode::Slt, Opcode::Sle, Opcode::Ult,
                                         Opcode::Ule),
                         [](const auto& test) { return std::string(ir::info(test.param).name); });

TEST(CastRule, ExtensionsHoldForEveryStepAndStart) {
  ir::Region region;
  ir::Value* operand = region.add_argument(tile_of(Element::I8));
  for (const Opcode opcode : {Opcode::SExt, Opcode::ZExt}) {
    const ir::Op& op = *ir::Builder(region).cast(opcode, operand, Element::I16)->definition;
    for (int step = -128; step < 128; ++step) {
      for (int known = 0; known <= 8; ++known) {
        for (const OperandClass& source : classes_of(step, known)) {
          const Facts facts = elementwise_facts(op, std::array{&source.facts});
          for (Group group : source.members) {
            for (std::int64_t& number : group) number = opcode == Opcode::ZExt ? number & 255 : number;
            ASSERT_TRUE(holds(facts, group, Element::I16)) << testing::PrintToString(group);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace tilec::analysis
