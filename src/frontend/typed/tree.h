#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

#include "frontend/typed/shapes.h"
#include "frontend/typed/types.h"
#include "ir/function.h"
#include "support/source.h"

/// What checking gives and lowering takes: one instantiation, with names resolved, constants folded, conversions
/// written out, `static for` unrolled and constant conditions decided. A statement with a mistake is left out, so
/// any tree can be lowered.
namespace tilec::typed {

using support::SourceRange;

/// What evaluating something involves, its operands and callees included.
using Effects = std::uint8_t;
inline constexpr Effects kTouchesMemory = 1 << 0;
/// To a variable that the code around it can see.
inline constexpr Effects kAssigns = 1 << 1;
/// An `assert`, `printf`, or check of a promise or subscript.
inline constexpr Effects kReports = 1 << 2;
inline constexpr Effects kUsesTiles = 1 << 3;
inline constexpr Effects kAsksProgram = 1 << 4;
/// Worth a branch to avoid.
inline constexpr Effects kCostly = 1 << 5;
/// It may never end.
inline constexpr Effects kLoops = 1 << 6;
inline constexpr Effects kSeesMask = 1 << 7;

/// `align` or `multiple_of`, whichever suits the type.
struct Promise {
  std::int64_t multiple = 1;
  /// Triton-C's `__multipleof`, which says nothing of later assignments.
  bool is_only_at_launch = false;
};

struct Variable {
  std::string_view name;
  SourceRange range;
  const Type* type = nullptr;
  Shape shape;
  Promise promise;
  /// Its number within its function.
  std::size_t index = 0;
  /// How many of its function's loops are around its declaration.
  std::size_t loop_depth = 0;
  bool is_const = false;
  bool is_reference = false;
  bool is_assigned = false;
  /// As declared; but false for a kernel's parameter, whose promise is about its whole buffer.
  bool is_read_only = false;
  bool is_write_only = false;
};

struct Function;

struct Expression {
  /// Each comment lists the operands, which are evaluated in that order, and then the `attributes`.
  enum class Kind : std::uint8_t {
    /// Of the types that exist only while checking.
    CompileTime,
    /// A scalar, in `bits`: an extended integer, or a double that the type holds exactly.
    Constant,
    /// All zeros, of any type and shape.
    Zero,
    Variable,
    /// A file-scope constant that is not a scalar number: `definition`, evaluated once.
    Global,
    /// The pointer to the `__constant__` table numbered `bits`.
    Table,
    /// `opcode`, with no operands; its attributes.
    Primitive,
    /// Each element's index; the axis.
    Positions,
    /// Scalars, row by row.
    Pack,
    /// Members.
    Construct,
    /// A struct; the member's first leaf.
    Member,
    /// Any value. Also marks a cast to the same type, which cannot be assigned to and stops fusing.
    Convert,
    /// A value of the same size.
    Bitcast,
    /// Any value.
    Broadcast,
    /// `opcode` on operands that broadcast together; its attributes.
    Elementwise,
    /// Condition, a, b: all evaluated.
    Select,
    /// Condition, a, b.
    Conditional,
    And,
    Or,
    /// The comma operator.
    Sequence,

    Reshape,
    /// A tile; the order of its axes.
    Transpose,
    /// Any value; the axes of the result that are new.
    Expand,
    /// A tile; axis, start, step.
    Slice,
    /// A tile; the axis.
    Flip,
    /// A tile and a scalar index; the axis.
    Index,
    /// Two tiles; the axis.
    Concat,
    /// A tile and a tile of indices; the axis.
    Gather,
    /// a, b, c; the IR's attributes.
    Dot,

    /// The next four combine by `function`. A tile; the axes.
    Reduce,
    /// A tile, and the start if it is exclusive; the axis.
    Scan,
    /// As the last two; the width.
    WarpReduce,
    WarpScan,
    /// A tile and the amount; mode, width.
    Shuffle,
    /// A bool tile; the width.
    Ballot,

