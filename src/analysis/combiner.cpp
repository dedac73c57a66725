#include "analysis/combiner.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace tilec::analysis {
namespace {

using ir::Element;
using ir::Opcode;

constexpr std::array kCombiners = {Opcode::Add,  Opcode::Mul,  Opcode::And,  Opcode::Or,   Opcode::Xor,
                                   Opcode::SMin, Opcode::SMax, Opcode::UMin, Opcode::UMax, Opcode::FAdd,
                                   Opcode::FMul, Opcode::FMin, Opcode::FMax};

std::uint64_t bits_of_one(Element element) {
  switch (element) {
    case Element::F16:
      return 0x3C00;
    case Element::BF16:
      return 0x3F80;
    case Element::F32:
      return 0x3F80'0000;
    case Element::F64:
      return 0x3FF0'0000'0000'0000;
    default:
      support::internal_error("fmul of a type that has no arithmetic");
  }
}

}  // namespace

std::optional<Opcode> known_combiner(const ir::Region& region) {
  if (region.arguments.size() != 2 || region.ops.size() != 1) return std::nullopt;
  const ir::Op& op = *region.ops[0];
  if (std::ranges::count(kCombiners, op.opcode) == 0 || region.yields[0] != op.result()) return std::nullopt;
  if (!std::ranges::is_permutation(op.operands, region.argument_values())) return std::nullopt;
  return op.opcode;
}

std::uint64_t neutral_bits(Opcode combiner, Element element) {
  const std::uint64_t sign = std::uint64_t{1} << (ir::bit_width(element) - 1);
  switch (combiner) {
    case Opcode::Add:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::UMax:
      return 0;
    case Opcode::Mul:
      return 1;
    case Opcode::And:
    case Opcode::UMin:
      return sign | (sign - 1);
    case Opcode::SMax:
    case Opcode::FAdd:
      return sign;
    case Opcode::SMin:
    case Opcode::FMin:
    case Opcode::FMax:
      return sign - 1;
    case Opcode::FMul:
      return bits_of_one(element);
    default:
      support::internal_error("not a known combiner");
  }
}

}  // namespace tilec::analysis
