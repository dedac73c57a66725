#include "transform/accumulate_in_dots.h"

#include <cstddef>
#include <optional>
#include <unordered_map>

#include "ir/rewrite.h"

namespace tilec::transform {
namespace {

using ir::Opcode;

struct Product {
  const ir::Region* region = nullptr;
  int uses = 0;
};
using Products = std::unordered_map<const ir::Value*, Product>;

void find_products(const ir::Region& region, Products& products) {
  const auto count_uses = [&](const ir::Values& values) {
    for (const ir::Value* value : values) {
      if (ir::defined_by(value, Opcode::Dot) != nullptr) ++products[value].uses;
    }
  };
  for (const auto& op : region.ops) {
    count_uses(op->operands);
    for (const ir::Region& inner : op->regions) find_products(inner, products);
    if (op->opcode == Opcode::Dot && ir::constant_bits(op->operands[2]) == 0U) products[op->result()].region = &region;
  }
  count_uses(region.yields);
}

}  // namespace

bool accumulate_in_dots(ir::Function& function) {
  Products products;
  find_products(function.body, products);
  if (products.empty()) return false;

  bool has_changed = false;
  ir::rewrite(function.body, [&](ir::Builder& builder, ir::Op& op) -> std::optional<ir::Values> {
    // A floating product that was given to a variable is rounded there, and one from outside a loop must not be redone
    // on each trip.
    const auto is_free = [&](std::size_t operand) {
      if (op.opcode != Opcode::Add && !op.operands[operand]->name.empty()) return false;
      const auto found = products.find(op.operands[operand]);
      return found != products.end() && found->second.uses == 1 && found->second.region == &builder.region();
    };
    const auto accumulate = [&](std::size_t operand, ir::Value* onto) {
      const ir::Op& dot = *op.operands[operand]->definition;
      has_changed = true;
      builder.location = dot.location;
      return ir::Values{
          builder.value(Opcode::Dot, {dot.operands[0], dot.operands[1], onto}, onto->type, dot.attributes)};
    };
    if (op.opcode == Opcode::Add || op.opcode == Opcode::FAdd) {
      if (is_free(1)) return accumulate(1, op.operands[0]);
      if (is_free(0)) return accumulate(0, op.operands[1]);
    }
    if (op.opcode == Opcode::MulAdd && is_free(2)) {
      return accumulate(2, builder.binary(Opcode::FMul, op.operands[0], op.operands[1]));
    }
    return std::nullopt;
  });
  return has_changed;
}

}  // namespace tilec::transform
