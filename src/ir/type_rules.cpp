#include "ir/type_rules.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "ir/attribute_spec.h"
#include "ir/builder.h"
#include "ir/layout.h"
#include "support/print_format.h"

namespace tilec::ir {
namespace {

using Types = std::vector<Type>;

/// Keeps a back end's index arithmetic on attributes far from overflow.
constexpr std::int64_t kLargestAttribute = INT32_MAX;

struct BrokenRule {
  std::string_view rule;
};

void need(bool holds, std::string_view rule) {
  if (!holds) throw BrokenRule{rule};
}

bool is_arithmetic_float(Element element) { return is_float(element) && !is_float8(element); }
bool is_wide_float(Element element) { return element == Element::F32 || element == Element::F64; }
bool is_wide_integer(Element element) { return element == Element::I32 || element == Element::I64; }
bool is_shared(const Type& type) { return type.layout && type.layout->is_shared(); }
bool is_scalar_of(const Type& type, Element element) { return type.is_scalar() && type.element == element; }

bool can_cast(Opcode opcode, Element from, Element to) {
  switch (opcode) {
    case Opcode::SExt:
      return is_integer(from) && is_integer(to) && from < to;
    case Opcode::ZExt:
      return is_integer(to) && from < to;
    case Opcode::Narrow:
      return is_integer(from) && is_integer(to) && from > to;
    case Opcode::FConvert:
      return is_float(from) && is_float(to) && from != to;
    case Opcode::SToF:
    case Opcode::UToF:
      return is_integer(from) && is_float(to);
    case Opcode::FToS:
    case Opcode::FToU:
      return is_float(from) && is_integer(to);
    default:
      return from != Element::Bool && bit_width(from) == bit_width(to);
  }
}

bool can_accumulate(Element operand, Element sum) {
  if (is_float(operand)) return sum == (operand == Element::F64 ? Element::F64 : Element::F32);
  return (operand == Element::I8 && sum == Element::I32) || (is_wide_integer(operand) && sum == operand);
}

bool can_update(AtomicKind kind, Element element) {
  if (kind == AtomicKind::FAdd) return is_arithmetic_float(element);
  if (kind == AtomicKind::FMin || kind == AtomicKind::FMax) return is_wide_float(element);
  return kind == AtomicKind::Exchange ? byte_size(element) >= 4 : is_wide_integer(element);
}

Types scalars_of(std::span<Value* const> values) {
  Types types;
  for (const Value* value : values) types.push_back({value->type.element});
  return types;
}

Shape without_axis(Shape shape, std::int64_t axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

class TypeRules {
 public:
  TypeRules(const Op& op, Dialect dialect) : op_(op), dialect_(dialect) {}

  void check() const {
    check_attribute_specs();
    need(op_.text.empty() || op_.opcode == Opcode::Assert || op_.opcode == Opcode::Print, "it takes no text");
    const bool has_two = op_.opcode == Opcode::If || op_.opcode == Opcode::While;
    const std::size_t regions = info(op_.opcode).effect != Effect::Nested ? 0 : has_two ? 2 : 1;
    need(op_.regions.size() == regions, "it has the wrong number of regions");
    if (is_elementwise(op_.opcode)) {
      check_elementwise();
    } else {
      check_special();
    }
  }

 private:
  const Type& operand(std::size_t index) const { return op_.operands[index]->type; }
  const Type& result(std::size_t index = 0) const { return op_.result(index)->type; }

  void need_counts(std::size_t operands, std::size_t results) const {
    need(op_.operands.size() == operands, "it has the wrong number of operands");
    need(op_.results.size() == results, "it has the wrong number of results");
  }

  std::int64_t ranged(std::string_view name, std::int64_t least, std::int64_t most) const {
    const std::int64_t value = op_.attribute(name);
    need(value >= least && value <= most, "an attribute is out of range");
    return value;
  }

  void need_internal() const { need(dialect_ == Dialect::Internal, "it is not part of the stable format"); }

  void need_same_element() const {
    need(result().element == operand(0).element, "the result must have the operand's element type");
  }

  /// Of the first `count` operands, and with `and_results` of the results too.
  void need_one_shape(std::size_t count, bool and_results) const {
    const auto matches = [&](const auto& value) { return value->type.shape == operand(0).shape; };
    need(std::all_of(op_.operands.begin(), op_.operands.begin() + static_cast<std::ptrdiff_t>(count), matches) &&
             (!and_results || std::ranges::all_of(op_.results, matches)),
         "the shapes differ");
  }

  void need_one_shape_and_layout() const {
    need_one_shape(op_.operands.size(), true);
    if (dialect_ == Dialect::Stable) return;
    const auto matches = [&](const auto& value) { return value->type.with_element(operand(0).element) == operand(0); };
    need(std::ranges::all_of(op_.operands, matches) && std::ranges::all_of(op_.results, matches), "the layouts differ");
    need(!is_shared(operand(0)), "it cannot work in shared memory");
  }

  void need_signature(std::size_t index, const Types& arguments, const Types& yields) const {
    const Region& region = op_.regions[index];
    need(types_of(region.argument_values()) == arguments, "a region has the wrong arguments");
    need(types_of(region.yields) == yields, "a region yields the wrong types");
  }

  void check_attribute_specs() const {
    const auto specs = attribute_specs(op_.opcode);
    need(op_.attributes.size() <= specs.size() || (!specs.empty() && specs.back().is_list), "too many attributes");
    for (const AttributeSpec& spec : specs) {
      if (!spec.words.empty()) ranged(spec.name, 0, static_cast<std::int64_t>(spec.words.size()) - 1);
    }
  }

  void check_uniform(std::size_t count, bool (*accepts)(Element), bool compares = false) const {
    need_counts(count, 1);
    const Element element = operand(0).element;
    for (const Value* value : op_.operands) need(value->type.element == element, "the element types differ");
    need(accepts(element), "it does not take this element type");
    need(result().element == (compares ? Element::Bool : element), "the result has the wrong element type");
  }

  void check_offset() const {
    need_counts(2, 1);
    need(operand(0).element == Element::Pointer && is_wide_integer(operand(1).element),
         "it takes a pointer and an i32 or i64");
    need_same_element();
    if (dialect_ == Dialect::Stable) ranged("scale", 1, kLargestAttribute);
  }

  void check_elementwise() const {
    check_elementwise_form();
    need_one_shape_and_layout();
  }

  void check_elementwise_form() const {
    switch (info(op_.opcode).form) {
      case Form::IntegerBinary:
        return check_uniform(2, is_integer);
      case Form::BitwiseBinary:
        return check_uniform(2, [](Element element) { return element <= Element::I64; });
      case Form::IntegerUnary:
        return check_uniform(1, is_integer);
      case Form::FloatUnary:
        return check_uniform(1, is_arithmetic_float);
      case Form::FloatBinary:
        return check_uniform(2, is_arithmetic_float);
      case Form::FloatTernary:
        return check_uniform(3, is_arithmetic_float);
      case Form::MathUnary:
        return check_uniform(1, is_wide_float);
      case Form::MathBinary:
        return check_uniform(2, is_wide_float);
      case Form::MathTernary:
        return check_uniform(3, is_wide_float);
      case Form::IntegerCompare:
        return check_uniform(2, [](Element element) { return !is_float(element); }, true);
      case Form::FloatCompare:
        return check_uniform(2, is_arithmetic_float, true);
      case Form::Cast:
        need_counts(1, 1);
        return need(can_cast(op_.opcode, operand(0).element, result().element), "it does not convert these types");
      case Form::Select:
        need_counts(3, 1);
        need(operand(0).element == Element::Bool, "the condition must be bool");
        return need(operand(1).element == result().element && operand(2).element == result().element,
                    "the element types differ");
      case Form::Offset:
        return check_offset();
      case Form::Assume:
        ranged("multiple", 1, INT64_MAX);
        ranged("unsigned", 0, 1);
        return check_uniform(1, [](Element element) { return is_integer(element) || element == Element::Pointer; });
      case Form::Special:
        return;
    }
  }

  void check_constant() const {
    need_counts(0, 1);
    need(result().is_scalar(), "the result must be a scalar");
    need(static_cast<int>(std::bit_width(op_.attribute_as<std::uint64_t>("bits"))) <= bit_width(result().element),
         "the bits do not fit the type");
  }

  void check_range() const {
    need_counts(0, 1);
    need(result().element == Element::I32 && result().rank() == 1, "the result must be i32 with one axis");
    ranged("start", INT32_MIN, INT32_MAX - (result().size() - 1));
  }

  void check_pack() const {
    need(op_.results.size() == 1 && !result().is_scalar(), "the result must be one tile");
    need_counts(result().size(), 1);
    for (const Value* value : op_.operands) {
      need(is_scalar_of(value->type, result().element), "the operands must be scalars of the result's type");
    }
  }

  void check_movement() const {
    need_counts(op_.opcode == Opcode::Gather ? 2 : 1, 1);
    need_same_element();
    const Shape& from = operand(0).shape;
    const Shape& to = result().shape;
    if (op_.opcode == Opcode::Reshape) return need(operand(0).size() == result().size(), "the sizes differ");
    if (op_.opcode == Opcode::Broadcast) {
      const auto stretches = [](std::int64_t a, std::int64_t b) { return a == 1 || a == b; };
      return need(from.empty() || std::ranges::equal(from, to, stretches), "only extents of 1 stretch");
    }
    need(!from.empty() && from.size() == to.size(), "the operand and result must be tiles of one rank");
    if (op_.opcode == Opcode::Transpose) return check_transpose(from, to);
    const std::int64_t axis = ranged("axis", 0, result().rank() - 1);
    need(without_axis(from, axis) == without_axis(to, axis), "the shapes may differ only along the axis");
    if (op_.opcode == Opcode::Gather) {
      return need(operand(1).element == Element::I32 && operand(1).shape == to,
                  "the index must be i32, of the result's shape");
    }
    ranged("start", -kLargestAttribute, kLargestAttribute);
    ranged("step", -kLargestAttribute, kLargestAttribute);
    ranged("divisor", 1, kLargestAttribute);
  }

  void check_transpose(const Shape& from, const Shape& to) const {
    const auto order = op_.attribute_list();
    std::vector<std::int64_t> axes(from.size());
    std::iota(axes.begin(), axes.end(), 0);
    need(order.size() == axes.size() && std::ranges::is_permutation(order, axes), "the order must name each axis once");
    for (const std::int64_t axis : axes) need(to[axis] == from[order[axis]], "the result has the wrong shape");
  }

  void check_dot() const {
    if (op_.attribute("in_flight") != 0) need_internal();
    need_counts(3, 1);
    for (const std::string_view flag : {"a_unsigned", "b_unsigned", "tf32"}) ranged(flag, 0, 1);
    need(operand(0).element == operand(1).element && can_accumulate(operand(0).element, operand(2).element),
         "it does not take these element types");
    need(result() == operand(2), "the result must have the accumulator's type");
    const int rank = result().rank();
    need(rank >= 2 && operand(0).rank() == rank && operand(1).rank() == rank, "the ranks must be equal, 2 or more");
    Shape a = result().shape;
    Shape b = result().shape;
    a[rank - 1] = b[rank - 2] = operand(0).shape.back();
    need(operand(0).shape == a && operand(1).shape == b, "the shapes must be [..., M, K], [..., K, N], [..., M, N]");
  }

  /// The part that reduce and scan share. They have a result for each of their first operands, which are tiles.
  void check_combining(std::size_t operands_per_result) const {
    const std::size_t count = op_.results.size();
    need(count > 0, "it needs a result");
    need_counts(count * operands_per_result, count);
    need(!operand(0).is_scalar(), "it takes tiles");
    need_one_shape(count, op_.opcode == Opcode::Scan);
    const Types elements = scalars_of(std::span(op_.operands).first(count));
    need(scalars_of(op_.result_values()) == elements, "the results must have the operands' element types");
    Types pairs = elements;
    pairs.insert(pairs.end(), elements.begin(), elements.end());
    need_signature(0, pairs, elements);
    need(operands_per_result == 1 || types_of(std::span(op_.operands).subspan(count)) == elements,
         "it needs a starting scalar for each tile");
  }

  void check_reduce() const {
    check_combining(1);
    const auto axes = op_.attribute_list();
    need(!axes.empty() && axes.front() >= 0 && axes.back() < operand(0).rank() &&
             std::ranges::adjacent_find(axes, std::greater_equal<>()) == axes.end(),
         "the axes must be the operand's, ascending");
    const Shape kept = std::accumulate(axes.rbegin(), axes.rend(), operand(0).shape, without_axis);
    for (const auto& value : op_.results) need(value->type.shape == kept, "a result has the wrong shape");
  }

  void check_map() const {
    need(!op_.operands.empty() && operand(0).element == Element::Bool && !operand(0).is_scalar(),
         "the first operand must be a bool tile");
    need_one_shape(op_.operands.size(), true);
    need_signature(0, scalars_of(std::span(op_.operands).subspan(1)), scalars_of(op_.result_values()));
  }

  void check_segments() const {
    const std::int64_t width = ranged("width", 1, 64);
    need(!operand(0).is_scalar() && std::has_single_bit(static_cast<std::uint64_t>(width)) &&
             operand(0).shape.back() % width == 0,
         "the width must be a power of two that divides the last extent");
    need_one_shape(op_.operands.size(), true);
  }

  void check_shuffle() const {
    const std::size_t count = std::max<std::size_t>(op_.results.size(), 1);
    need_counts(count + 1, count);
    need(operand(count).element == Element::I32, "the amount must be i32");
    need(scalars_of(std::span(op_.operands).first(count)) == scalars_of(op_.result_values()),
         "the results must have the operands' element types");
    check_segments();
  }

  /// Of (pointer, values..., mask). Returns the element type in memory.
  Element check_access(std::size_t values, std::size_t results) const {
    need_counts(values + 2, results);
    need_one_shape_and_layout();
    need(operand(0).element == Element::Pointer && operand(values + 1).element == Element::Bool,
         "it takes a pointer first and a mask last");
    const Element element = results > 0 ? result().element : operand(1).element;
    need(element != Element::Bool, "memory holds no bool");
    for (std::size_t k = 1; k <= values; ++k) need(operand(k).element == element, "the element types differ");
    return element;
  }

  void check_plain_access(std::size_t values) const {
    check_access(values, 1 - values);
    if (std::ranges::any_of(op_.attributes, std::identity())) {
      need(dialect_ == Dialect::Internal, "its attributes are not part of the stable format");
    }
    ranged("vector", 0, kLargestAttribute);
  }

  void check_atomic(std::size_t values, std::size_t results) const {
    const auto kind = op_.opcode == Opcode::Atomic ? op_.attribute_as<AtomicKind>("kind") : AtomicKind::Exchange;
    need(can_update(kind, check_access(values, results)), "it does not take this element type");
  }

  void check_print() const {
    const auto arguments = support::print_arguments(op_.text);
    need(arguments.has_value(), "the format is malformed");
    need_counts(arguments->size() + 1, 0);
    need_one_shape(op_.operands.size(), false);
    need(operand(0).element == Element::Bool, "the mask must be bool");
    for (std::size_t k = 0; k < arguments->size(); ++k) {
      const bool is_floating = (*arguments)[k] == support::PrintArgument::Floating;
      need(operand(k + 1).element == (is_floating ? Element::F64 : Element::I64), "an argument has the wrong type");
    }
  }

  void check_control() const {
    const Types carried = types_of(op_.result_values());
    const auto after = [&](const Type& first) {
      Types types = carried;
      types.insert(types.begin(), first);
      return types;
    };
    if (op_.opcode == Opcode::If) {
      need(op_.operands.size() == 1 && is_scalar_of(operand(0), Element::Bool), "it takes one scalar bool");
      need_signature(0, {}, carried);
      return need_signature(1, {}, carried);
    }
    const std::size_t bounds = op_.opcode == Opcode::For ? 3 : 0;
    need_counts(bounds + carried.size(), carried.size());
    need(types_of(std::span(op_.operands).subspan(bounds)) == carried, "the results must have the initial types");
    if (op_.opcode == Opcode::While) {
      need_signature(0, carried, after({Element::Bool}));
      return need_signature(1, carried, carried);
    }
    need(operand(0).is_scalar() && is_integer(operand(0).element) && operand(1) == operand(0) &&
             operand(2) == operand(0),
         "start, limit and step must be scalar integers of one type");
    ranged("unroll", 0, kLargestAttribute);
    need_signature(0, after(operand(0)), carried);
  }

  void check_relayout(std::size_t most_operands) const {
    need_internal();
    need_counts(std::clamp<std::size_t>(op_.operands.size(), 1, most_operands), 1);
    need_same_element();
  }

  void check_special() const {
    switch (op_.opcode) {
      case Opcode::Constant:
        return check_constant();
      case Opcode::Range:
        return check_range();
      case Opcode::ProgramId:
      case Opcode::NumPrograms:
        need_counts(0, 1);
        ranged("axis", 0, 2);
        return need(is_scalar_of(result(), Element::I32), "the result must be i32");
      case Opcode::Pack:
        return check_pack();
      case Opcode::Broadcast:
      case Opcode::Reshape:
      case Opcode::Transpose:
      case Opcode::Remap:
      case Opcode::Gather:
        return check_movement();
      case Opcode::Dot:
        return check_dot();
      case Opcode::Reduce:
        return check_reduce();
      case Opcode::Scan:
        check_combining(1 + ranged("exclusive", 0, 1));
        ranged("axis", 0, operand(0).rank() - 1);
        return;
      case Opcode::Map:
        return check_map();
      case Opcode::Shuffle:
        return check_shuffle();
      case Opcode::Ballot:
        need_counts(1, 1);
        need(operand(0).element == Element::Bool && result().element == Element::I64, "it takes bool and gives i64");
        return check_segments();
      case Opcode::If:
      case Opcode::For:
      case Opcode::While:
        return check_control();
      case Opcode::Stage:
        return check_relayout(1);
      case Opcode::Exchange:
        return check_relayout(2);
      case Opcode::Fetch:
        return check_relayout(3);
      case Opcode::Ring:
      case Opcode::Slot:
      case Opcode::StartCopy:
      case Opcode::CommitCopies:
      case Opcode::AwaitCopies:
      case Opcode::AwaitDot:
        return need_internal();
      default:
        return check_effect();
    }
  }

  void check_effect() const {
    switch (op_.opcode) {
      case Opcode::Load:
        return check_plain_access(0);
      case Opcode::Store:
        return check_plain_access(1);
      case Opcode::Atomic:
        return check_atomic(1, 1);
      case Opcode::AtomicCas:
        return check_atomic(2, 1);
      case Opcode::AtomicLoad:
        return check_atomic(0, 1);
      case Opcode::AtomicStore:
        return check_atomic(1, 0);
      case Opcode::Exit:
        need_internal();
        return need_counts(0, 0);
      case Opcode::Fence:
      case Opcode::Barrier:
        return need_counts(0, 0);
      case Opcode::Assert:
        need_counts(1, 0);
        return need(operand(0).element == Element::Bool, "the condition must be bool");
      case Opcode::Print:
        return check_print();
      default:
        return need(false, "the verifier has no rule for it");
    }
  }

  const Op& op_;
  Dialect dialect_;
};

}  // namespace

std::optional<std::string_view> broken_type_rule(const Op& op, Dialect dialect) {
  try {
    TypeRules(op, dialect).check();
  } catch (const BrokenRule& broken) {
    return broken.rule;
  }
  return std::nullopt;
}

}  // namespace tilec::ir
