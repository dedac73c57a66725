#include <algorithm>
#include <cmath>
#include <limits>

#include "frontend/check/builder.h"
#include "frontend/typed/constants.h"

namespace tilec::check {

namespace {

using typed::Access;

bool is_null(Node node) { return node->is_constant() && node->type->is_integer() && node->bits == 0; }

bool pointer_converts(const Type& from, const Type& to) {
  const bool same_memory = from.access == to.access || to.access == Access::Const;
  if (from.pointee == &typed::kVoid || to.pointee == &typed::kVoid) {
    return same_memory || (from.access == Access::Const && to.access == Access::Mutable);
  }
  return from.pointee == to.pointee && same_memory;
}

bool cast_exists(const Type& from, const Type& to) {
  if (&from == &to || (from.is_arithmetic() && to.is_arithmetic())) return true;
  const auto holds_address = [](const Type& type) { return type.is_pointer() || type.is_integer_or_bool(); };
  return holds_address(from) && holds_address(to);
}

/// An operand that yields to the type of the others, if that holds it.
bool is_flexible(Node node) {
  return node->is_constant() && (node->type == &typed::kInt || node->type == &typed::kWeak);
}

const Type* unpromoted_type(std::span<const Node> operands) {
  const auto firm = std::ranges::find_if_not(operands, is_flexible);
  if (firm == operands.end()) return nullptr;
  const Type* type = (*firm)->type;
  const auto yields = [&](Node node) {
    if (node->type == type) return true;
    if (!is_flexible(node) || (node->type == &typed::kWeak && !type->is_floating())) return false;
    return typed::holds_exactly(node->bits, *node->type, *type);
  };
  return std::ranges::all_of(operands, yields) ? type : nullptr;
}

/// Whether `lower` would line up with `higher` if it were a column.
bool fits_as_column(const Shape& lower, const Shape& higher) {
  if (lower.empty() || lower.size() > higher.size()) return false;
  Shape column = lower;
  column.push_back(1);
  return typed::broadcast_together(column, higher).has_value();
}

}  // namespace

Node Builder::convert(Node node, const Type* to) {
  if (node->type == to || node->is_error()) return node;
  if (!node->is_constant() || !to->is_arithmetic()) {
    if (is_null(node) && to->is_pointer()) return make(Kind::Zero, to, {}, node->range);
    return make(Kind::Convert, to, node->shape, node->range, {node});
  }
  const std::uint64_t bits = typed::convert_constant(node->bits, *node->type, *to);
  if (node->type == &typed::kWeak && to->is_floating()) {
    const double before = typed::real_of(node->bits);
    const double after = typed::real_of(bits);
    if (before != after && (after == 0 || std::isinf(after))) {
      reporter_.report(typed::kWeakValueLost, node->range, before, after == 0 ? "zero" : "infinity", to->name);
    }
  }
  return constant(to, bits, node->range);
}

Node Builder::require_value(Node node) {
  switch (node->type->kind) {
    case Type::Kind::Void:
      return fail(typed::kVoidValue, node->range, reporter_.quote(node->range));
    case Type::Kind::Function:
      return fail(typed::kFunctionAsValue, node->range, reporter_.quote(node->range));
    case Type::Kind::String:
    case Type::Kind::Omitted:
      return fail(typed::kStringAsValue, node->range);
    default:
      return node;
  }
}

Node Builder::convert_implicitly(Node node, const Type* to) {
  node = require_value(node);
  const Type& from = *node->type;
  if (from.is_error() || to->is_error()) return error(node->range);
  const bool is_silent = &from == to || (from.is_arithmetic() && to->is_arithmetic()) ||
                         (from.is_pointer() && to->is_bool()) || (is_null(node) && to->is_pointer()) ||
                         (from.is_pointer() && to->is_pointer() && pointer_converts(from, *to));
  if (is_silent) return convert(node, to);

  auto report = reporter_.report(typed::kCannotConvert, node->range, describe(node), typed::spelling(*to));
  if (from.is_pointer() && from.pointee->is_arithmetic() && to->is_floating()) {
    report.note(typed::kHintDereference);
  } else if (cast_exists(from, *to)) {
    report.note(typed::kHintCast, typed::spelling(*to));
  } else if (to->is_pointer() && !node->is_scalar()) {
    report.note(typed::kHintNoAddress);
  }
  return error(node->range);
}

Node Builder::cast(Node node, const Type* to, SourceRange range) {
  if (to == &typed::kVoid && node->type == to) return node;
  node = require_value(node);
  if (node->is_error() || to->is_error()) return error(range);
  if (to == &typed::kVoid) return make(Kind::Sequence, to, {}, range, {node, make(Kind::Zero, to, {}, range)});
  if (!cast_exists(*node->type, *to)) return fail(typed::kCannotCast, range, describe(node), typed::spelling(*to));
  if (node->is_constant()) return copy(*convert(node, to), range);
  return make(Kind::Convert, to, node->shape, range, {node});
}

Node Builder::bitcast(Node node, const Type* to, SourceRange range) {
  node = convert(node, typed::strengthened(node->type));
  const Type& from = *node->type;
  if (from.is_error() || to->is_error()) return error(range);
  if (!to->is_value() || from.bytes != to->bytes) {
    return fail(typed::kBitcastSizes, range, typed::spelling(from), from.bytes, typed::spelling(*to), to->bytes);
  }
  return make(Kind::Bitcast, to, node->shape, range, {node});
}

Node Builder::to_bool(Node node) {
  node = require_value(node);
  if (node->type->is_struct()) return fail(typed::kNotACondition, node->range, describe(node));
  return convert(node, &typed::kBool);
}

Node Builder::fit(Node node, const Shape& shape) {
  if (node->is_error() || node->shape == shape) return node;
  if (typed::broadcasts_to(node->shape, shape)) return make(Kind::Broadcast, node->type, shape, node->range, {node});
  auto report = reporter_.report(typed::kDoesNotFit, node->range, typed::describe(node->shape), typed::describe(shape));
  if (shape.empty()) {
    report.note(typed::kHintMakeScalar);
  } else if (node->rank() < std::ssize(shape) && fits_as_column(node->shape, shape)) {
    report.note(typed::kHintNewaxis, reporter_.quote(node->range, "it"));
  }
  return error(node->range);
}

std::optional<Shape> Builder::common_shape(std::span<const Node> operands, SourceRange at) {
  if (std::ranges::any_of(operands, &Expression::is_error)) return std::nullopt;
  Shape shape;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Node later = operands[k];
    if (std::optional<Shape> wider = typed::broadcast_together(shape, later->shape)) {
      shape = std::move(*wider);
      continue;
    }
    const Node earlier = *std::ranges::find_if(
        operands, [&](Node operand) { return !typed::broadcast_together(operand->shape, later->shape); });
    auto report =
        reporter_.report(typed::kCannotBroadcast, at, typed::describe(earlier->shape), typed::describe(later->shape));
    report.underline(earlier->range).underline(later->range);
    for (const auto& [lower, higher] : {std::pair(earlier, later), std::pair(later, earlier)}) {
      if (!fits_as_column(lower->shape, higher->shape)) continue;
      report.note(typed::kHintNewaxis, reporter_.quote(lower->range, "one of them"));
      break;
    }
    return std::nullopt;
  }
  return shape;
}

