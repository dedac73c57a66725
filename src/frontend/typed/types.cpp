#include "frontend/typed/types.h"

#include <algorithm>

namespace tilec::typed {

using ir::Element;
using Kind = Type::Kind;

const Type kBool{Kind::Bool, "bool", Element::Bool, 1, true};
const Type kChar{Kind::Integer, "char", Element::I8, 1};
const Type kShort{Kind::Integer, "short", Element::I16, 2};
const Type kInt{Kind::Integer, "int", Element::I32, 4};
const Type kLong{Kind::Integer, "long", Element::I64, 8};
const Type kUChar{Kind::Integer, "uchar", Element::I8, 1, true};
const Type kUShort{Kind::Integer, "ushort", Element::I16, 2, true};
const Type kUInt{Kind::Integer, "uint", Element::I32, 4, true};
const Type kULong{Kind::Integer, "ulong", Element::I64, 8, true};
const Type kFloat8E4M3{Kind::Floating, "float8_e4m3", Element::F8E4M3, 1};
const Type kFloat8E5M2{Kind::Floating, "float8_e5m2", Element::F8E5M2, 1};
const Type kHalf{Kind::Floating, "half", Element::F16, 2};
const Type kBFloat16{Kind::Floating, "bfloat16", Element::BF16, 2};
const Type kFloat{Kind::Floating, "float", Element::F32, 4};
const Type kDouble{Kind::Floating, "double", Element::F64, 8};
const Type kWeak{Kind::Floating, "float", Element::F64, 4};
const Type kVoid{Kind::Void, "void"};
const Type kError{Kind::Error, "<error>"};
const Type kFunction{Kind::Function, "function"};
const Type kString{Kind::String, "string"};
const Type kOmitted{Kind::Omitted, "nothing"};

namespace {

std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

std::int64_t end_of_members(const Type& record) {
  return record.members.empty() ? 0 : record.members.back().offset + record.members.back().type->bytes;
}

const Type* common_floating_type(const Type* a, const Type* b) {
  if (!a->is_floating() || !b->is_floating()) return strengthened(a->is_floating() ? a : b);
  if (a == &kWeak) return b;
  if (b == &kWeak || a == b) return a;
  return a == &kDouble || b == &kDouble ? &kDouble : &kFloat;
}

}  // namespace

std::size_t Type::leaf_count() const {
  if (is_struct()) return member_leaves.size();
  return is_value() ? 1 : 0;
}

std::vector<Leaf> Type::leaves() const {
  if (is_struct() || !is_value()) return member_leaves;
  return {{element, 0}};
}

const Member* Type::find_member(std::string_view member) const {
  const auto found = member_numbers.find(member);
  return found == member_numbers.end() ? nullptr : &members[found->second];
}

const std::vector<PredeclaredType>& predeclared_types() {
  static const std::vector<PredeclaredType> kTypes = {{"int1", &kBool},
                                                      {"int8", &kChar},
                                                      {"int16", &kShort},
                                                      {"int32", &kInt},
                                                      {"int64", &kLong},
                                                      {"int8_t", &kChar},
                                                      {"int16_t", &kShort},
                                                      {"int32_t", &kInt},
                                                      {"int64_t", &kLong},
                                                      {"uchar", &kUChar},
                                                      {"ushort", &kUShort},
                                                      {"uint", &kUInt},
                                                      {"ulong", &kULong},
                                                      {"uint8", &kUChar},
                                                      {"uint16", &kUShort},
                                                      {"uint32", &kUInt},
                                                      {"uint64", &kULong},
                                                      {"uint8_t", &kUChar},
                                                      {"uint16_t", &kUShort},
                                                      {"uint32_t", &kUInt},
                                                      {"uint64_t", &kULong},
                                                      {"size_t", &kULong},
                                                      {"half", &kHalf},
                                                      {"bfloat16", &kBFloat16},
                                                      {"fp16", &kHalf},
                                                      {"bf16", &kBFloat16},
                                                      {"fp32", &kFloat},
                                                      {"fp64", &kDouble},
                                                      {"float8_e4m3", &kFloat8E4M3},
                                                      {"float8_e5m2", &kFloat8E5M2}};
  return kTypes;
}

std::string spelling(const Type& type) {
  if (!type.is_pointer()) return std::string(type.name);
  std::vector<const Type*> pointers;
  for (const Type* level = &type; level->is_pointer(); level = level->pointee) pointers.push_back(level);
  const Type& innermost = *pointers.back();
  std::string text;
  if (innermost.access != Access::Mutable) text = innermost.access == Access::Const ? "const " : "__constant__ ";
  text.append(innermost.pointee->name).append("*");
  for (std::size_t k = pointers.size() - 1; k-- > 0;) text += pointers[k]->access == Access::Mutable ? "*" : " const*";
  return text;
}

std::string bare_spelling(const Type& type) {
  std::size_t stars = 0;
  const Type* level = &type;
  for (; level->is_pointer(); level = level->pointee) ++stars;
  return std::string(level->name).append(stars, '*');
}

const Type* promoted(const Type* type) {
  if (type->is_integer_or_bool() && type->bytes < kInt.bytes) return &kInt;
  return type->is_float8() ? &kFloat : type;
}

const Type* common_arithmetic_type(const Type* a, const Type* b) {
  a = promoted(a);
  b = promoted(b);
  if (a->is_floating() || b->is_floating()) return common_floating_type(a, b);
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? a : b;
  return a->is_unsigned ? a : b;
}

void append_member(Type& record, std::string_view name, const Type& member) {
  const std::int64_t offset = round_up(end_of_members(record), member.alignment());
  record.member_numbers.emplace(name, record.members.size());
  record.members.push_back({name, &member, offset, record.member_leaves.size()});
  for (const Leaf& leaf : member.leaves()) record.member_leaves.push_back({leaf.element, offset + leaf.offset});
  record.member_alignment = std::max(record.member_alignment, member.alignment());
  record.depth = std::max(record.depth, member.depth + 1);
}

void finish_struct(Type& record) { record.bytes = round_up(end_of_members(record), record.member_alignment); }

}  // namespace tilec::typed