    /// A pointer; or the mask of `*?`, then the pointer.
    Load,
    /// The right side and the target, which is a Load, or Members, Slices and Indexes of a Variable. A third
    /// operand computes what is assigned, from the two kinds below.
    Assign,
    OldValue,
    /// `definition` is the right side, already evaluated.
    RightSide,
    /// `opcode` on a pointer, any values, and a mask; its attributes.
    Atomic,
    /// The condition. `text` is the message.
    Assert,
    /// The arguments. `text` is the format.
    Print,

    /// An argument for each of `function`'s parameters.
    Call,
    /// The same, once for each element.
    Map,
  };

  Kind kind = Kind::CompileTime;
  ir::Opcode opcode = ir::Opcode::Constant;
  Effects effects = 0;
  /// An Elementwise whose two operands change places once evaluated, as for `a > b`.
  bool is_swapped = false;
  /// An Assign whose value is the target's old one, as for `x++`.
  bool gives_old_value = false;
  /// How deep lowering recurses for it. It walks down first operands in a loop, so flat chains add nothing.
  int depth = 1;
  /// Towards support::kMaxOperations, with its operands and callees.
  std::int64_t cost = 0;

  const Type* type = &kError;
  Shape shape;
  SourceRange range;
  std::vector<const Expression*> operands;
  std::vector<std::int64_t> attributes;
  std::uint64_t bits = 0;
  std::string_view text;
  /// What to call it in the error for a masked load in its operands, if it keeps the mask from lining up with them.
  const char* hides_mask = nullptr;
  Variable* variable = nullptr;
  const Function* function = nullptr;
  const Expression* definition = nullptr;

  bool is_error() const { return type->is_error(); }
  bool is_constant() const { return kind == Kind::Constant; }
  bool is_scalar() const { return shape.empty(); }
  int rank() const { return static_cast<int>(shape.size()); }
  /// Whether evaluating it when the source would not is harmless and quick.
  bool is_cheap() const { return (effects & ~(kUsesTiles | kAsksProgram)) == 0; }
};

/// The ways that control may leave a statement, other than by its end.
using Exits = std::uint8_t;
inline constexpr Exits kBreaks = 1 << 0;
inline constexpr Exits kContinues = 1 << 1;
inline constexpr Exits kReturns = 1 << 2;

struct Statement {
  enum class Kind : std::uint8_t {
    /// `children`, in a scope.
    Block,
    /// `variable`, with the first expression.
    Declare,
    Evaluate,
    /// A child for each condition, and maybe one more for `else`.
    If,
    /// The mask, and one child.
    Masked,
    /// The condition and maybe a step, and one child.
    Loop,
    Break,
    Continue,
    /// With a value or none.
    Return,
  };
  struct Assigned {
    const Variable* variable;
    /// In how many places.
    int count;
  };

  Kind kind = Kind::Block;
  Exits exits = 0;
  bool always_returns = false;
  /// A `do` loop.
  bool tests_last = false;
  /// From `#pragma unroll N`; else 0.
  int unroll = 0;
  /// How many variables a `for` declares: the last ones declared before the loop.
  std::size_t own_variables = 0;
  SourceRange range;
  std::vector<const Expression*> expressions;
  std::vector<const Statement*> children;
  const Variable* variable = nullptr;
  /// The variables from outside a loop that it assigns, in the order of their declarations.
  std::vector<Assigned> assigned;
};

/// A function for one list of argument types. Parameters that are constants or functions are gone.
struct Function {
  std::string_view name;
  SourceRange range;
  std::vector<const Variable*> parameters;
  std::size_t variable_count = 0;
  const Statement* body = nullptr;
  const Type* result = &kVoid;
  Shape result_shape;
  Promise result_promise;

  /// As for an expression.
  Effects effects = 0;
  std::int64_t cost = 0;
  int depth = 0;
  /// How many calls of the user's functions nest in it.
  int call_depth = 0;
  /// The first of its expressions to touch memory or use a tile, for a note.
  const Expression* first_obstacle = nullptr;

  /// For a reduction's operator that is one IR operation: it has no body.
  ir::Opcode operation = ir::Opcode::Constant;
};

struct Kernel {
  const Function* function = nullptr;
  /// For each of the function's.
  std::vector<ir::Parameter> parameters;
  /// Of type `long`, over the parameters.
  std::vector<const Expression*> grid;
};

}  // namespace tilec::typed
