#include "codegen/gpu/index_bits.h"

#include <functional>
#include <optional>

#include "codegen/gpu/layouts.h"

namespace tilec::codegen::gpu {
namespace {

using ir::Opcode;

constexpr Bits kSign = Bits{1} << 31;
/// Operations looked at for one index.
constexpr int kBudget = 64;

Bits possible(const IndexBits& x) { return union_of(x.bases) | x.start | x.unknown; }

IndexBits transformed(IndexBits x, const std::function<Bits(Bits)>& linear) {
  for (Bits& basis : x.bases) basis = linear(basis);
  return {x.bases, linear(x.start), linear(x.unknown)};
}

IndexBits masked(const IndexBits& x, Bits mask) {
  return transformed(x, [mask](Bits bits) { return bits & mask; });
}

IndexBits exclusive_or(IndexBits a, const IndexBits& b) {
  for (std::size_t k = 0; k < a.bases.size(); ++k) a.bases[k] ^= b.bases[k];
  return {a.bases, a.start ^ b.start, a.unknown | b.unknown};
}

std::optional<IndexBits> with_constant(Opcode opcode, const IndexBits& a, Bits b) {
  const bool is_signed = opcode == Opcode::SDiv || opcode == Opcode::SRem || opcode == Opcode::AShr;
  if (is_signed && (possible(a) & kSign) != 0) return std::nullopt;
  const bool is_shift = opcode == Opcode::Shl || opcode == Opcode::AShr || opcode == Opcode::LShr;
  if (opcode == Opcode::And) return masked(a, b);
  if (is_shift ? b > 30 : !std::has_single_bit(b) || b == kSign) return std::nullopt;
  const int shift = is_shift ? static_cast<int>(b) : log2_of(b);
  switch (opcode) {
    case Opcode::Shl:
    case Opcode::Mul:
      return transformed(a, [shift](Bits bits) { return bits << shift; });
    case Opcode::AShr:
    case Opcode::LShr:
    case Opcode::SDiv:
    case Opcode::UDiv:
      return transformed(a, [shift](Bits bits) { return bits >> shift; });
    case Opcode::SRem:
    case Opcode::URem:
      return masked(a, b - 1);
    default:
      return std::nullopt;
  }
}

class Analysis {
 public:
  IndexBits of(const ir::Value* value) {
    const Bases zeros(log2_of(value->type.size()));
    if (const auto bits = ir::constant_bits(value)) return {zeros, static_cast<Bits>(*bits), 0};
    const bool visible = value->definition != nullptr && value->type.element == ir::Element::I32 && --budget_ > 0;
    const auto known = visible ? of_operation(*value->definition) : std::nullopt;
    return known.value_or(IndexBits{zeros, 0, ~Bits{0}});
  }

 private:
  std::optional<IndexBits> of_operation(const ir::Op& op) {
    const Bits all = all_bits(op.result()->type.shape);
    switch (op.opcode) {
      case Opcode::Range:
        if ((op.attribute("start") & all) != 0) return std::nullopt;
        return IndexBits{split_bits(all), op.attribute_as<Bits>("start"), 0};
      case Opcode::Reshape:
        return of(op.operands[0]);
      case Opcode::Broadcast:
        return moved(op, without_bits(all, stretched_bits(op)));
      case Opcode::Transpose:
        return moved(op, transposed_bits(op.operands[0]->type.shape, op.attribute_list()));
      default:
        if (!ir::is_elementwise(op.opcode) || op.operands.size() != 2) return std::nullopt;
        return of_binary(op);
    }
  }

  IndexBits moved(const ir::Op& op, const Bases& names) {
    IndexBits x = of(op.operands[0]);
    x.bases = compose(names, x.bases);
    return x;
  }

  std::optional<IndexBits> of_binary(const ir::Op& op) {
    const IndexBits a = of(op.operands[0]);
    const IndexBits b = of(op.operands[1]);
    const bool never_carries =
        (possible(a) & possible(b)) == 0 && (op.opcode == Opcode::Add || op.opcode == Opcode::Or);
    if (op.opcode == Opcode::Xor || never_carries) return exclusive_or(a, b);
    if (ir::constant_bits(op.operands[1])) return with_constant(op.opcode, a, b.start);
    const bool commutes = op.opcode == Opcode::And || op.opcode == Opcode::Mul;
    if (commutes && ir::constant_bits(op.operands[0])) return with_constant(op.opcode, b, a.start);
    return std::nullopt;
  }

  int budget_ = kBudget;
};

}  // namespace

IndexBits index_bits(const ir::Value* index) {
  const IndexBits x = Analysis().of(index);
  IndexBits known = masked(x, ~x.unknown);
  known.unknown = x.unknown;
  return known;
}

}  // namespace tilec::codegen::gpu
