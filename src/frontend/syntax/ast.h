#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "support/source.h"

/// The syntax tree: what was written, with nothing resolved. It never changes once parsed.
///
/// Nodes point to their children and a `Storage` owns them all, so destroying a tree does not recurse. Flat chains
/// (`a + b + c`, `a, b, c`, `else if`) are lists. Everything else nests to a depth bounded by `support::kMaxNesting`
/// (times the number of precedence levels, in an expression), so a walk may recurse. Pointers are never null unless a
/// comment says so. Parentheses leave no node, only `Expression::parenthesized`.
///
/// A tree with syntax errors holds `Invalid` nodes. Their errors are already reported; they must cause no others.
namespace tilec::syntax {

using support::SourceRange;

struct Expression;
struct Statement;
struct TypeName;
struct StructDefinition;

struct Name {
  std::string_view text;
  SourceRange range;
};

/// Text that did not parse.
struct Invalid {
  /// The names in it, any of which it may have been meant to declare. Where one is not otherwise declared, a later use
  /// is not a new mistake.
  std::vector<std::string_view> names;
};

// Types

/// The types that keywords spell. `long long` is `Long`, `signed char` is `Char`.
enum class BasicType : uint8_t { Void, Bool, Char, Short, Int, Long, UChar, UShort, UInt, ULong, Float, Double };

struct Specifier {
  /// Triton-C's spellings give the same kinds, except `__multipleof`, which is ignored on a local.
  enum class Kind : uint8_t {
    Const,
    Tunable,
    Kernel,
    Restrict,
    ReadOnly,
    WriteOnly,
    Align,
    MultipleOf,
    TritonMultipleOf,
    Retune,
    Constant,  ///< `__constant__`
    Static,
    Inline,
    Typedef,
  };
  Kind kind;
  SourceRange range;
  /// The `N` of `align(N)` and `multiple_of(N)`; else null.
  const Expression* argument = nullptr;
};
using Specifiers = std::vector<Specifier>;

/// A typedef or struct. Where only a type can stand, the name may be undeclared or name something else.
struct NamedType {
  Name name;
  /// Written `struct S`.
  bool has_struct_keyword = false;
};
struct AutoType {};
struct TypeofExpression {
  const Expression* operand;
};
struct TypeofType {
  const TypeName* operand;
};

/// What a declaration says before its declarators: one type, and the specifiers on either side of it.
struct BaseType {
  std::variant<Invalid, BasicType, NamedType, AutoType, TypeofExpression, TypeofType, const StructDefinition*> type;
  /// Of the type alone.
  SourceRange range;
  Specifiers specifiers;
};

/// A `*` and the specifiers after it.
struct Pointer {
  SourceRange range;
  Specifiers specifiers;
};

/// `* const * & name [M, N] specifiers`; any part may be missing.
struct Declarator {
  /// From the left: the last is the declared thing's own.
  std::vector<Pointer> pointers;
  /// Only on a parameter.
  bool is_reference = false;
  /// Empty, with the range of the type, for an unnamed parameter and in a `TypeName`.
  Name name;
  /// `[M, N]` and `[M][N]` give the same. Empty for a scalar.
  std::vector<const Expression*> shape;
  Specifiers trailing;
};

/// In a cast, `sizeof`, `typeof`, `bitcast` or `alloc_const`.
struct TypeName {
  BaseType base;
  Declarator declarator;
  SourceRange range;
};

// Expressions

/// Also a character literal, which is an `Int`. `true` and `false` are plain names.
struct IntegerLiteral {
  /// The bits, sign-extended.
  uint64_t value;
  /// `Int`, `UInt`, `Long` or `ULong`, by C's rule.
  BasicType type;
};

struct FloatLiteral {
  /// With an `f` suffix, already rounded once to `float`.
  double value;
  /// `Float` for `f`, `Double` for `l`; none for a weak literal.
  std::optional<BasicType> type;
};

/// With escapes decoded, and neighbouring literals joined.
struct StringLiteral {
  std::string value;
};

/// As a call's callee it may name a type, as in `Pair(a, b)`. As a subscript entry it may be `max` or `min`.
struct Identifier {
  std::string_view name;
};

enum class UnaryOperator : uint8_t {
  Plus,
  Minus,
  Not,
  Complement,
  AddressOf,
  Dereference,
  /// `^x`. As a subscript entry, `^k` names an axis.
  Transpose,
  PreIncrement,
  PreDecrement,
  PostIncrement,
  PostDecrement,
};

struct Unary {
  UnaryOperator op;
  SourceRange operator_range;
  const Expression* operand;
};

enum class BinaryOperator : uint8_t {
  Dot,  ///< `@`
  Multiply,
  Divide,
  Remainder,
  Add,
  Subtract,
  ShiftLeft,
  ShiftRight,
  Less,
  Greater,
  LessEqual,
  GreaterEqual,
  Equal,
  NotEqual,
  BitAnd,
  BitXor,
  BitOr,
  LogicalAnd,
  LogicalOr,
  Comma,
};

/// `first op operand op operand ...`, grouped from the left. The operators have one precedence, so `&&`, `||` and `,`
/// each have chains of their own. There is at least one link.
struct Chain {
  struct Link {
    BinaryOperator op;
    SourceRange operator_range;
    const Expression* operand;
  };
  const Expression* first;
  std::vector<Link> links;
};

/// `begin ... end`
struct Range {
  const Expression* begin;
  SourceRange operator_range;
  const Expression* end;
};

struct Assignment {
  const Expression* target;
  /// The `+` of `+=`; none for `=`.
  std::optional<BinaryOperator> op;
  SourceRange operator_range;
  const Expression* value;
};

struct Conditional {
  const Expression* condition;
  SourceRange operator_range;
  const Expression* if_true;
  const Expression* if_false;
};

/// `*?(mask) pointer`
struct MaskedDereference {
  const Expression* mask;
  const Expression* pointer;
};

struct Cast {
  const TypeName* type;
  const Expression* operand;
};

struct Bitcast {
  const TypeName* type;
  const Expression* operand;
};

/// Exactly one of the two is not null.
struct Sizeof {
  const TypeName* type = nullptr;
  const Expression* operand = nullptr;
};

/// The callee is any expression: in `get_global_range[T](0)` it is a `Subscript`.
struct Call {
  const Expression* callee;
  std::vector<const Expression*> arguments;
};

struct SubscriptEntry {
  enum class Kind : uint8_t {
    /// An expression, in `index`: also `max`, `min` and `^k`.
    Index,
    /// `start:stop:step`; a part left out is null, so all three are for `:`.
    Slice,
    NewAxis,
    /// `+`
    Sum,
  };
  Kind kind = Kind::Index;
  SourceRange range;
  const Expression* index = nullptr;
  const Expression* start = nullptr;
  const Expression* stop = nullptr;
  const Expression* step = nullptr;
};

/// There is at least one entry.
struct Subscript {
  const Expression* operand;
  std::vector<SubscriptEntry> entries;
};

struct Member {
  const Expression* operand;
  Name member;
  /// `->` rather than `.`.
  bool through_pointer = false;
};

/// `{a, b}`: only a variable's initialiser, or an entry of such a list.
struct InitializerList {
  std::vector<const Expression*> entries;
};

/// `alloc_const int[256]`: only a variable's whole initialiser.
struct AllocConst {
  const TypeName* type;
};

struct Expression {
  std::variant<Invalid, IntegerLiteral, FloatLiteral, StringLiteral, Identifier, Unary, Chain, Range, Assignment,
               Conditional, MaskedDereference, Cast, Bitcast, Sizeof, Call, Subscript, Member, InitializerList,
               AllocConst>
      node;
  /// With its parentheses, if it has any.
  SourceRange range;
  bool parenthesized = false;
  /// How many prefix, postfix, cast, `?:` and assignment operators nest here; the parser bounds it.
  int height = 0;
};

// Declarations

struct InitDeclarator {
  Declarator declarator;
  /// Null if there is none.
  const Expression* initializer = nullptr;
};

/// Variables, metaparameters, typedefs (by a `Typedef` specifier) or struct members.
/// `struct S { ... };` is one with no declarators.
struct Declaration {
  BaseType base;
  std::vector<InitDeclarator> declarators;
  SourceRange range;
};

struct StructDefinition {
  /// Empty for `struct { ... }`.
  Name name;
  /// These have no initialisers. One that did not parse has an `Invalid` type.
  std::vector<Declaration> members;
  SourceRange range;
};

struct StaticAssert {
  const Expression* condition;
  std::optional<std::string> message;
};

struct Parameter {
  BaseType base;
  Declarator declarator;
  /// Null if there is none.
  const Expression* default_value = nullptr;
  SourceRange range;
};

/// `grid(x, y, z)`, with one to three extents.
struct Grid {
  std::vector<const Expression*> extents;
  SourceRange range;
};

struct Function {
  /// With `declarator`, the result's type, the name, and specifiers such as `kernel`.
  BaseType base;
  Declarator declarator;
  /// Empty for `(void)`.
  std::vector<Parameter> parameters;
  std::optional<Grid> grid;
  /// A `Block`; null for a prototype.
  const Statement* body = nullptr;
};

// Statements

/// Also the empty statement `;`.
struct Block {
  std::vector<const Statement*> statements;
};

struct ExpressionStatement {
  const Expression* expression;
};

/// `@mask body`
struct Masked {
  const Expression* mask;
  const Statement* body;
};

/// `if (a) ... else if (b) ... else ...`
struct If {
  struct Arm {
    const Expression* condition;
    const Statement* body;
  };
  std::vector<Arm> arms;
  /// Null if there is no last `else`.
  const Statement* otherwise = nullptr;
};

/// `#pragma unroll [N]`
struct UnrollHint {
  /// Null if there is none.
  const Expression* count = nullptr;
  SourceRange range;
};

struct Loop {
  enum class Kind : uint8_t { For, StaticFor, While, DoWhile };
  Kind kind = Kind::For;
  /// A declaration or an expression statement. This and the next two are null where left out.
  const Statement* init = nullptr;
  const Expression* condition = nullptr;
  const Expression* step = nullptr;
  const Statement* body = nullptr;
  std::optional<UnrollHint> unroll;
};

struct Break {};
struct Continue {};
struct Return {
  /// Null if there is none.
  const Expression* value = nullptr;
};

/// At file scope: `Invalid`, a declaration, `StaticAssert` or a function. In a block: anything but a function.
struct Statement {
  std::variant<Invalid, const Declaration*, StaticAssert, const Function*, Block, ExpressionStatement, Masked, If, Loop,
               Break, Continue, Return>
      node;
  SourceRange range;
  /// How many statements nest here; the parser bounds it.
  int height = 0;
};

/// The operator as it is written.
std::string_view spelling(UnaryOperator op);
std::string_view spelling(BinaryOperator op);

}  // namespace tilec::syntax
