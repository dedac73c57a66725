#include "frontend/check/name_collector.h"

#include <cstddef>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

namespace tilec::check {

namespace {

using namespace syntax;  // NOLINT(google-build-using-namespace): this names every kind of node.

class NameCollector {
 public:
  UsedNames used;

  void operator()(const Statement* statement) { visit(statement); }
  void operator()(const Expression* expression) { visit(expression); }

  void operator()(const Invalid&) {}
  void operator()(BasicType) {}
  void operator()(AutoType) {}
  void operator()(const NamedType& type) { use(type.name.text); }
  void operator()(TypeofExpression type) { walk(type.operand); }
  void operator()(TypeofType type) { walk(type.operand); }
  void operator()(const StructDefinition* definition) {
    scoped([&] {
      for (const Declaration& member : definition->members) walk(&member);
    });
  }
  void operator()(const Specifiers& specifiers) {
    for (const Specifier& specifier : specifiers) walk(specifier.argument);
  }
  void operator()(const BaseType& base) {
    std::visit(*this, base.type);
    walk(base.specifiers);
  }
  void operator()(const Declarator& declarator) {
    for (const Pointer& pointer : declarator.pointers) walk(pointer.specifiers);
    walk(declarator.shape, declarator.trailing);
  }
  void operator()(const TypeName* type) {
    if (type != nullptr) walk(type->base, type->declarator);
  }

  void operator()(const std::vector<const Expression*>& expressions) {
    for (const Expression* expression : expressions) walk(expression);
  }
  void operator()(const IntegerLiteral&) {}
  void operator()(const FloatLiteral&) {}
  void operator()(const StringLiteral&) {}
  void operator()(const Identifier& node) { use(node.name); }
  void operator()(const Unary& node) { walk(node.operand); }
  void operator()(const Chain& node) {
    walk(node.first);
    for (const Chain::Link& link : node.links) walk(link.operand);
  }
  void operator()(const Range& node) { walk(node.begin, node.end); }
  void operator()(const Assignment& node) { walk(node.target, node.value); }
  void operator()(const Conditional& node) { walk(node.condition, node.if_true, node.if_false); }
  void operator()(const MaskedDereference& node) { walk(node.mask, node.pointer); }
  void operator()(const Cast& node) { walk(node.type, node.operand); }
  void operator()(const Bitcast& node) { walk(node.type, node.operand); }
  void operator()(const Sizeof& node) { walk(node.type, node.operand); }
  void operator()(const Call& node) { walk(node.callee, node.arguments); }
  void operator()(const Subscript& node) {
    walk(node.operand);
    for (const SubscriptEntry& entry : node.entries) walk(entry.index, entry.start, entry.stop, entry.step);
  }
  void operator()(const Member& node) { walk(node.operand); }
  void operator()(const InitializerList& node) { walk(node.entries); }
  void operator()(const AllocConst& node) { walk(node.type); }

  void operator()(const Declaration* declaration) {
    walk(declaration->base);
    for (const InitDeclarator& entry : declaration->declarators) {
      walk(entry.declarator, entry.initializer);
      declare(entry.declarator);
    }
  }
  void operator()(const StaticAssert& node) { walk(node.condition); }
  void operator()(const Function* function) {
    for (const Parameter& parameter : function->parameters) {
      walk(parameter.base, parameter.declarator, parameter.default_value);
      declare(parameter.declarator);
    }
    walk(function->base, function->declarator);
    if (function->grid) walk(function->grid->extents);
    if (function->body == nullptr) return;
    const auto* block = std::get_if<Block>(&function->body->node);
    if (block == nullptr) return;
    for (const Statement* statement : block->statements) walk(statement);
    // A grid sees the parameters, as above, and also metaparameters declared in the body.
    if (function->grid) walk(function->grid->extents);
  }
  void operator()(const Block& node) {
    scoped([&] {
      for (const Statement* statement : node.statements) walk(statement);
    });
  }
  void operator()(const ExpressionStatement& node) { walk(node.expression); }
  void operator()(const Masked& node) { walk(node.mask, node.body); }
  void operator()(const If& node) {
    for (const If::Arm& arm : node.arms) walk(arm.condition, arm.body);
    walk(node.otherwise);
  }
  void operator()(const Loop& node) {
    if (node.unroll) walk(node.unroll->count);
    scoped([&] { walk(node.init, node.condition, node.step, node.body); });
  }
  void operator()(Break) {}
  void operator()(Continue) {}
  void operator()(Return node) { walk(node.value); }

 private:
  void walk(const auto&... parts) { ((*this)(parts), ...); }

  void visit(const auto* node) {
    if (node != nullptr) std::visit(*this, node->node);
  }

  void use(std::string_view name) {
    const auto found = visible_.find(name);
    if (found == visible_.end() || found->second.empty()) {
      used.outer.insert(name);
    } else {
      used.inner.insert(found->second.back());
    }
  }

  void declare(const Declarator& declarator) {
    visible_[declarator.name.text].push_back(&declarator);
    declared_.push_back(declarator.name.text);
  }

  void scoped(const auto& body) {
    const std::size_t mark = declared_.size();
    body();
    for (; declared_.size() > mark; declared_.pop_back()) visible_[declared_.back()].pop_back();
  }

  std::unordered_map<std::string_view, std::vector<const Declarator*>> visible_;
  std::vector<std::string_view> declared_;
};

}  // namespace

UsedNames collect_names(const syntax::Statement& declaration) {
  NameCollector collector;
  collector(&declaration);
  return std::move(collector.used);
}

}  // namespace tilec::check
