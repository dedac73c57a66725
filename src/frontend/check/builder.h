#pragma once
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/syntax/ast.h"
#include "frontend/typed/reporter.h"
#include "frontend/typed/tree.h"

namespace tilec::check {

using support::SourceRange;
using typed::Expression;
using typed::Shape;
using typed::Type;
using Kind = Expression::Kind;
using Node = const Expression*;
using Nodes = std::vector<Node>;

/// How deep checking and lowering may recurse, through statements, expressions and calls together.
inline constexpr int kMaxDepth = 12'000;

/// Makes and owns typed expressions: it applies the rules for types and shapes, and folds constants. It knows nothing
/// of names. Given an operand that is an error, a member gives an error and reports nothing.
class Builder {
 public:
  explicit Builder(typed::Reporter& reporter) : reporter_(reporter) {}

  /// Works out effects and cost, and enforces the limits on tiles and operations.
  Expression* make(Kind kind, const Type* type, Shape shape, SourceRange range, Nodes operands = {},
                   std::vector<std::int64_t> attributes = {});
  Expression* copy(const Expression& node, SourceRange range);
  /// Makes `node` answer for what its callee or operator does.
  void attach(Expression& node, const typed::Function& function);
  Expression* error(SourceRange range);
  /// Reports, and gives an error.
  template <int Arguments>
  Node fail(const support::DiagnosticKind<Arguments>& kind, SourceRange range, const auto&... arguments) {
    reporter_.report(kind, range, arguments...);
    return error(range);
  }
  Node constant(const Type* type, std::uint64_t bits, SourceRange range);
  Node integer(std::int64_t value, SourceRange range);
  /// `node`, made unfit to assign to.
  Node as_value(Node node);

  const Type* pointer_to(const Type* pointee, typed::Access access);
  Type* new_struct(std::string_view name);
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  // conversions.cpp

  /// Between types that some cast allows.
  Node convert(Node node, const Type* to);
  Node convert_implicitly(Node node, const Type* to);
  Node cast(Node node, const Type* to, SourceRange range);
  Node bitcast(Node node, const Type* to, SourceRange range);
  Node to_bool(Node node);
  /// Broadcasts as a right side does to its left side.
  Node fit(Node node, const Shape& shape);
  /// As an initialiser converts.
  Node coerce(Node node, const Type* to, const Shape& shape) { return fit(convert_implicitly(node, to), shape); }
  /// An error for what is not a value: a function, a string, or the result of a `void` call.
  Node require_value(Node node);
  /// The type that `?:`, `select`, `min` and their kin give. Null after an error.
  const Type* choose_type(std::span<const Node> operands, SourceRange at);

  /// Each gives nothing after an error. `what` names the operand, as in "an axis".
  std::optional<Shape> common_shape(std::span<const Node> operands, SourceRange at);
  std::optional<std::int64_t> integer_constant(Node node, std::string_view what);
  std::optional<Shape> extents(std::span<const Node> nodes);
  /// From 0, of a tile of `shape`.
  std::optional<int> axis(Node node, const Shape& shape);

  // operators.cpp

  /// The operands have the types that `opcode` takes. `at` is where to report.
  Node elementwise(ir::Opcode opcode, const Type* type, Nodes operands, SourceRange range, SourceRange at);
  /// `+`, `-`, `!` or `~`.
  Node unary(syntax::UnaryOperator op, Node operand, SourceRange range);
  /// Any but `&&`, `||` and the comma.
  Node binary(syntax::BinaryOperator op, Node a, Node b, SourceRange at);
  /// `kind` is Select or Conditional; `condition` is a bool.
  Node choose(Kind kind, Node condition, Node a, Node b, SourceRange range, SourceRange at);
  /// `bytes` further on, as a pointer to `pointee`.
  Node displace(Node pointer, std::int64_t bytes, const Type* pointee, SourceRange range);

  // tiles.cpp

  Node range(Node begin, Node end, SourceRange range);
  Node transpose(Node tile, SourceRange range);
  Node permute(Node tile, std::span<const Node> order, SourceRange range);
  /// `c` may be null.
  Node dot(Node a, Node b, Node c, bool allows_tf32, SourceRange range, SourceRange at);

  // Storage

  /// Counts a step of checking towards the limit that ends endless unrolling.
  void count_step(SourceRange range);
  /// The count is for each function and kernel by itself.
  void restart_count();
  std::size_t mark() const { return nodes_.size(); }
  /// If `result` is a constant, frees what was made since `mark` on the way to it.
  Node compact(std::size_t mark, Node result);
  /// Frees what was made since `mark`, to which nothing refers.
  void release(std::size_t mark);
  /// Keeps those two from freeing any node made so far.
  void pin() { pinned_ = nodes_.size(); }

 private:
  bool check_shape(const Shape& shape, SourceRange range);
  Node arithmetic(syntax::BinaryOperator op, Node a, Node b, SourceRange at);
  Node pointer_operator(syntax::BinaryOperator op, Node a, Node b, SourceRange at);
  Node offset(Node pointer, Node index, bool pointer_is_first, SourceRange range, SourceRange at);
  Node comparison(syntax::BinaryOperator op, Node a, Node b, SourceRange at);
  Node wrong_operands(syntax::BinaryOperator op, Node a, Node b, SourceRange at);
  const Type* common_pointer_type(Node a, Node b);

  typed::Reporter& reporter_;
  std::deque<Expression> nodes_;
  std::deque<Type> types_;
  std::deque<std::string> texts_;
  std::map<std::pair<const Type*, typed::Access>, const Type*> pointers_;
  std::size_t pinned_ = 0;
  std::size_t nodes_at_restart_ = 0;
  std::int64_t steps_ = 0;
};

/// For messages: `float`, `int[16, 8]`.
std::string describe(const Type& type, const Shape& shape);
inline std::string describe(Node node) { return describe(*node->type, node->shape); }

}  // namespace tilec::check
