#pragma once
#include <string>
#include <vector>

#include "frontend/syntax/ast.h"
#include "frontend/syntax/span.h"
#include "frontend/syntax/storage.h"
#include "frontend/syntax/token_feed.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// The grammar's actions: makes nodes, declares names to the feed's scopes, and bounds the tree's height.
class TreeBuilder {
 public:
  TreeBuilder(TokenFeed& feed, Storage& storage, support::Diagnostics& diagnostics, std::vector<const Statement*>& file)
      : feed_(feed), storage_(storage), diagnostics_(diagnostics), file_(file) {}

  void add_to_file(const Statement* item) { file_.push_back(item); }

  Expression* expression(decltype(Expression::node) node, Span span);
  Expression* identifier(Name name, Span span) { return expression(Identifier{name.text}, span); }
  Expression* literal(Span token);
  std::string string(Span token);
  Expression* unary(UnaryOperator op, Span op_span, const Expression* operand, Span span);
  /// Extends `left` if it is a chain of the same precedence.
  Expression* binary(Expression* left, BinaryOperator op, Span op_span, const Expression* right);
  Expression* assignment(const Expression* target, Span op_span, const Expression* value);

  BaseType base(decltype(BaseType::type) type, Span span) const;
  static BaseType add_specifiers(BaseType base, const Specifiers& specifiers);
  /// Works out which type the keywords in `span` spell.
  BaseType finish_basic(BaseType base, Span span);
  TypeName* type(BaseType base, Declarator declarator, Span span);

  StructDefinition* begin_struct(Name name);
  static void add_member(Declaration& declaration, Declarator declarator, Specifiers trailing);
  void add_members(StructDefinition& definition, Declaration* members, Span span);
  BaseType finish_struct(StructDefinition* definition, Span span);

  Declaration* begin_declaration(BaseType base);
  void add_declarator(Declaration& declaration, InitDeclarator declarator);
  Statement* declaration(Declaration* declaration, Span span);

  /// Opens the scope of the parameters, which `function` closes.
  Function* begin_function(BaseType base, Declarator declarator);
  Parameter parameter(Parameter parameter, Span span);
  /// The parameters did not parse. The body is still parsed for its own errors, but the function becomes `Invalid`.
  void spoil(const Function& function) { spoiled_ = &function; }
  void set_grid(Function& function, Name word, std::vector<const Expression*> extents, Span span);
  Statement* function(Function* function, const Statement* body, Span span);

  Statement* statement(decltype(Statement::node) node, Span span);
  Statement* finish_if(Statement* arms, const Statement* otherwise, Span span);
  Statement* loop(Loop loop, Loop::Kind kind, const Statement* body, Span span);

 private:
  Expression* add(Expression expression);
  Statement* measure(Statement& statement);

  TokenFeed& feed_;
  Storage& storage_;
  support::Diagnostics& diagnostics_;
  std::vector<const Statement*>& file_;
  const Function* spoiled_ = nullptr;
  /// Of the declaration whose declarators are being added; those do not nest.
  bool declares_types_ = false;
};

}  // namespace tilec::syntax
