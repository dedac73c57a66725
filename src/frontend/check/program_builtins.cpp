#include <cstdint>
#include <utility>

#include "frontend/check/builtins.h"
#include "frontend/check/checker.h"

namespace tilec::check {

namespace {

using ir::AtomicKind;
using ir::Opcode;

constexpr std::int64_t kGridAxes = 3;

Node check_grid_axis(const BuiltinCall& call) {
  const Node given = call.arguments[0];
  const std::optional<std::int64_t> axis = call.build.integer_constant(given, "an axis");
  if (!axis) return call.build.error(call.range);
  if (*axis < 0 || *axis >= kGridAxes) return call.build.fail(typed::kGridAxis, given->range, *axis);
  return call.build.integer(*axis, call.range);
}

Node check_program_query(const BuiltinCall& call) {
  const Node axis = check_grid_axis(call);
  if (axis->is_error()) return axis;
  Expression* node =
      call.build.make(Kind::Primitive, &typed::kInt, {}, call.range, {}, {static_cast<std::int64_t>(axis->bits)});
  node->opcode = call.variant<Opcode>();
  node->effects |= typed::kAsksProgram;
  return node;
}

Node check_ordering(const BuiltinCall& call) {
  Expression* node = call.build.make(Kind::Primitive, &typed::kVoid, {}, call.range);
  node->opcode = call.variant<Opcode>();
  node->effects |= typed::kTouchesMemory;
  return node;
}

bool is_wide(const Type& type) { return type.is_arithmetic() && type.bytes >= 4; }

/// `value_count` values follow the pointer, and then maybe Triton-C's mask.
Node atomic(const BuiltinCall& call, Opcode opcode, std::size_t value_count,
            std::vector<std::int64_t> attributes = {}) {
  const Node pointer = call.arguments[0];
  const Type* type = pointer->type->pointee;
  if (opcode != Opcode::AtomicLoad && pointer->type->access != typed::Access::Mutable) {
    return call.build.fail(typed::kStoreThroughConst, pointer->range, typed::spelling(*pointer->type));
  }
  Nodes operands = {pointer};
  for (std::size_t k = 1; k <= value_count; ++k)
    operands.push_back(call.build.convert_implicitly(call.arguments[k], type));
  const Node own_mask = call.optional(value_count + 1);
  operands.push_back(own_mask != nullptr ? call.build.to_bool(own_mask)
                                         : call.build.constant(&typed::kBool, 1, call.range));

  const std::optional<Shape> own_shape = call.build.common_shape(operands, call.range);
  const std::optional<Shape> mask = call.checker.mask_shape(call.range);
  if (!own_shape || !mask) return call.build.error(call.range);
  const std::optional<Shape> shape = typed::broadcast_together(*own_shape, *mask);
  if (!shape) {
    return call.build.fail(typed::kMaskDoesNotBroadcast, call.range, typed::describe(*mask),
                           typed::describe(*own_shape));
  }
  Expression* node = call.build.make(Kind::Atomic, opcode == Opcode::AtomicStore ? &typed::kVoid : type, *shape,
                                     call.range, std::move(operands), std::move(attributes));
  node->opcode = opcode;
  return node;
}

std::optional<AtomicKind> atomic_kind(AtomicKind for_signed, const Type& type) {
  if (type.is_floating()) {
    if (for_signed == AtomicKind::Add && type.bytes >= 2) return AtomicKind::FAdd;
    if (!is_wide(type)) return std::nullopt;
    if (for_signed == AtomicKind::SMin) return AtomicKind::FMin;
    if (for_signed == AtomicKind::SMax) return AtomicKind::FMax;
    return for_signed == AtomicKind::Exchange ? std::optional(for_signed) : std::nullopt;
  }
  if (!is_wide(type)) return std::nullopt;
  if (type.is_unsigned && for_signed == AtomicKind::SMin) return AtomicKind::UMin;
  if (type.is_unsigned && for_signed == AtomicKind::SMax) return AtomicKind::UMax;
  return for_signed;
}

Node wrong_pointer(const BuiltinCall& call, AtomicKind like) {
  const bool takes_half = atomic_kind(like, typed::kHalf).has_value();
  const bool takes_float = atomic_kind(like, typed::kFloat).has_value();
  return call.wrong(call.arguments[0], takes_half
                                           ? "a pointer to a 32- or 64-bit integer, half, bfloat16, float or double"
                                       : takes_float ? "a pointer to a 32- or 64-bit integer, float or double"
                                                     : "a pointer to a 32- or 64-bit integer");
}

Node check_atomic_update(const BuiltinCall& call) {
  const Type& pointer = *call.arguments[0]->type;
  const auto kind = pointer.is_pointer() ? atomic_kind(call.variant<AtomicKind>(), *pointer.pointee) : std::nullopt;
  if (!kind) return wrong_pointer(call, call.variant<AtomicKind>());
  return atomic(call, Opcode::Atomic, 1, {static_cast<std::int64_t>(*kind)});
}

Node check_atomic_access(const BuiltinCall& call) {
  const Type& pointer = *call.arguments[0]->type;
  if (!pointer.is_pointer() || !is_wide(*pointer.pointee)) return wrong_pointer(call, AtomicKind::Exchange);
  return atomic(call, call.variant<Opcode>(), call.arguments.size() - 1);
}

Node check_assert(const BuiltinCall& call) {
  const Node message = call.optional(1);
  if (message != nullptr && message->type != &typed::kString) return call.wrong(message, "a string as its message");
  const Node condition = call.build.to_bool(call.arguments[0]);
  Expression* node = call.build.make(Kind::Assert, &typed::kVoid, condition->shape, call.range, {condition});
  if (message != nullptr) node->text = message->text;
  return node;
}

constexpr Builtin update(std::string_view name, AtomicKind kind, std::size_t most_arguments = 2) {
  return {name, 2, most_arguments, check_atomic_update, static_cast<int>(kind)};
}

constexpr Builtin with_opcode(std::string_view name, std::size_t count, Node (*check)(const BuiltinCall&),
                              Opcode opcode) {
  return {name, count, count, check, static_cast<int>(opcode)};
}

constexpr Builtin kProgram[] = {
    with_opcode("get_program_id", 1, check_program_query, Opcode::ProgramId),
    with_opcode("get_num_programs", 1, check_program_query, Opcode::NumPrograms),
    {"__builtin_grid_axis", 1, 1, check_grid_axis},
    with_opcode("fence", 0, check_ordering, Opcode::Fence),
    with_opcode("barrier", 0, check_ordering, Opcode::Barrier),
    update("atomic_add", AtomicKind::Add, 3),
    update("atomic_min", AtomicKind::SMin),
    update("atomic_max", AtomicKind::SMax),
    update("atomic_and", AtomicKind::And),
    update("atomic_or", AtomicKind::Or),
    update("atomic_xor", AtomicKind::Xor),
    update("atomic_xchg", AtomicKind::Exchange),
    with_opcode("atomic_cas", 3, check_atomic_access, Opcode::AtomicCas),
    with_opcode("atomic_load", 1, check_atomic_access, Opcode::AtomicLoad),
    with_opcode("atomic_store", 2, check_atomic_access, Opcode::AtomicStore),
    {"assert", 1, 2, check_assert, 0, 1},
    {"printf", 1, kAnyCount, check_printf, 0, 0},
};

}  // namespace

std::span<const Builtin> program_builtins() { return kProgram; }

}  // namespace tilec::check
