#include "frontend/check/builder.h"

#include <algorithm>

#include "support/limits.h"

namespace tilec::check {

namespace {

// Steps and nodes that make no operation still take time and memory. These are generous for a kernel at the limit.
constexpr std::int64_t kMaxSteps = 40 * support::kMaxOperations;
constexpr std::size_t kMaxNodes = 8 * support::kMaxOperations;
// A call of more operations than this is worth a branch.
constexpr std::int64_t kMaxCheapCall = 16;

typed::Effects own_effects(Kind kind) {
  switch (kind) {
    case Kind::Load:
    case Kind::Atomic:
      return typed::kTouchesMemory | typed::kSeesMask;
    case Kind::Assign:
      return typed::kSeesMask;
    case Kind::Assert:
    case Kind::Print:
      return typed::kReports | typed::kSeesMask;
    case Kind::WarpReduce:
    case Kind::WarpScan:
    case Kind::Ballot:
    case Kind::Map:
      return typed::kCostly | typed::kSeesMask;
    case Kind::Dot:
    case Kind::Reduce:
    case Kind::Scan:
    case Kind::Shuffle:
    case Kind::Gather:
    case Kind::Index:
    case Kind::Slice:
    case Kind::Flip:
    case Kind::Concat:
    case Kind::Transpose:
      return typed::kCostly;
    default:
      return 0;
  }
}

bool is_operation(Kind kind) {
  switch (kind) {
    case Kind::CompileTime:
    case Kind::Constant:
    case Kind::Zero:
    case Kind::Variable:
    case Kind::Global:
    case Kind::Table:
    case Kind::Construct:
    case Kind::Member:
    case Kind::Broadcast:
    case Kind::Sequence:
    case Kind::Assign:
    case Kind::OldValue:
    case Kind::RightSide:
      return false;
    default:
      return true;
  }
}

}  // namespace

std::string describe(const Type& type, const Shape& shape) {
  return typed::spelling(type) + (shape.empty() ? "" : typed::describe(shape));
}

void Builder::count_step(SourceRange range) {
  if (++steps_ > kMaxSteps || nodes_.size() > nodes_at_restart_ + kMaxNodes) {
    reporter_.halt(typed::kTooManyOperations, range, support::kMaxOperations);
  }
}

void Builder::restart_count() {
  steps_ = 0;
  nodes_at_restart_ = nodes_.size();
}

Node Builder::compact(std::size_t mark, Node result) {
  if (!result->is_constant() || pinned_ > mark || nodes_.size() <= mark + 1) return result;
  Expression kept = *result;
  nodes_.resize(mark);
  return &nodes_.emplace_back(std::move(kept));
}

void Builder::release(std::size_t mark) { nodes_.resize(std::max(mark, pinned_)); }

bool Builder::check_shape(const Shape& shape, SourceRange range) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent > support::kMaxTileElements / count) {
      reporter_.halt(typed::kTileTooLarge, range, typed::describe(shape), support::kMaxTileElements);
    }
    count *= extent;
  }
  if (std::ssize(shape) <= support::kMaxRank) return true;
  reporter_.report(typed::kRankTooHigh, range, shape.size(), support::kMaxRank);
  return false;
}

Expression* Builder::error(SourceRange range) { return copy({}, range); }

Expression* Builder::copy(const Expression& node, SourceRange range) {
  count_step(range);
  Expression& result = nodes_.emplace_back(node);
  result.range = range;
  return &result;
}

Expression* Builder::make(Kind kind, const Type* type, Shape shape, SourceRange range, Nodes operands,
                          std::vector<std::int64_t> attributes) {
  Expression* node = error(range);
  if (type->is_error() || std::ranges::any_of(operands, &Expression::is_error) || !check_shape(shape, range)) {
    return node;
  }
  node->effects = own_effects(kind) | (shape.empty() ? 0 : typed::kUsesTiles);
  node->cost = is_operation(kind) ? std::max<std::int64_t>(1, type->leaf_count()) : 0;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    node->effects |= operands[k]->effects;
    node->cost += operands[k]->cost;
    node->depth = std::max(node->depth, operands[k]->depth + (k == 0 ? 0 : 1));
  }
  if (node->cost > support::kMaxOperations) reporter_.halt(typed::kTooManyOperations, range, support::kMaxOperations);
  node->kind = kind;
  node->type = type;
  node->shape = std::move(shape);
  node->operands = std::move(operands);
  node->attributes = std::move(attributes);
  return node;
}

void Builder::attach(Expression& node, const typed::Function& function) {
  if (node.is_error()) return;
  node.function = &function;
  node.effects |= (function.effects & ~typed::kAssigns) | (function.cost > kMaxCheapCall ? typed::kCostly : 0);
  node.cost += function.cost;
  node.depth = std::max(node.depth, function.depth + 1);
  if (node.cost > support::kMaxOperations) {
    reporter_.halt(typed::kTooManyOperations, node.range, support::kMaxOperations);
  }
}

Node Builder::constant(const Type* type, std::uint64_t bits, SourceRange range) {
  Expression* node = make(Kind::Constant, type, {}, range);
  node->bits = bits;
  return node;
}

Node Builder::integer(std::int64_t value, SourceRange range) {
  return constant(value == static_cast<std::int32_t>(value) ? &typed::kInt : &typed::kLong, value, range);
}

Node Builder::as_value(Node node) {
  const Kind kind = node->kind;
  if (kind != Kind::Variable && kind != Kind::Member && kind != Kind::Slice && kind != Kind::Index &&
      kind != Kind::Load) {
    return node;
  }
  return make(Kind::Convert, node->type, node->shape, node->range, {node});
}

const Type* Builder::pointer_to(const Type* pointee, typed::Access access) {
  if (pointee->is_error()) return pointee;
  const Type*& pointer = pointers_[{pointee, access}];
  if (pointer == nullptr) {
    pointer = &types_.emplace_back(Type{.kind = Type::Kind::Pointer,
                                        .element = ir::Element::Pointer,
                                        .bytes = 8,
                                        .is_unsigned = true,
                                        .pointee = pointee,
                                        .access = access});
  }
  return pointer;
}

Type* Builder::new_struct(std::string_view name) { return &types_.emplace_back(Type{Type::Kind::Struct, name}); }

}  // namespace tilec::check
