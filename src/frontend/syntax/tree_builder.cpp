#include "frontend/syntax/tree_builder.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>

#include "frontend/syntax/brackets.h"
#include "frontend/syntax/budget.h"
#include "frontend/syntax/diagnostics.h"
#include "frontend/syntax/height.h"
#include "frontend/syntax/literals.h"

namespace tilec::syntax {
namespace {

using Op = BinaryOperator;

/// The first operator of the same precedence.
Op precedence_class(Op op) {
  if (op == Op::Divide || op == Op::Remainder) return Op::Multiply;
  if (op == Op::Subtract) return Op::Add;
  if (op == Op::ShiftRight) return Op::ShiftLeft;
  if (op == Op::Greater || op == Op::LessEqual || op == Op::GreaterEqual) return Op::Less;
  return op == Op::NotEqual ? Op::Equal : op;
}

/// Python's `x ** 2` parses as `x * *2`.
bool is_power(Op op, const Expression& right) {
  const auto* unary = std::get_if<Unary>(&right.node);
  if (op != Op::Multiply || right.parenthesized || unary == nullptr) return false;
  const auto& exponent = unary->operand->node;
  return unary->op == UnaryOperator::Dereference &&
         (std::holds_alternative<IntegerLiteral>(exponent) || std::holds_alternative<FloatLiteral>(exponent));
}

/// How often each keyword stands in a type such as `unsigned long long int`.
struct TypeWords {
  int signs = 0;
  bool is_unsigned = false;
  int shorts = 0;
  int longs = 0;
  int ints = 0;
  int others = 0;
  BasicType other = BasicType::Int;

  void add(std::string_view word) {
    constexpr std::pair<std::string_view, BasicType> kOthers[] = {
        {"void", BasicType::Void}, {"bool", BasicType::Bool},   {"_Bool", BasicType::Bool},
        {"char", BasicType::Char}, {"float", BasicType::Float}, {"double", BasicType::Double}};
    signs += word == "signed" || word == "unsigned" ? 1 : 0;
    is_unsigned = is_unsigned || word == "unsigned";
    shorts += word == "short" ? 1 : 0;
    longs += word == "long" ? 1 : 0;
    ints += word == "int" ? 1 : 0;
    for (const auto& [spelling, type] : kOthers) {
      if (word != spelling) continue;
      ++others;
      other = type;
    }
  }

