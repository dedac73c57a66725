#include "frontend/syntax/height.h"

#include <algorithm>
#include <variant>
#include <vector>

namespace tilec::syntax {
namespace {

/// The greatest height of the expressions in a node. Those in types count, as a walk goes through them too.
struct ExpressionHeight {
  int highest(const auto&... parts) const { return std::max({(*this)(parts)...}); }

  template <typename T>
  int operator()(const std::vector<T>& items) const {
    int height = 0;
    for (const T& item : items) height = std::max(height, (*this)(item));
    return height;
  }
  int operator()(const Expression* node) const { return node == nullptr ? 0 : node->height; }

  int operator()(const TypeName* node) const { return node == nullptr ? 0 : highest(node->base, node->declarator); }
  int operator()(const BaseType& node) const {
    return std::max(std::visit(*this, node.type), (*this)(node.specifiers));
  }
  int operator()(const Specifier& node) const { return (*this)(node.argument); }
  int operator()(const Pointer& node) const { return (*this)(node.specifiers); }
  int operator()(const Declarator& node) const { return highest(node.pointers, node.shape, node.trailing); }
  int operator()(const InitDeclarator& node) const { return (*this)(node.declarator); }
  int operator()(const Declaration& node) const { return highest(node.base, node.declarators); }
  int operator()(const StructDefinition* node) const { return (*this)(node->members); }
  int operator()(const TypeofExpression& node) const { return (*this)(node.operand); }
  int operator()(const TypeofType& node) const { return (*this)(node.operand); }
  int operator()(BasicType) const { return 0; }
  int operator()(const NamedType&) const { return 0; }
  int operator()(AutoType) const { return 0; }

  int operator()(const Invalid&) const { return 0; }
  int operator()(const IntegerLiteral&) const { return 0; }
  int operator()(const FloatLiteral&) const { return 0; }
  int operator()(const StringLiteral&) const { return 0; }
  int operator()(const Identifier&) const { return 0; }
  int operator()(const Chain::Link& node) const { return (*this)(node.operand); }
  int operator()(const Chain& node) const { return highest(node.first, node.links); }
  int operator()(const Range& node) const { return highest(node.begin, node.end); }
  int operator()(const Bitcast& node) const { return highest(node.type, node.operand); }
  int operator()(const InitializerList& node) const { return (*this)(node.entries); }
  int operator()(const AllocConst& node) const { return (*this)(node.type); }
  int operator()(const SubscriptEntry& node) const { return highest(node.index, node.start, node.stop, node.step); }

  int operator()(const Unary& node) const { return 1 + (*this)(node.operand); }
  int operator()(const Assignment& node) const { return 1 + highest(node.target, node.value); }
  int operator()(const Conditional& node) const { return 1 + highest(node.condition, node.if_true, node.if_false); }
  int operator()(const MaskedDereference& node) const { return 1 + highest(node.mask, node.pointer); }
  int operator()(const Cast& node) const { return 1 + highest(node.type, node.operand); }
  int operator()(const Sizeof& node) const { return 1 + highest(node.type, node.operand); }
  int operator()(const Member& node) const { return 1 + (*this)(node.operand); }
  int operator()(const Call& node) const { return std::max(1 + (*this)(node.callee), (*this)(node.arguments)); }
  int operator()(const Subscript& node) const { return std::max(1 + (*this)(node.operand), (*this)(node.entries)); }
};

int height_with_body(const Statement* body) {
  if (body == nullptr) return 0;
  return std::holds_alternative<Block>(body->node) ? body->height : 1 + body->height;
}

}  // namespace

int height_of(const Expression& expression) { return std::visit(ExpressionHeight(), expression.node); }

int height_of(const Statement& statement) {
  int height = 0;
  if (const auto* block = std::get_if<Block>(&statement.node)) {
    for (const Statement* inner : block->statements) height = std::max(height, inner->height);
    ++height;
  } else if (const auto* choice = std::get_if<If>(&statement.node)) {
    height = height_with_body(choice->otherwise);
    for (const If::Arm& arm : choice->arms) height = std::max(height, height_with_body(arm.body));
  } else if (const auto* loop = std::get_if<Loop>(&statement.node)) {
    height = height_with_body(loop->body);
  } else if (const auto* masked = std::get_if<Masked>(&statement.node)) {
    height = height_with_body(masked->body);
  }
  return height;
}

}  // namespace tilec::syntax
