#include "runtime/tuning/effects.h"

#include <algorithm>

#include "analysis/pointer_roots.h"

namespace tilec::tuning {
namespace {

void extend(Reach& reach, const analysis::Roots& roots) {
  for (const int parameter : roots.parameters) reach.parameters[parameter] = true;
  if (roots.is_unknown) reach = {std::vector<bool>(reach.parameters.size(), true), true};
}

bool rounds_coarsely(const ir::Op& op) {
  if (op.opcode == ir::Opcode::Dot && op.attribute("tf32") != 0) return true;
  return std::ranges::any_of(op.results, [](const auto& result) {
    return ir::is_float(result->type.element) && ir::bit_width(result->type.element) < 32;
  });
}

}  // namespace

Effects effects_of(const ir::Function& function) {
  using ir::Opcode;
  const analysis::PointerRoots pointers(function);
  const Reach nothing{std::vector<bool>(function.parameters.size())};
  Effects effects{nothing, nothing};
  ir::walk(function.body, [&](const ir::Op& op) {
    effects.has_asserts |= op.opcode == Opcode::Assert;
    effects.rounds_coarsely |= rounds_coarsely(op);
    const ir::Effect effect = ir::info(op.opcode).effect;
    if (effect != ir::Effect::Reads && effect != ir::Effect::Writes) return;
    // Every operation on memory takes its pointer first.
    if (op.operands.empty() || op.operands[0]->type.element != ir::Element::Pointer) return;
    const analysis::Roots& roots = pointers.roots(op.operands[0]);
    if (op.opcode != Opcode::Store && op.opcode != Opcode::AtomicStore) extend(effects.reads, roots);
    if (effect == ir::Effect::Writes && op.opcode != Opcode::AtomicLoad) extend(effects.writes, roots);
  });
  return effects;
}

}  // namespace tilec::tuning
