#include "analysis/flow.h"

#include <cstddef>

namespace tilec::analysis {

void for_each_flow(const ir::Op& op, const std::function<void(ir::Value* from, ir::Value* to)>& visit) {
  for (std::size_t k = 0; k < op.results.size(); ++k) {
    if (op.opcode == ir::Opcode::If) {
      for (const ir::Region& region : op.regions) visit(region.yields[k], op.result(k));
    } else if (op.opcode == ir::Opcode::For) {
      for (ir::Value* from : {op.operands[k + 3], op.regions[0].yields[k]}) {
        visit(from, op.regions[0].argument(k + 1));
        visit(from, op.result(k));
      }
    } else if (op.opcode == ir::Opcode::While) {
      visit(op.operands[k], op.regions[0].argument(k));
      visit(op.regions[1].yields[k], op.regions[0].argument(k));
      visit(op.regions[0].yields[k + 1], op.regions[1].argument(k));
      visit(op.regions[0].yields[k + 1], op.result(k));
    }
  }
}

}  // namespace tilec::analysis
