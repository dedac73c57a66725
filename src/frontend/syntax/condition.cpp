#include "frontend/syntax/condition.h"

#include <cstdint>
#include <exception>
#include <string_view>
#include <utility>
#include <variant>

#include "frontend/syntax/budget.h"
#include "frontend/syntax/diagnostics.h"
#include "frontend/syntax/literals.h"

namespace tilec::syntax {
namespace {

/// Every operand is a 64-bit integer.
struct Value {
  uint64_t bits = 0;
  bool is_unsigned = false;

  int64_t as_signed() const { return static_cast<int64_t>(bits); }
};

Value truth(bool holds) { return {holds ? 1U : 0U}; }

/// From 1 for the loosest; 0 for a token that is no binary operator.
int precedence(const Token& token) {
  constexpr std::pair<std::string_view, int> kOperators[] = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [text, level] : kOperators) {
    if (token.is(text)) return level;
  }
  return 0;
}

/// Unwinds the evaluator once an error is reported.
struct Abandoned : std::exception {};

class Evaluator {
 public:
  Evaluator(std::span<const Token> tokens, const Token& directive, const std::function<bool(const Token&)>& is_defined,
            support::Diagnostics& diagnostics)
      : tokens_(tokens), is_defined_(is_defined), diagnostics_(diagnostics) {
    end_.location = (tokens.empty() ? directive : tokens.back()).end();
  }

  bool evaluate() {
    const Value value = conditional(true);
    if (at_ < tokens_.size()) expected("an operator");
    return value.bits != 0;
  }

 private:
  const Token& peek() const { return at_ < tokens_.size() ? tokens_[at_] : end_; }
  bool take(std::string_view text) {
    const bool found = peek().is(text);
    at_ += found ? 1 : 0;
    return found;
  }

  [[noreturn]] void expected(std::string_view what) {
    if (!peek().reported) diagnostics_.report(diagnostic::kBadCondition, peek().range(), what);
    throw Abandoned();
  }

  Value nested(Value (Evaluator::*part)(bool), bool live) {
    check_nesting(++depth_, "brackets and operators", peek().range(), diagnostics_);
    const Value value = (this->*part)(live);
    --depth_;
    return value;
  }

  /// An operand that is not `live` is skipped by `&&`, `||` or `?:`, and so may divide by zero.
  Value conditional(bool live) {
    const Value condition = binary(1, live);
    if (!take("?")) return condition;
    const Value if_true = nested(&Evaluator::conditional, live && condition.bits != 0);
    if (!take(":")) expected("':'");
    const Value if_false = nested(&Evaluator::conditional, live && condition.bits == 0);
    return {condition.bits != 0 ? if_true.bits : if_false.bits, if_true.is_unsigned || if_false.is_unsigned};
  }

  Value binary(int loosest, bool live) {
    Value left = unary(live);
    while (precedence(peek()) >= loosest) {
      const Token& op = tokens_[at_++];
      const bool decided = (op.is("&&") && left.bits == 0) || (op.is("||") && left.bits != 0);
      left = apply(op, left, binary(precedence(op) + 1, live && !decided), live);
    }
    return left;
  }

  Value apply(const Token& op, Value left, Value right, bool live) {
    const bool is_unsigned = left.is_unsigned || right.is_unsigned;
    const auto less = [&](Value a, Value b) { return is_unsigned ? a.bits < b.bits : a.as_signed() < b.as_signed(); };
    if (op.is("||")) return truth(left.bits != 0 || right.bits != 0);
    if (op.is("&&")) return truth(left.bits != 0 && right.bits != 0);
    if (op.is("==") || op.is("!=")) return truth((left.bits == right.bits) == op.is("=="));
    if (op.is("<") || op.is(">=")) return truth(less(left, right) == op.is("<"));
    if (op.is(">") || op.is("<=")) return truth(less(right, left) == op.is(">"));
    if (op.is("|")) return {left.bits | right.bits, is_unsigned};
    if (op.is("^")) return {left.bits ^ right.bits, is_unsigned};
    if (op.is("&")) return {left.bits & right.bits, is_unsigned};
    if (op.is("+")) return {left.bits + right.bits, is_unsigned};
    if (op.is("-")) return {left.bits - right.bits, is_unsigned};
    if (op.is("*")) return {left.bits * right.bits, is_unsigned};
    if (op.is("<<") || op.is(">>")) return {live ? shift(op, left, right) : 0, left.is_unsigned};
    return {live ? divide(op, {left.bits, is_unsigned}, right) : 0, is_unsigned};
  }

