#include "runtime/signature.h"

#include <cstddef>

#include "support/error.h"

namespace tilec::runtime {
namespace {

Pointee public_pointee(const ir::Pointee& pointee) {
  Pointee result{.spelling = pointee.spelling, .bytes = static_cast<std::size_t>(pointee.bytes)};
  if (pointee.scalar) result.scalar = public_type(*pointee.scalar);
  for (const ir::Member& member : pointee.members) {
    result.members.push_back({member.name, public_type(member.type), static_cast<std::size_t>(member.offset)});
  }
  return result;
}

}  // namespace

ScalarType public_type(ir::HostScalar type) {
  switch (type.element) {
    case ir::Element::Bool:
      return ScalarType::Bool;
    case ir::Element::I8:
      return type.is_unsigned ? ScalarType::UInt8 : ScalarType::Int8;
    case ir::Element::I16:
      return type.is_unsigned ? ScalarType::UInt16 : ScalarType::Int16;
    case ir::Element::I32:
      return type.is_unsigned ? ScalarType::UInt32 : ScalarType::Int32;
    case ir::Element::I64:
      return type.is_unsigned ? ScalarType::UInt64 : ScalarType::Int64;
    case ir::Element::F8E4M3:
      return ScalarType::Float8E4M3;
    case ir::Element::F8E5M2:
      return ScalarType::Float8E5M2;
    case ir::Element::F16:
      return ScalarType::Half;
    case ir::Element::BF16:
      return ScalarType::BFloat16;
    case ir::Element::F32:
      return ScalarType::Float;
    case ir::Element::F64:
      return ScalarType::Double;
    case ir::Element::Pointer:
      return ScalarType::Pointer;
  }
  support::internal_error("unknown element type");
}

Table public_table(const ir::Parameter& table) {
  support::require(table.pointee.has_value(), "a table must be a pointer");
  return {table.name, public_pointee(*table.pointee),
          static_cast<std::size_t>(table.table_bytes / table.pointee->bytes)};
}

std::vector<Tunable> public_tunables(const std::vector<frontend::Tunable>& tunables) {
  std::vector<Tunable> result;
  for (const frontend::Tunable& tunable : tunables) result.push_back({tunable.name, tunable.candidates});
  return result;
}

Signature public_signature(const ir::Function& function, const frontend::KernelSummary& summary) {
  Signature signature{.name = function.name, .tunables = public_tunables(summary.tunables)};
  for (const ir::Parameter& parameter : function.parameters) {
    if (parameter.kind == ir::ParameterKind::Table) signature.tables.push_back(public_table(parameter));
    if (parameter.kind != ir::ParameterKind::Declared) continue;
    signature.parameters.push_back({parameter.name, parameter.spelling, public_type(parameter.type)});
    if (parameter.pointee) signature.parameters.back().pointee = public_pointee(*parameter.pointee);
  }
  return signature;
}

}  // namespace tilec::runtime
