#include "frontend/lower/access_promises.h"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace tilec::lower {

namespace {

using ir::Opcode;
using ir::Value;

/// For each value, those that an address in it may have been made from.
using Origins = std::unordered_multimap<const Value*, const Value*>;

void add_control_flow(Origins& origins, const ir::Op& op) {
  for (std::size_t k = 0; k < op.results.size(); ++k) {
    const auto add = [&](const Value* to, const Value* from) { origins.emplace(to, from); };
    if (op.opcode == Opcode::If) {
      for (const ir::Region& region : op.regions) add(op.result(k), region.yields[k]);
    } else if (op.opcode == Opcode::For) {
      add(op.result(k), op.regions[0].argument(k + 1));
      add(op.regions[0].argument(k + 1), op.operands[k + 3]);
      add(op.regions[0].argument(k + 1), op.regions[0].yields[k]);
    } else {
      add(op.result(k), op.regions[0].yields[k + 1]);
      add(op.regions[1].argument(k), op.regions[0].yields[k + 1]);
      add(op.regions[0].argument(k), op.operands[k]);
      add(op.regions[0].argument(k), op.regions[1].yields[k]);
    }
  }
}

bool can_hold_address(const Value* value) {
  return value->type.element == ir::Element::Pointer || value->type.element == ir::Element::I64;
}

void add_origins(Origins& origins, const ir::Op& op) {
  if (op.opcode == Opcode::If || op.opcode == Opcode::For || op.opcode == Opcode::While)
    return add_control_flow(origins, op);
  const ir::Effect effect = ir::info(op.opcode).effect;
  if (effect == ir::Effect::Reads || effect == ir::Effect::Writes) return;
  for (const auto& result : op.results) {
    if (!can_hold_address(result.get())) continue;
    // The members of a struct are shuffled side by side, and an index only moves an address within its buffer.
    if (op.opcode == Opcode::Shuffle || op.opcode == Opcode::Offset) {
      origins.emplace(result.get(), op.operands[result->index]);
      continue;
    }
    for (const ir::Region& region : op.regions) origins.emplace(result.get(), region.yields[result->index]);
    for (const Value* operand : op.operands) {
      if (can_hold_address(operand)) origins.emplace(result.get(), operand);
    }
  }
}

void report_broken(std::string_view name, const Access& access, typed::Reporter& reporter) {
  reporter.report(typed::kBrokenPromise, access.range, access.is_write ? "stores" : "loads", name,
                  access.is_write ? "read_only" : "write_only");
}

/// The `p` of an address such as `p + i`, `(int*)p` or `p++`; or null.
const typed::Variable* variable_in(const typed::Expression* address) {
  using Kind = typed::Expression::Kind;
  while (address->type->is_pointer()) {
    switch (address->kind) {
      case Kind::Variable:
        return address->variable;
      case Kind::Elementwise:
        address = address->operands[address->is_swapped ? 1 : 0];
        break;
      case Kind::Assign:
        address = address->operands[1];
        break;
      case Kind::Convert:
      case Kind::Broadcast:
      case Kind::Expand:
      case Kind::Slice:
      case Kind::Index:
        address = address->operands[0];
        break;
      default:
        return nullptr;
    }
  }
  return nullptr;
}

void check_variables(std::span<const Access> accesses, typed::Reporter& reporter) {
  std::unordered_set<const typed::Variable*> reported;
  for (const Access& access : accesses) {
    const typed::Variable* variable = variable_in(access.source);
    const bool is_broken = variable != nullptr && (access.is_write ? variable->is_read_only : variable->is_write_only);
    if (is_broken && reported.insert(variable).second) report_broken(variable->name, access, reporter);
  }
}

void report(ir::Parameter& parameter, const Access& access, typed::Reporter& reporter) {
  bool& promise = access.is_write ? parameter.is_read_only : parameter.is_write_only;
  if (!std::exchange(promise, false)) return;
  if (parameter.kind == ir::ParameterKind::Table) {
    reporter.report(typed::kStoreToTable, access.range, parameter.name);
  } else {
    report_broken(parameter.name, access, reporter);
  }
}

}  // namespace

void check_access_promises(ir::Function& function, std::span<const Access> accesses, typed::Reporter& reporter) {
  check_variables(accesses, reporter);
  const auto has_promise = [](const ir::Parameter& parameter) {
    return parameter.is_read_only || parameter.is_write_only;
  };
  if (std::ranges::none_of(function.parameters, has_promise)) return;
  Origins origins;
  ir::walk(function.body, [&](const ir::Op& op) { add_origins(origins, op); });

  std::unordered_set<const Value*> loaded_through;
  std::unordered_set<const Value*> stored_through;
  for (const Access& access : accesses) {
    for (std::vector<const Value*> pending = {access.pointer}; !pending.empty();) {
      const Value* value = pending.back();
      pending.pop_back();
      if (!(access.is_write ? stored_through : loaded_through).insert(value).second) continue;
      const auto index = static_cast<std::size_t>(value->index);
      if (index < function.parameters.size() && function.body.argument(index) == value) {
        report(function.parameters[index], access, reporter);
      }
      const auto [first, last] = origins.equal_range(value);
      for (auto origin = first; origin != last; ++origin) pending.push_back(origin->second);
    }
  }
}

}  // namespace tilec::lower
