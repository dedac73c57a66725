#include "ir/verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <set>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "ir/layout.h"
#include "ir/literal.h"
#include "ir/type_rules.h"
#include "support/error.h"
#include "support/limits.h"

namespace tilec::ir {
namespace {

/// Lowering may split an axis in two.
constexpr int kLargestRank = 2 * support::kMaxRank;
/// Padding may double each extent.
constexpr std::int64_t kLargestPaddedTile = support::kMaxTileElements << support::kMaxRank;
constexpr int kMostThreads = 1024;
constexpr std::size_t kMostTypesShown = 8;

/// What a region may hold.
enum class Context : std::uint8_t { Program, Grid, Combiner, Element };

bool is_power_of_two(std::int64_t value) { return value > 0 && std::has_single_bit(static_cast<std::uint64_t>(value)); }

bool is_allowed(const Op& op, Context context, Dialect dialect) {
  const Opcode opcode = op.opcode;
  if (context == Context::Program) return true;
  if (context == Context::Grid) return is_elementwise(opcode) || opcode == Opcode::Constant || opcode == Opcode::If;
  if (info(opcode).effect == Effect::Pure || info(opcode).effect == Effect::Nested) return true;
  if (context == Context::Combiner) return false;
  const bool is_access = opcode == Opcode::Load || opcode == Opcode::Store || opcode == Opcode::Atomic;
  return opcode == Opcode::Assert || opcode == Opcode::Print || (is_access && dialect == Dialect::Internal);
}

Context context_inside(const Op& op, Context outside) {
  if (op.opcode == Opcode::Reduce || op.opcode == Opcode::Scan) return Context::Combiner;
  return op.opcode == Opcode::Map ? Context::Element : outside;
}

std::string list_types(const Values& values) {
  std::vector<std::string> types;
  for (std::size_t k = 0; k < std::min(values.size(), kMostTypesShown); ++k)
    types.push_back(to_string(values[k]->type));
  return fmt::format("({}{})", fmt::join(types, ", "), values.size() > kMostTypesShown ? ", ..." : "");
}

class Verifier {
 public:
  Verifier(const Function& function, Dialect dialect) : function_(function), dialect_(dialect) {}

  void run() {
    need(is_identifier(function_.name), "a kernel's name must be an identifier");
    need(function_.warp_size == 32 || function_.warp_size == 64, "warp_size must be 32 or 64");
    need(is_power_of_two(function_.num_warps) && function_.num_warps <= kMostThreads / function_.warp_size,
         "num_warps must be a power of two that makes at most 1024 threads");
    need(function_.num_stages >= 0, "num_stages cannot be negative");
    check_location(function_.location);
    for (const Metaparameter& tunable : function_.metaparameters) {
      need(is_identifier(tunable.name), "a tunable's name must be an identifier");
    }
    check_parameters();
    check_grid();
    check_arguments(function_.body, function_.parameters.size());
    need(function_.body.yields.empty(), "the body yields nothing");
    check_region(function_.body, Context::Program);
  }

 private:
  void need(bool holds, std::string_view rule) const {
    if (holds) return;
    throw Violation{op_, op_ == nullptr ? std::string(rule) : fmt::format("'{}': {}", info(op_->opcode).name, rule)};
  }

  void check_location(const Location& location) const {
    const bool has_file = location.file == 0 || static_cast<std::size_t>(location.file) < function_.files.size();
    need(has_file && location.line >= 0 && location.column >= 0, "its location is in no file");
  }

  void check_pointee(const Pointee& pointee) const {
    need(pointee.bytes >= 1 && pointee.bytes <= INT32_MAX, "a pointee's size is out of range");
    need(!pointee.scalar || (pointee.members.empty() && pointee.bytes == byte_size(pointee.scalar->element)),
         "a scalar pointee has its type's size and no members");
    for (const Member& member : pointee.members) {
      need(member.offset >= 0 && member.offset <= pointee.bytes - byte_size(member.type.element),
           "a member lies outside its struct");
    }
  }

  void check_parameter(const Parameter& parameter) const {
    const bool is_pointer = parameter.type.element == Element::Pointer;
    need(is_pointer || (parameter.kind == ParameterKind::Declared && !parameter.pointee),
         "a table, a report buffer and a parameter with a pointee must be pointers");
    need(!is_pointer || parameter.pointee || dialect_ == Dialect::Internal, "a pointer parameter needs a pointee");
    if (parameter.pointee) check_pointee(*parameter.pointee);
    need(is_pointer ? is_power_of_two(parameter.multiple)
                    : parameter.multiple == 1 || (parameter.multiple > 1 && is_integer(parameter.type.element)),
         "an integer may be a multiple of 1 or more, and a pointer of a power of two");
    const std::int64_t most_bytes = parameter.kind == ParameterKind::Table ? support::kMaxConstantBytes : 0;
    need(parameter.table_bytes >= 0 && parameter.table_bytes <= most_bytes, "table_bytes is out of range");
  }

  void check_parameters() const {
    need(std::ranges::is_sorted(function_.parameters, {}, &Parameter::kind),
         "declared parameters come first, then tables, then the report buffer");
    std::set<std::pair<ParameterKind, std::string_view>> names;
    for (const Parameter& parameter : function_.parameters) {
      check_parameter(parameter);
      if (parameter.kind == ParameterKind::Report) {
        need(dialect_ == Dialect::Internal, "a report buffer is not part of the stable format");
      } else {
        need(is_identifier(parameter.name), "a parameter's name must be an identifier");
        need(names.emplace(parameter.kind, parameter.name).second, "two parameters have one name");
      }
    }
  }

