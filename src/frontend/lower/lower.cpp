#include "frontend/lower/lower.h"

#include <string>

#include "frontend/lower/access_promises.h"
#include "frontend/lower/lowerer.h"

namespace tilec::lower {

namespace {

bool host_can_evaluate(const ir::Op& op) {
  if (op.opcode != Opcode::Constant && op.opcode != Opcode::If && !ir::is_elementwise(op.opcode)) return false;
  for (const auto& result : op.results) {
    if (result->type.element != ir::Element::Bool && !ir::is_integer(result->type.element)) return false;
  }
  return true;
}

void lower_grid(const typed::Kernel& kernel, ir::Function& function, std::span<const ir::Parameter> tables,
                typed::Reporter& reporter) {
  Lowerer lowerer(function, function.grid, tables, reporter);
  lowerer.enter(*kernel.function);
  for (const Expression* extent : kernel.grid) {
    function.grid.yields.push_back(lowerer.expression(*extent)[0]);
    // Checking has seen the expression itself, but not into the functions and constants that it names.
    bool is_fit = true;
    ir::walk(function.grid, [&](const ir::Op& op) { is_fit &= host_can_evaluate(op); });
    if (!is_fit) {
      reporter.report(typed::kBadGrid, extent->range);
      return;
    }
  }
}

}  // namespace

ir::Function lower_kernel(const typed::Kernel& kernel, std::span<const ir::Parameter> tables,
                          typed::Reporter& reporter) {
  ir::Function function{.name = std::string(kernel.function->name), .parameters = kernel.parameters};
  Lowerer lowerer(function, function.body, tables, reporter);
  lowerer.enter(*kernel.function);
  lowerer.run(*kernel.function->body);
  check_access_promises(function, lowerer.accesses(), reporter);
  lower_grid(kernel, function, tables, reporter);
  return function;
}

void check_masks(const typed::Function& function, std::span<const ir::Parameter> tables, typed::Reporter& reporter) {
  constexpr typed::Effects kNeeded = typed::kSeesMask | typed::kUsesTiles;
  if ((function.effects & kNeeded) != kNeeded) return;
  ir::Function discarded;
  Lowerer lowerer(discarded, discarded.body, tables, reporter);
  lowerer.enter(function);
  lowerer.run(*function.body);
}

}  // namespace tilec::lower