const Type* Builder::common_pointer_type(Node a, Node b) {
  if (is_null(a) || is_null(b)) return a->type->is_pointer() ? a->type : b->type;
  if (!a->type->is_pointer() || !b->type->is_pointer()) return nullptr;
  const Type& x = *a->type;
  const Type& y = *b->type;
  if (x.pointee != y.pointee && x.pointee != &typed::kVoid && y.pointee != &typed::kVoid) return nullptr;
  return pointer_to(x.pointee == y.pointee ? x.pointee : &typed::kVoid,
                    x.access == y.access ? x.access : Access::Const);
}

const Type* Builder::choose_type(std::span<const Node> operands, SourceRange at) {
  if (std::ranges::any_of(operands, &Expression::is_error)) return nullptr;
  const Node first = operands.front();
  const Node last = operands.back();
  if (std::ranges::all_of(operands, [](Node node) { return node->type->is_arithmetic(); })) {
    if (const Type* type = unpromoted_type(operands)) return type;
    // Weak operands wait for the others: with only integers beside them they stay weak if all are constants.
    const Type* type = nullptr;
    bool has_weak = false;
    for (const Node node : operands) {
      has_weak |= node->type == &typed::kWeak;
      if (node->type != &typed::kWeak) type = typed::common_arithmetic_type(type ? type : node->type, node->type);
    }
    if (!has_weak || (type != nullptr && type->is_floating())) return type;
    return std::ranges::all_of(operands, &Expression::is_constant) ? &typed::kWeak : &typed::kFloat;
  }
  if (first->type == last->type) return first->type;
  if (first->type->is_pointer() || last->type->is_pointer()) {
    if (const Type* type = common_pointer_type(first, last)) return type;
  }
  reporter_.report(typed::kNoCommonType, at, typed::spelling(*first->type), typed::spelling(*last->type))
      .underline(first->range)
      .underline(last->range);
  return nullptr;
}

std::optional<std::int64_t> Builder::integer_constant(Node node, std::string_view what) {
  if (node->is_error()) return std::nullopt;
  if (!node->type->is_integer_or_bool() || !node->is_scalar()) {
    reporter_.report(typed::kNotAnInteger, node->range, what, describe(node));
    return std::nullopt;
  }
  if (!node->is_constant()) {
    auto report = reporter_.report(typed::kNotConstant, node->range, what);
    const bool is_users = node->kind == Kind::Variable && !reporter_.sources().is_library(node->range.begin);
    if (is_users) report.note_at(typed::kHintMakeConstant, node->variable->range, node->variable->name);
    return std::nullopt;
  }
  constexpr std::uint64_t kGreatest = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(node->type->is_unsigned ? std::min(node->bits, kGreatest) : node->bits);
}

std::optional<Shape> Builder::extents(std::span<const Node> nodes) {
  Shape shape;
  for (const Node node : nodes) {
    const std::optional<std::int64_t> extent = integer_constant(node, "an extent");
    if (extent && *extent < 1) reporter_.report(typed::kExtentNotPositive, node->range, *extent);
    if (extent && *extent >= 1) shape.push_back(*extent);
  }
  if (shape.size() != nodes.size()) return std::nullopt;
  if (!nodes.empty() && !check_shape(shape, join(nodes.front()->range, nodes.back()->range))) return std::nullopt;
  return shape;
}

std::optional<int> Builder::axis(Node node, const Shape& shape) {
  const std::optional<std::int64_t> axis = integer_constant(node, "an axis");
  if (!axis) return std::nullopt;
  const std::int64_t rank = std::ssize(shape);
  if (*axis >= -rank && *axis < rank) return static_cast<int>(*axis < 0 ? *axis + rank : *axis);
  reporter_.report(typed::kNoSuchAxis, node->range, typed::describe(shape), *axis);
  return std::nullopt;
}

}  // namespace tilec::check