  std::optional<BasicType> type() const {
    if (signs > 1 || ints > 1 || longs > 2 || shorts + (longs > 0 ? 1 : 0) + others > 1) return std::nullopt;
    if (shorts > 0) return is_unsigned ? BasicType::UShort : BasicType::Short;
    if (longs > 0) return is_unsigned ? BasicType::ULong : BasicType::Long;
    if (others == 0) return is_unsigned ? BasicType::UInt : BasicType::Int;
    if (ints > 0 || (signs > 0 && other != BasicType::Char)) return std::nullopt;
    return is_unsigned ? BasicType::UChar : other;
  }
};

bool has_typedef(const Specifiers& specifiers) {
  return std::ranges::find(specifiers, Specifier::Kind::Typedef, &Specifier::kind) != specifiers.end();
}

bool is_bare_void(const Parameter& parameter) {
  const Declarator& declarator = parameter.declarator;
  const auto* type = std::get_if<BasicType>(&parameter.base.type);
  return type != nullptr && *type == BasicType::Void && declarator.name.text.empty() && declarator.pointers.empty() &&
         declarator.shape.empty() && !declarator.is_reference && parameter.default_value == nullptr;
}

}  // namespace

Expression* TreeBuilder::add(Expression expression) {
  expression.height = height_of(expression);
  check_nesting(expression.height, "operators", expression.range, diagnostics_);
  return &storage_.expressions.emplace_back(std::move(expression));
}

Expression* TreeBuilder::expression(decltype(Expression::node) node, Span span) {
  return add({std::move(node), feed_.range(span)});
}

Expression* TreeBuilder::literal(Span token) {
  return std::visit([&](const auto& value) { return expression(value, token); },
                    read_literal(feed_[token.begin], diagnostics_));
}

std::string TreeBuilder::string(Span token) { return read_quoted(feed_[token.begin], diagnostics_); }

Expression* TreeBuilder::unary(UnaryOperator op, Span op_span, const Expression* operand, Span span) {
  return expression(Unary{op, feed_.range(op_span), operand}, span);
}

Expression* TreeBuilder::binary(Expression* left, Op op, Span op_span, const Expression* right) {
  const SourceRange range = join(left->range, right->range);
  if (is_power(op, *right)) {
    diagnostics_.report(diagnostic::kForeign, feed_.range({op_span.begin, op_span.end + 1}), "**", "Python")
        .note(diagnostic::kAdvice, "write 'x * x', or 'pow(x, y)'");
    return add({Invalid{}, range});
  }
  const Chain::Link link{op, feed_.range(op_span), right};
  auto* chain = std::get_if<Chain>(&left->node);
  if (chain == nullptr || left->parenthesized || precedence_class(chain->links[0].op) != precedence_class(op)) {
    return add({Chain{left, {link}}, range});
  }
  chain->links.push_back(link);
  left->range = range;
  left->height = std::max(left->height, right->height);
  return left;
}

Expression* TreeBuilder::assignment(const Expression* target, Span op_span, const Expression* value) {
  std::string_view text = feed_[op_span.begin].text;
  text.remove_suffix(1);
  Assignment node{target, std::nullopt, feed_.range(op_span), value};
  for (const Op op : {Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Remainder, Op::ShiftLeft, Op::ShiftRight,
                      Op::BitAnd, Op::BitXor, Op::BitOr}) {
    if (spelling(op) == text) node.op = op;
  }
  return add({node, join(target->range, value->range)});
}

BaseType TreeBuilder::base(decltype(BaseType::type) type, Span span) const {
  return {std::move(type), feed_.range(span)};
}

BaseType TreeBuilder::add_specifiers(BaseType base, const Specifiers& specifiers) {
  base.specifiers.insert(base.specifiers.end(), specifiers.begin(), specifiers.end());
  return base;
}

BaseType TreeBuilder::finish_basic(BaseType base, Span span) {
  TypeWords words;
  for (uint32_t at = span.begin; at < span.end; ++at) {
    // The argument of a specifier, as in `align(sizeof(int))`, is not part of the type.
    if (feed_[at].is("(") && feed_.partner(at) != kNoPartner) at = feed_.partner(at);
    words.add(feed_[at].text);
  }
  if (const std::optional<BasicType> type = words.type()) {
    base.type = *type;
    return base;
  }
  base.type = Invalid{};
  if (feed_[span.end].is("=")) {
    diagnostics_.report(diagnostic::kReservedWord, feed_[span.end - 1].range(), feed_[span.end - 1].text);
    feed_.mark_reported(span.end - 1);
  } else {
    diagnostics_.report(diagnostic::kBadTypeWords, base.range, diagnostics_.sources().text(base.range));
  }
  return base;
}

TypeName* TreeBuilder::type(BaseType base, Declarator declarator, Span span) {
  declarator.name.range = base.range;
  return &storage_.types.emplace_back(TypeName{std::move(base), std::move(declarator), feed_.range(span)});
}

StructDefinition* TreeBuilder::begin_struct(Name name) {
  if (!name.text.empty()) feed_.scopes().declare(name.text, Scopes::Meaning::Type);
  return &storage_.structs.emplace_back(StructDefinition{name});
}

void TreeBuilder::add_member(Declaration& declaration, Declarator declarator, Specifiers trailing) {
  declarator.trailing = std::move(trailing);
  declaration.declarators.push_back({std::move(declarator)});
}

void TreeBuilder::add_members(StructDefinition& definition, Declaration* members, Span span) {
  members->range = feed_.range(span);
  definition.members.push_back(std::move(*members));
}

BaseType TreeBuilder::finish_struct(StructDefinition* definition, Span span) {
  definition->range = feed_.range(span);
  return base(definition, span);
}

Declaration* TreeBuilder::begin_declaration(BaseType base) {
  return &storage_.declarations.emplace_back(Declaration{std::move(base)});
}

void TreeBuilder::add_declarator(Declaration& declaration, InitDeclarator declarator) {
  if (declaration.declarators.empty()) declares_types_ = has_typedef(declaration.base.specifiers);
  const bool is_type = declares_types_ || has_typedef(declarator.declarator.trailing);
  feed_.scopes().declare(declarator.declarator.name.text, is_type ? Scopes::Meaning::Type : Scopes::Meaning::Value);
  declaration.declarators.push_back(std::move(declarator));
}

Statement* TreeBuilder::declaration(Declaration* declaration, Span span) {
  declaration->range = feed_.range(span);
  return statement(declaration, span);
}

Function* TreeBuilder::begin_function(BaseType base, Declarator declarator) {
  feed_.scopes().declare(declarator.name.text, Scopes::Meaning::Value);
  feed_.scopes().open(Scopes::Kind::Header);
  return &storage_.functions.emplace_back(Function{std::move(base), std::move(declarator)});
}

Parameter TreeBuilder::parameter(Parameter parameter, Span span) {
  parameter.range = feed_.range(span);
  Name& name = parameter.declarator.name;
  if (name.text.empty()) {
    name.range = parameter.base.range;
  } else {
    feed_.scopes().declare(name.text, Scopes::Meaning::Value);
  }
  return parameter;
}

void TreeBuilder::set_grid(Function& function, Name word, std::vector<const Expression*> extents, Span span) {
  constexpr size_t kMaxAxes = 3;
  if (word.text != "grid") {
    diagnostics_.report(diagnostic::kNotGrid, word.range, word.text);
  } else if (function.grid) {
    diagnostics_.report(diagnostic::kRepeatedGrid, word.range);
  } else if (extents.size() > kMaxAxes) {
    diagnostics_.report(diagnostic::kGridAxes, extents[kMaxAxes]->range, extents.size());
  } else {
    function.grid = Grid{std::move(extents), feed_.range(span)};
  }
}

Statement* TreeBuilder::function(Function* function, const Statement* body, Span span) {
  feed_.scopes().close();
  if (function == spoiled_) return statement(Invalid{{function->declarator.name.text}}, span);
  if (function->parameters.size() == 1 && is_bare_void(function->parameters[0])) function->parameters.clear();
  function->body = body;
  return statement(function, span);
}

Statement* TreeBuilder::measure(Statement& statement) {
  statement.height = height_of(statement);
  // A block may be a function's body, which is not nested in anything.
  const int allowance = std::holds_alternative<Block>(statement.node) ? 1 : 0;
  check_nesting(statement.height - allowance, "statements", statement.range, diagnostics_);
  return &statement;
}

Statement* TreeBuilder::statement(decltype(Statement::node) node, Span span) {
  return measure(storage_.statements.emplace_back(Statement{std::move(node), feed_.range(span)}));
}

Statement* TreeBuilder::finish_if(Statement* arms, const Statement* otherwise, Span span) {
  std::get<If>(arms->node).otherwise = otherwise;
  arms->range = feed_.range(span);
  return measure(*arms);
}

Statement* TreeBuilder::loop(Loop loop, Loop::Kind kind, const Statement* body, Span span) {
  loop.kind = kind;
  loop.body = body;
  return statement(loop, span);
}

}  // namespace tilec::syntax
