#include "ir/operation.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace tilec::ir {
namespace {

Values pointers_to(const std::vector<std::unique_ptr<Value>>& owned) {
  Values values;
  values.reserve(owned.size());
  for (const auto& value : owned) values.push_back(value.get());
  return values;
}

std::size_t attribute_position(Opcode opcode, std::string_view name) {
  std::string_view rest = info(opcode).attributes;
  for (std::size_t position = 0; !rest.empty(); ++position) {
    if (rest.substr(0, rest.find_first_of(" =")) == name) return position;
    const std::size_t space = rest.find(' ');
    rest = space == std::string_view::npos ? "" : rest.substr(space + 1);
  }
  support::internal_error(std::string(info(opcode).name) + " has no attribute " + std::string(name));
}

}  // namespace

Value* Region::add_argument(Type type) {
  const int index = static_cast<int>(arguments.size());
  return arguments.emplace_back(std::make_unique<Value>(Value{std::move(type), nullptr, index})).get();
}

Values Region::argument_values() const { return pointers_to(arguments); }

Value* Op::add_result(Type type) {
  const int index = static_cast<int>(results.size());
  return results.emplace_back(std::make_unique<Value>(Value{std::move(type), this, index})).get();
}

Values Op::result_values() const { return pointers_to(results); }

std::int64_t Op::attribute(std::string_view name) const {
  const std::size_t position = attribute_position(opcode, name);
  return position < attributes.size() ? attributes[position] : 0;
}

void Op::set_attribute(std::string_view name, std::int64_t value) {
  const std::size_t position = attribute_position(opcode, name);
  if (attributes.size() <= position) attributes.resize(position + 1);
  attributes[position] = value;
}

std::span<const std::int64_t> Op::attribute_list() const {
  const auto fixed = static_cast<std::size_t>(std::ranges::count(info(opcode).attributes, ' '));
  return std::span(attributes).subspan(std::min(fixed, attributes.size()));
}

std::optional<std::uint64_t> constant_bits(const Value* value) {
  while (defined_by(value, Opcode::Broadcast) != nullptr || defined_by(value, Opcode::Reshape) != nullptr) {
    value = value->definition->operands[0];
  }
  const Op* constant = defined_by(value, Opcode::Constant);
  if (constant == nullptr) return std::nullopt;
  return constant->attribute_as<std::uint64_t>("bits");
}

std::optional<std::int64_t> constant_integer(const Value* value) {
  const auto bits = constant_bits(value);
  if (!bits) return std::nullopt;
  const int spare = 64 - bit_width(value->type.element);
  return static_cast<std::int64_t>(*bits << spare) >> spare;
}

Effect effect_of(const Op& op) {
  if (op.opcode == Opcode::While) return Effect::Writes;
  if (info(op.opcode).effect != Effect::Nested) return info(op.opcode).effect;
  Effect strongest = Effect::Pure;
  for (const Region& region : op.regions) {
    for (const auto& inner : region.ops) {
      strongest = std::max(strongest, effect_of(*inner));
      if (strongest == Effect::Writes) return strongest;
    }
  }
  return strongest;
}

void walk(const Region& region, const std::function<void(Op&)>& visit) {
  for (const auto& op : region.ops) {
    visit(*op);
    for (const Region& inner : op->regions) walk(inner, visit);
  }
}

}  // namespace tilec::ir
