#pragma once
#include <cstdint>
#include <optional>
#include <string_view>

namespace tilec::ir {

/// operations.def gives the meaning of each.
enum class Opcode : std::uint8_t {
#define TILEC_OP(opcode, ...) opcode,
#include "ir/operations.def"
#undef TILEC_OP
};

/// The rule for an operation's types. All but Special are elementwise, with one result.
enum class Form : std::uint8_t {
  IntegerBinary,
  BitwiseBinary,
  IntegerUnary,
  FloatUnary,
  FloatBinary,
  FloatTernary,
  MathUnary,
  MathBinary,
  MathTernary,
  IntegerCompare,
  FloatCompare,
  Cast,
  Select,
  Offset,
  Assume,
  Special,
};

enum class Effect : std::uint8_t {
  Pure,
  /// Reads memory: may be dropped when unused, but not moved past a write.
  Reads,
  /// Stays, and in its order.
  Writes,
  /// Those of the operations in its regions.
  Nested,
};

struct OpcodeInfo {
  std::string_view name;
  Form form;
  Effect effect;
  std::string_view attributes;
};

const OpcodeInfo& info(Opcode opcode);
std::optional<Opcode> find_opcode(std::string_view name);
inline bool is_elementwise(Opcode opcode) { return info(opcode).form != Form::Special; }

// The values of attributes that are words, in the order of operations.def.
enum class ShuffleMode : std::uint8_t { Index, Up, Down, Xor };
enum class AtomicKind : std::uint8_t { Add, SMin, SMax, UMin, UMax, And, Or, Xor, Exchange, FAdd, FMin, FMax };
enum class AssertKind : std::uint8_t { Assertion, MultipleOf, Align, OutOfBounds };
enum class LoopTest : std::uint8_t { Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge, Ne };

}  // namespace tilec::ir
