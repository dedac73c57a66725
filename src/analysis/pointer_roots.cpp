#include "analysis/pointer_roots.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <utility>

#include "analysis/flow.h"

namespace tilec::analysis {
namespace {

using ir::Opcode;

bool is_pointer(const ir::Value* value) { return value->type.element == ir::Element::Pointer; }

/// Whether each pointer that the operation gives is one of its operands, or an offset from one.
bool derives_from_operands(const ir::Op& op) {
  switch (op.opcode) {
    case Opcode::Offset:
    case Opcode::Assume:
    case Opcode::Select:
    case Opcode::Pack:
    case Opcode::Broadcast:
    case Opcode::Reshape:
    case Opcode::Transpose:
    case Opcode::Remap:
    case Opcode::Gather:
    case Opcode::Shuffle:
    case Opcode::Exchange:
    case Opcode::Stage:
    case Opcode::Fetch:
      return true;
    case Opcode::Bitcast:
      return is_pointer(op.operands[0]);
    default:
      return false;
  }
}

/// Returns whether `into` grew.
bool merge(Roots& into, const Roots& from) {
  Roots both{.is_unknown = into.is_unknown || from.is_unknown};
  std::ranges::set_union(into.parameters, from.parameters, std::back_inserter(both.parameters));
  if (both == into) return false;
  into = std::move(both);
  return true;
}

}  // namespace

PointerRoots::PointerRoots(const ir::Function& function) : function_(&function) {
  std::unordered_map<const ir::Value*, std::vector<const ir::Value*>> derived;
  std::deque<const ir::Value*> pending;
  const auto seed = [&](const ir::Value* value, const Roots& roots) {
    if (!is_pointer(value)) return;
    roots_[value] = roots;
    pending.push_back(value);
  };
  const auto link = [&](const ir::Value* from, const ir::Value* to) {
    if (is_pointer(from) && is_pointer(to)) derived[from].push_back(to);
  };

  for (const auto& argument : function.body.arguments) seed(argument.get(), {.parameters = {argument->index}});
  ir::walk(function.body, [&](const ir::Op& op) {
    if (op.opcode == Opcode::If || op.opcode == Opcode::For || op.opcode == Opcode::While) {
      for_each_flow(op, link);
    } else if (derives_from_operands(op)) {
      for (const auto& result : op.results) {
        for (const ir::Value* operand : op.operands) link(operand, result.get());
      }
    } else {
      for (const auto& result : op.results) seed(result.get(), unknown_);
      for (const ir::Region& region : op.regions) {
        for (const auto& argument : region.arguments) seed(argument.get(), unknown_);
      }
    }
  });

  for (; !pending.empty(); pending.pop_front()) {
    const Roots& source = roots_[pending.front()];
    for (const ir::Value* value : derived[pending.front()]) {
      if (merge(roots_[value], source)) pending.push_back(value);
    }
  }
}

const Roots& PointerRoots::roots(const ir::Value* pointer) const {
  const auto found = roots_.find(pointer);
  return found == roots_.end() ? unknown_ : found->second;
}

bool PointerRoots::may_alias(const ir::Value* a, const ir::Value* b) const {
  const Roots& first = roots(a);
  const Roots& second = roots(b);
  if (first.is_unknown || second.is_unknown) return true;
  const auto is_shared = [&](int index) { return !function_->parameters[index].is_restrict; };
  if (std::ranges::any_of(first.parameters, is_shared) && std::ranges::any_of(second.parameters, is_shared))
    return true;
  return std::ranges::find_first_of(first.parameters, second.parameters) != first.parameters.end();
}

bool PointerRoots::is_invariant(const ir::Value* pointer) const {
  const Roots& found = roots(pointer);
  return !found.is_unknown && std::ranges::all_of(found.parameters, [&](int index) {
    const ir::Parameter& parameter = function_->parameters[index];
    return parameter.kind == ir::ParameterKind::Table || (parameter.is_restrict && parameter.is_read_only);
  });
}

}  // namespace tilec::analysis
