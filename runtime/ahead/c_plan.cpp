#include "runtime/ahead/c_plan.h"

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "support/error.h"

namespace tilec::ahead {
namespace {

using ir::Opcode;

/// `a`, `b` and `c` are the operands, zero-extended from `width`; `sa` and `sb` are signed. A divisor is not zero. The
/// result may have stray high bits.
std::string_view expression_for(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::Add: return "{a} + {b}";
    case Opcode::Sub: return "{a} - {b}";
    case Opcode::Mul: return "{a} * {b}";
    // The least value over -1 traps on the host.
    case Opcode::SDiv: return "{sb} == -1 ? 0 - {a} : (uint64_t)({sa} / {sb})";
    case Opcode::SRem: return "{sb} == -1 ? 0 : {sa} % {sb}";
    case Opcode::UDiv: return "{a} / {b}";
    case Opcode::URem: return "{a} % {b}";
    case Opcode::Shl: return "{a} << {b} % 64";
    case Opcode::AShr: return "{sa} >> {b} % 64";
    case Opcode::LShr: return "{a} >> {b} % 64";
    case Opcode::SMin: return "{sa} < {sb} ? {a} : {b}";
    case Opcode::SMax: return "{sa} < {sb} ? {b} : {a}";
    case Opcode::UMin: return "{a} < {b} ? {a} : {b}";
    case Opcode::UMax: return "{a} < {b} ? {b} : {a}";
    case Opcode::SMulHigh: return "(__int128_t){sa} * {sb} >> {width}";
    case Opcode::UMulHigh: return "(__uint128_t){a} * {b} >> {width}";
    case Opcode::And: return "{a} & {b}";
    case Opcode::Or: return "{a} | {b}";
    case Opcode::Xor: return "{a} ^ {b}";
    case Opcode::PopCount: return "__builtin_popcountll({a})";
    case Opcode::Clz: return "{a} == 0 ? {width} : __builtin_clzll({a}) - 64 + {width}";
    case Opcode::Ctz: return "{a} == 0 ? {width} : __builtin_ctzll({a})";
    case Opcode::BitReverse: return "aot_reverse({a}, {width})";
    case Opcode::Eq: return "{a} == {b}";
    case Opcode::Ne: return "{a} != {b}";
    case Opcode::Slt: return "{sa} < {sb}";
    case Opcode::Sle: return "{sa} <= {sb}";
    case Opcode::Ult: return "{a} < {b}";
    case Opcode::Ule: return "{a} <= {b}";
    case Opcode::SExt: return "{sa}";
    case Opcode::ZExt: case Opcode::Narrow: case Opcode::Bitcast: case Opcode::Assume: return "{a}";
    case Opcode::Select: return "{a} != 0 ? {b} : {c}";
    default: support::internal_error("a grid holds an operation that is not on integers");
  }
  // clang-format on
}

bool divides(Opcode opcode) {
  return opcode == Opcode::SDiv || opcode == Opcode::UDiv || opcode == Opcode::SRem || opcode == Opcode::URem;
}

std::string as_signed(std::string_view value, int width) { return fmt::format("aot_signed({}, {})", value, width); }

/// Values are elements of one array, so that C finds none of them unused.
class GridWriter {
 public:
  std::string write(const ir::Region& grid) {
    for (const auto& argument : grid.arguments) names_[argument.get()] = fmt::format("words[{}]", argument->index);
    write_region(grid);
    for (std::size_t axis = 0; axis < grid.yields.size(); ++axis) {
      line(fmt::format("grid[{}] = (int64_t){};", axis, names_.at(grid.yields[axis])));
    }
    return (count_ == 0 ? "" : fmt::format("  uint64_t v[{}] = {{0}};\n  (void)v;\n", count_)) + text_;
  }

 private:
  void line(std::string_view statement) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, statement); }

  void write_region(const ir::Region& region) {
    for (const auto& op : region.ops) {
      for (const auto& result : op->results) names_[result.get()] = fmt::format("v[{}]", count_++);
      if (op->opcode == Opcode::If) {
        write_conditional(*op);
      } else if (op->opcode == Opcode::Constant) {
        line(fmt::format("{} = {}u;", names_.at(op->result()), static_cast<std::uint64_t>(op->attribute("bits"))));
      } else {
        write_arithmetic(*op);
      }
    }
  }

  void write_conditional(const ir::Op& op) {
    const auto write_arm = [&](const ir::Region& arm) {
      ++depth_;
      write_region(arm);
      for (std::size_t i = 0; i < arm.yields.size(); ++i) {
        line(fmt::format("{} = {};", names_.at(op.result(i)), names_.at(arm.yields[i])));
      }
      --depth_;
    };
    line(fmt::format("if ({} != 0) {{", names_.at(op.operands[0])));
    write_arm(op.regions[0]);
    line("} else {");
    write_arm(op.regions[1]);
    line("}");
  }

  void write_arithmetic(const ir::Op& op) {
    std::array<std::string, 3> operands;
    for (std::size_t i = 0; i < op.operands.size(); ++i) operands.at(i) = names_.at(op.operands[i]);
    const auto& [a, b, c] = operands;
    const int width = ir::bit_width(op.operands.at(0)->type.element);
    if (divides(op.opcode)) line(fmt::format("if ({} == 0) return TILEC_BAD_GRID;", b));
    const std::string value =
        fmt::format(fmt::runtime(expression_for(op.opcode)), fmt::arg("a", a), fmt::arg("b", b), fmt::arg("c", c),
                    fmt::arg("sa", as_signed(a, width)), fmt::arg("sb", as_signed(b, width)), fmt::arg("width", width));
    line(fmt::format("{} = aot_cut((uint64_t)({}), {});", names_.at(op.result()), value,
                     ir::bit_width(op.result()->type.element)));
  }

  std::unordered_map<const ir::Value*, std::string> names_;
  std::string text_;
  int count_ = 0;
  int depth_ = 1;
};

}  // namespace

std::string write_plan(const ir::Function& kernel) {
  std::string text = "  (void)words;\n";
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const ir::Parameter& parameter = kernel.parameters[i];
    if (parameter.kind != ir::ParameterKind::Declared || parameter.multiple == 1) continue;
    std::string value = fmt::format("words[{}]", i);
    if (ir::is_integer(parameter.type.element) && !parameter.type.is_unsigned) {
      value = as_signed(value, ir::bit_width(parameter.type.element));
    }
    text += fmt::format("  if ({} % {} != 0) return TILEC_BROKEN_PROMISE;\n", value, parameter.multiple);
  }
  if (kernel.grid.yields.empty()) return text + "  return grid == NULL ? 0 : TILEC_BAD_GRID;\n";
  return text + "  if (grid == NULL) return 0;\n" + GridWriter().write(kernel.grid) + "  return 0;\n";
}

}  // namespace tilec::ahead
