#include <algorithm>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"
#include "frontend/check/habits.h"
#include "frontend/typed/constants.h"
#include "support/spelling.h"

namespace tilec::check {

namespace {

using Operator = syntax::BinaryOperator;

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// The range, written with no parentheses, that is the last thing in `source`; or null.
const syntax::Expression* bare_range_at_end(const syntax::Expression* source) {
  while (!source->parenthesized) {
    if (std::holds_alternative<syntax::Range>(source->node)) return source;
    const auto* chain = std::get_if<syntax::Chain>(&source->node);
    if (chain == nullptr) break;
    source = chain->links.back().operand;
  }
  return nullptr;
}

bool could_extend_a_bound(Operator op) { return op >= Operator::Multiply && op <= Operator::ShiftRight; }

}  // namespace

Node Checker::expression(const syntax::Expression& source) {
  const Level level(*this, source.range);
  const std::size_t mark = build_.mark();
  return build_.compact(mark, uncompacted(source));
}

Nodes Checker::values(std::span<const SyntaxNode> sources) {
  Nodes nodes;
  for (const SyntaxNode source : sources) nodes.push_back(value(*source));
  return nodes;
}

Node Checker::uncompacted(const syntax::Expression& source) {
  const SourceRange range = source.range;
  const Overloaded cases{
      [&](const syntax::Invalid&) -> Node { return build_.error(range); },
      [&](const syntax::IntegerLiteral& node) { return build_.constant(basic_type(node.type), node.value, range); },
      [&](const syntax::FloatLiteral& node) {
        return build_.constant(node.type ? basic_type(*node.type) : &typed::kWeak, typed::bits_of(node.value), range);
      },
      [&](const syntax::StringLiteral& node) -> Node {
        return build_.copy({.type = &typed::kString, .text = node.value}, range);
      },
      [&](const syntax::Identifier& node) { return identifier(node.name, range); },
      [&](const syntax::Unary& node) { return unary(node, range); },
      [&](const syntax::Chain& node) { return chain(node); },
      [&](const syntax::Range& node) {
        const Node begin = value(*node.begin);
        return build_.range(begin, value(*node.end), range);
      },
      [&](const syntax::Assignment& node) {
        return assign(*node.target, node.op, value(*node.value), node.operator_range, range, false);
      },
      [&](const syntax::Conditional& node) { return conditional(node, range); },
      [&](const syntax::MaskedDereference& node) {
        const Node mask = build_.to_bool(expression(*node.mask));
        return load(mask, value(*node.pointer), range);
      },
      [&](const syntax::Cast& node) { return cast(node, range); },
      [&](const syntax::Bitcast& node) {
        const Declared type = type_name(*node.type);
        const Node result = build_.bitcast(value(*node.operand), type.type, range);
        return type.shape.empty() ? result : build_.fit(result, type.shape);
      },
      [&](const syntax::Sizeof& node) { return size_of(node, range); },
      [&](const syntax::Call& node) { return call(node, range); },
      [&](const syntax::Subscript& node) { return subscript(node, range); },
      [&](const syntax::Member& node) { return member(node, range); },
      [&](const syntax::InitializerList&) { return build_.fail(typed::kAutoWithoutValue, range); },
      [&](const syntax::AllocConst&) { return build_.fail(typed::kMisplacedTable, range); },
  };
  return std::visit(cases, source.node);
}

Node Checker::under_mask(Node mask, const syntax::Expression& source) {
  if (mask->is_error() && may_drop_code()) return mask;
  const MaskShape outer = body_->mask;
  body_->mask.add(mask->shape);
  const Node result = expression(source);
  body_->mask = outer;
  return result;
}

Node Checker::unary(const syntax::Unary& node, SourceRange range) {
  using enum syntax::UnaryOperator;
  switch (node.op) {
    case AddressOf:
      return address_of(value(*node.operand), range);
    case Dereference:
      return load(nullptr, value(*node.operand), range);
    case Transpose:
      return build_.transpose(value(*node.operand), range);
    case PreIncrement:
    case PreDecrement:
    case PostIncrement:
    case PostDecrement: {
      const Operator op = node.op == PreIncrement || node.op == PostIncrement ? Operator::Add : Operator::Subtract;
      return assign(*node.operand, op, build_.integer(1, node.operator_range), node.operator_range, range,
                    node.op == PostIncrement || node.op == PostDecrement);
    }
    default:
      return build_.unary(node.op, value(*node.operand), range);
  }
}

Node Checker::address_of(Node operand, SourceRange range) {
  if (operand->is_error()) return operand;
  if (operand->kind != Kind::Load || operand->operands.size() != 1) return build_.fail(typed::kNoAddress, range);
  return build_.copy(*build_.as_value(operand->operands[0]), range);
}

Node Checker::chain(const syntax::Chain& node) {
  Node left = expression(*node.first);
  SyntaxNode previous = node.first;
  for (const syntax::Chain::Link& link : node.links) {
    if (link.op == Operator::LogicalAnd || link.op == Operator::LogicalOr) {
      left = logical(left, link);
    } else if (link.op == Operator::Comma) {
      left = sequence(left, expression(*link.operand));
    } else {
      left = build_.require_value(left);
      const Node right = value(*link.operand);
      const SyntaxNode bare_range = bare_range_at_end(std::exchange(previous, link.operand));
      if (bare_range != nullptr && right->is_constant() && could_extend_a_bound(link.op)) {
        reporter_.report(typed::kBareRange, link.operator_range, syntax::spelling(link.op))
            .underline(bare_range->range)
            .note(typed::kHintRangeParentheses, syntax::spelling(link.op), syntax::spelling(link.op));
      }
      left = build_.binary(link.op, left, right, link.operator_range);
    }
  }
  return left;
}

Node Checker::sequence(Node left, Node right) {
  if (left->type != &typed::kVoid) left = build_.require_value(left);
  if (right->type != &typed::kVoid) right = build_.require_value(right);
  if (left->is_constant()) return build_.as_value(right);
  right = build_.convert(right, typed::strengthened(right->type));
  return build_.make(Kind::Sequence, right->type, right->shape, join(left->range, right->range), {left, right});
}

Node Checker::logical(Node left, const syntax::Chain::Link& link) {
  const bool is_and = link.op == Operator::LogicalAnd;
  const SourceRange range = join(left->range, link.operand->range);
  left = build_.to_bool(left);
  if (left->is_constant() && (left->bits != 0) != is_and) return left;
  const Node right = build_.to_bool(under_mask(left, *link.operand));
  if (left->is_constant()) return build_.as_value(right);
  const std::optional<Shape> shape = build_.common_shape(Nodes{left, right}, link.operator_range);
  if (!shape) return build_.error(range);
  return build_.make(is_and ? Kind::And : Kind::Or, &typed::kBool, *shape, range, {left, right});
}

Node Checker::conditional(const syntax::Conditional& node, SourceRange range) {
  const Node mask = build_.to_bool(expression(*node.condition));
  if (mask->is_constant()) return expression(mask->bits != 0 ? *node.if_true : *node.if_false);
  const Node a = under_mask(mask, *node.if_true);
  const Node b = under_mask(mask, *node.if_false);
  if (a->is_error() || b->is_error()) return build_.error(range);
  return build_.choose(Kind::Conditional, mask, a, b, range, node.operator_range);
}

Node Checker::load(Node mask, Node pointer, SourceRange range) {
  if (pointer->is_error()) return pointer;
  if (!pointer->type->is_pointer()) return build_.fail(typed::kNotAPointer, range, describe(pointer));
  const Type* type = pointer->type->pointee;
  if (type->bytes == 0) return build_.fail(typed::kIncompletePointee, range, typed::spelling(*pointer->type));
  return build_.make(Kind::Load, type, pointer->shape, range, mask != nullptr ? Nodes{mask, pointer} : Nodes{pointer});
}

Node Checker::cast(const syntax::Cast& node, SourceRange range) {
  const Declared type = type_name(*node.type);
  const Node result = build_.cast(expression(*node.operand), type.type, range);
  return type.shape.empty() ? result : build_.fit(build_.require_value(result), type.shape);
}

Node Checker::size_of(const syntax::Sizeof& node, SourceRange range) {
  Declared type;
  if (node.type != nullptr) {
    type = type_name(*node.type);
  } else {
    const Node operand = value(*node.operand);
    type = {operand->type, operand->shape};
  }
  require_storable(type, range);
  if (type.type->is_error()) return build_.error(range);
  return build_.constant(&typed::kULong, type.type->bytes * ir::element_count(type.shape), range);
}

Node Checker::member(const syntax::Member& node, SourceRange range) {
  Node record = value(*node.operand);
  if (node.through_pointer) record = load(nullptr, record, range);
  if (record->is_error()) return record;
  const typed::Member* member = record->type->find_member(node.member.text);
  if (member == nullptr) {
    report_no_member(record, node.member);
    return build_.error(range);
  }
  if (record->kind == Kind::Load) {
    const Node mask = record->operands.size() == 2 ? record->operands[0] : nullptr;
    Node pointer = build_.displace(record->operands.back(), member->offset, member->type, range);
    if (member->is_const && pointer->type->access == typed::Access::Mutable) {
      pointer = build_.convert(pointer, build_.pointer_to(member->type, typed::Access::Const));
    }
    return load(mask, pointer, range);
  }
  return build_.make(Kind::Member, member->type, record->shape, range, {record},
                     {static_cast<std::int64_t>(member->first_leaf)});
}

void Checker::report_no_member(Node record, const syntax::Name& member) {
  const Type& type = *record->type;
  auto report = reporter_.report(typed::kNoMember, member.range, describe(record), member.text);
  std::vector<std::string_view> names;
  for (const typed::Member& known : type.members) names.push_back(known.name);
  if (type.is_pointer() && type.pointee->find_member(member.text) != nullptr) {
    report.note(typed::kHintArrow, member.text);
  } else if (const auto nearest = support::suggest_spelling(member.text, names)) {
    report.note(typed::kDidYouMean, *nearest);
  } else if (const auto advice = advice_on_member(member.text)) {
    report.note(typed::kHintHabit, *advice);
  }
}

}  // namespace tilec::check
