#include "frontend/syntax/ast.h"

#include "support/error.h"

namespace tilec::syntax {

std::string_view spelling(UnaryOperator op) {
  switch (op) {
    case UnaryOperator::Plus:
      return "+";
    case UnaryOperator::Minus:
      return "-";
    case UnaryOperator::Not:
      return "!";
    case UnaryOperator::Complement:
      return "~";
    case UnaryOperator::AddressOf:
      return "&";
    case UnaryOperator::Dereference:
      return "*";
    case UnaryOperator::Transpose:
      return "^";
    case UnaryOperator::PreIncrement:
    case UnaryOperator::PostIncrement:
      return "++";
    case UnaryOperator::PreDecrement:
    case UnaryOperator::PostDecrement:
      return "--";
  }
  support::internal_error("unknown unary operator");
}

std::string_view spelling(BinaryOperator op) {
  switch (op) {
    case BinaryOperator::Dot:
      return "@";
    case BinaryOperator::Multiply:
      return "*";
    case BinaryOperator::Divide:
      return "/";
    case BinaryOperator::Remainder:
      return "%";
    case BinaryOperator::Add:
      return "+";
    case BinaryOperator::Subtract:
      return "-";
    case BinaryOperator::ShiftLeft:
      return "<<";
    case BinaryOperator::ShiftRight:
      return ">>";
    case BinaryOperator::Less:
      return "<";
    case BinaryOperator::Greater:
      return ">";
    case BinaryOperator::LessEqual:
      return "<=";
    case BinaryOperator::GreaterEqual:
      return ">=";
    case BinaryOperator::Equal:
      return "==";
    case BinaryOperator::NotEqual:
      return "!=";
    case BinaryOperator::BitAnd:
      return "&";
    case BinaryOperator::BitXor:
      return "^";
    case BinaryOperator::BitOr:
      return "|";
    case BinaryOperator::LogicalAnd:
      return "&&";
    case BinaryOperator::LogicalOr:
      return "||";
    case BinaryOperator::Comma:
      return ",";
  }
  support::internal_error("unknown binary operator");
}

}  // namespace tilec::syntax
