#include "codegen/cpu/regions.h"

#include <cstddef>
#include <unordered_map>

namespace tilec::codegen::cpu {
namespace {

class VectorRegion {
 public:
  VectorRegion(const Program& program, int lanes) : program_(program), lanes_(lanes) {}

  LlvmValues run(const ir::Region& region, const LlvmValues& arguments) {
    for (const auto& argument : region.arguments) values_[argument.get()] = arguments[argument->index];
    for (const auto& op : region.ops) {
      const LlvmValues results = emit(*op, get(op->operands));
      for (const auto& result : op->results) values_[result.get()] = results[result->index];
    }
    return get(region.yields);
  }

 private:
  LlvmValues emit(const ir::Op& op, const LlvmValues& operands) {
    if (op.opcode == ir::Opcode::Constant) {
      return {llvm_constant(program_.type(op.result()->type.element, lanes_), op.attribute("bits"))};
    }
    if (op.opcode != ir::Opcode::If) return {program_.elementwise.emit(op, operands)};
    LlvmValues results = run(op.regions[0], {});
    const LlvmValues others = run(op.regions[1], {});
    for (std::size_t k = 0; k < results.size(); ++k) {
      results[k] = program_.builder.CreateSelect(operands[0], results[k], others[k]);
    }
    return results;
  }

  LlvmValues get(const ir::Values& values) const {
    LlvmValues vectors;
    for (const ir::Value* value : values) {
      const auto found = values_.find(value);
      vectors.push_back(found != values_.end() ? found->second : program_.splat(program_.scalars.at(value), lanes_));
    }
    return vectors;
  }

  const Program& program_;
  int lanes_;
  std::unordered_map<const ir::Value*, llvm::Value*> values_;
};

}  // namespace

int most_lanes(const Program& program, const ir::Region& region) {
  bool is_plain = true;
  ir::walk(region, [&](const ir::Op& op) {
    is_plain &= ir::is_elementwise(op.opcode) || op.opcode == ir::Opcode::Constant || op.opcode == ir::Opcode::If;
  });
  return is_plain ? program.native_lanes() : 1;
}

LlvmValues run_region(const Program& program, const ir::Region& region, const LlvmValues& arguments, int lanes) {
  return lanes == 1 ? program.run_scalar_region(region, arguments)
                    : VectorRegion(program, lanes).run(region, arguments);
}

}  // namespace tilec::codegen::cpu