  [[noreturn]] void undefined(const Token& op, std::string_view what) {
    diagnostics_.report(diagnostic::kConditionUndefined, op.range(), what);
    throw Abandoned();
  }

  uint64_t shift(const Token& op, Value left, Value count) {
    if (count.bits >= 64) undefined(op, "a shift by less than 0 or more than 63");
    if (op.is("<<")) return left.bits << count.bits;
    return left.is_unsigned ? left.bits >> count.bits : static_cast<uint64_t>(left.as_signed() >> count.bits);
  }

  uint64_t divide(const Token& op, Value left, Value right) {
    if (right.bits == 0) undefined(op, "division by zero");
    if (left.is_unsigned) return op.is("/") ? left.bits / right.bits : left.bits % right.bits;
    if (left.as_signed() == INT64_MIN && right.as_signed() == -1) undefined(op, "a quotient that overflows");
    return op.is("/") ? left.as_signed() / right.as_signed() : left.as_signed() % right.as_signed();
  }

  Value unary(bool live) {
    const Token& op = peek();
    if (!take("+") && !take("-") && !take("~") && !take("!")) return primary(live);
    const Value operand = nested(&Evaluator::unary, live);
    if (op.is("!")) return truth(operand.bits == 0);
    if (op.is("+")) return operand;
    return {op.is("-") ? -operand.bits : ~operand.bits, operand.is_unsigned};
  }

  Value primary(bool live) {
    if (take("(")) {
      const Value value = nested(&Evaluator::conditional, live);
      if (!take(")")) expected("')'");
      return value;
    }
    if (take("defined")) return defined();
    if (peek().is_word()) return name();
    if (peek().kind != Token::Kind::Number && peek().kind != Token::Kind::Character) expected("a value");
    const auto literal = read_literal(peek(), diagnostics_);
    if (std::holds_alternative<Invalid>(literal)) throw Abandoned();
    const auto* integer = std::get_if<IntegerLiteral>(&literal);
    if (integer == nullptr) expected("an integer");
    // With 64 bits, 0xFFFFFFFF is signed.
    const Token& token = tokens_[at_++];
    const bool is_number = token.kind == Token::Kind::Number;
    const bool has_suffix = token.text.find_first_of("uU") != std::string_view::npos;
    return {integer->value, is_number && (has_suffix || integer->value > INT64_MAX)};
  }

  Value defined() {
    const bool in_parentheses = take("(");
    if (!peek().is_word()) expected("a macro's name");
    const bool found = is_defined_(tokens_[at_++]);
    if (in_parentheses && !take(")")) expected("')'");
    return truth(found);
  }

  Value name() {
    const Token& token = tokens_[at_++];
    is_defined_(token);
    if (!peek().is("(")) return truth(token.is("true"));
    diagnostics_.report(diagnostic::kConditionCall, token.range(), token.text);
    throw Abandoned();
  }

  std::span<const Token> tokens_;
  const std::function<bool(const Token&)>& is_defined_;
  support::Diagnostics& diagnostics_;
  Token end_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

bool evaluate_condition(std::span<const Token> tokens, const Token& directive,
                        const std::function<bool(const Token&)>& is_defined, support::Diagnostics& diagnostics) {
  try {
    return Evaluator(tokens, directive, is_defined, diagnostics).evaluate();
  } catch (const Abandoned&) {
    return false;
  }
}

}  // namespace tilec::syntax