  void check_arguments(const Region& region, std::size_t count) const {
    need(region.arguments.size() == count, "the body takes each parameter, and the grid each declared one");
    for (std::size_t k = 0; k < count; ++k) {
      need(region.argument(k)->type == Type{function_.parameters[k].type.element},
           "an argument does not have its parameter's type");
    }
  }

  void check_grid() {
    const Region& grid = function_.grid;
    if (grid.arguments.empty() && grid.ops.empty() && grid.yields.empty()) return;
    check_arguments(grid, std::ranges::count(function_.parameters, ParameterKind::Declared, &Parameter::kind));
    check_region(grid, Context::Grid);
    const auto is_extent = [](const Value* value) { return value->type == Type{Element::I64}; };
    need(grid.yields.size() <= 3 && std::ranges::all_of(grid.yields, is_extent), "the grid yields up to three i64");
  }

  void check_layout(const Layout& layout, const Type& type) const {
    need(dialect_ == Dialect::Internal, "layouts are not part of the stable format");
    need(!type.is_scalar() && is_power_of_two(type.size()), "only a tile with power-of-two extents has a layout");
    const auto size = static_cast<std::uint32_t>(type.size());
    if (layout.is_shared()) {
      return need(layout.registers.empty() && layout.warps.empty() &&
                      std::ranges::all_of(layout.offsets, [&](std::uint32_t basis) { return basis < size; }),
                  "a shared layout has only offsets, within the tile");
    }
    need(layout.offsets.empty() && std::cmp_equal(layout.lanes.size(), std::countr_zero(0U + function_.warp_size)) &&
             std::cmp_equal(layout.warps.size(), std::countr_zero(0U + function_.num_warps)),
         "a layout must have the kernel's lanes and warps");
    std::uint32_t covered = 0;
    for (const Bases* bases : {&layout.registers, &layout.lanes, &layout.warps}) {
      for (const std::uint32_t basis : *bases) {
        need(basis == 0 ? bases != &layout.registers : std::has_single_bit(basis) && (covered & basis) == 0,
             "a layout's bases must be distinct single bits, or 0 for lanes and warps");
        covered |= basis;
      }
    }
    need(covered == size - 1, "a layout must hold exactly the tile's elements");
  }

  void check_type(const Type& type) const {
    need(type.rank() <= kLargestRank, "a tile has too many axes");
    const std::int64_t limit = dialect_ == Dialect::Stable ? support::kMaxTileElements : kLargestPaddedTile;
    std::int64_t size = 1;
    for (const std::int64_t extent : type.shape) {
      need(extent >= 1, "an extent must be 1 or more");
      if (extent > limit / size) need(false, fmt::format("a tile is past the limit of {} elements", limit));
      size *= extent;
    }
    if (type.layout) check_layout(*type.layout, type);
  }

  void check_definitions(const std::vector<std::unique_ptr<Value>>& values, const Op* definition) const {
    for (std::size_t k = 0; k < values.size(); ++k) {
      need(values[k] && values[k]->definition == definition && std::cmp_equal(values[k]->index, k),
           "a value does not know where it is defined");
      check_type(values[k]->type);
    }
  }

  void check_uses(const Values& values) const {
    for (const Value* value : values) need(visible_.contains(value), "it uses a value that is not defined here");
  }

  void check_placement(const Op& op, Context context) const {
    if (context == Context::Program) return;
    const auto fits = [&](const auto& value) {
      return value->type.is_scalar() && (context != Context::Grid || value->type.element <= Element::I64);
    };
    need(is_allowed(op, context, dialect_) && std::ranges::all_of(op.operands, fits) &&
             std::ranges::all_of(op.results, fits),
         context == Context::Grid ? "the grid holds only arithmetic on scalar integers, and 'if'"
                                  : "it cannot stand in the region of a reduce, scan or map, which works on scalars");
  }

  void check_op(const Op& op, Context context) {
    const Op* outer = std::exchange(op_, &op);
    check_location(op.location);
    check_uses(op.operands);
    check_definitions(op.results, &op);
    check_placement(op, context);
    for (const Region& region : op.regions) check_region(region, context_inside(op, context));
    if (const auto rule = broken_type_rule(op, dialect_)) {
      need(false, fmt::format("{}, in {} -> {}", *rule, list_types(op.operands), list_types(op.result_values())));
    }
    op_ = outer;
  }

  void check_region(const Region& region, Context context) {
    check_definitions(region.arguments, nullptr);
    for (const auto& argument : region.arguments) visible_.insert(argument.get());
    for (const auto& op : region.ops) {
      need(op != nullptr, "a region holds a null operation");
      check_op(*op, context);
      for (const auto& result : op->results) visible_.insert(result.get());
    }
    check_uses(region.yields);
    for (const auto& argument : region.arguments) visible_.erase(argument.get());
    for (const auto& op : region.ops) {
      for (const auto& result : op->results) visible_.erase(result.get());
    }
  }

  const Function& function_;
  Dialect dialect_;
  /// The operation being checked.
  const Op* op_ = nullptr;
  std::unordered_set<const Value*> visible_;
};

}  // namespace

std::optional<Violation> find_violation(const Function& function, Dialect dialect) {
  try {
    Verifier(function, dialect).run();
  } catch (const Violation& violation) {
    return violation;
  }
  return std::nullopt;
}

void verify(const Function& function, Dialect dialect) {
  const auto violation = find_violation(function, dialect);
  if (!violation) return;
  const Location location = violation->op == nullptr ? function.location : violation->op->location;
  support::internal_error(
      fmt::format("invalid IR in '{}', from line {}: {}", function.name, location.line, violation->message));
}

}  // namespace tilec::ir
