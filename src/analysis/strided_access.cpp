#include "analysis/strided_access.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace tilec::analysis {
namespace {

using ir::Op;
using ir::Opcode;
using ir::Value;

/// An index is a short expression. These keep a long one, or one that shares operands many times over, from taking
/// long.
constexpr int kMostVisits = 200;
constexpr std::size_t kMostTerms = 16;

Polynomial number(std::uint64_t value) { return value == 0 ? Polynomial{} : Polynomial{{{{}, value}}}; }

void add_term(Polynomial& sum, const std::vector<const Value*>& product, std::uint64_t coefficient) {
  std::uint64_t& total = sum.terms[product];
  total += coefficient;
  if (total == 0) sum.terms.erase(product);
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [product, coefficient] : b.terms) add_term(a, product, coefficient);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& left : a.terms) {
    for (const auto& right : b.terms) {
      std::vector<const Value*> product = left.first;
      product.insert(product.end(), right.first.begin(), right.first.end());
      std::ranges::sort(product);
      add_term(result, product, left.second * right.second);
    }
  }
  return result;
}

/// `start + i[0] * strides[0] + …`. An axis of one element has no stride.
struct Affine {
  Polynomial start;
  std::vector<Polynomial> strides;

  bool is_flat() const { return std::ranges::count(strides, Polynomial{}) == std::ssize(strides); }
  bool is_short() const {
    const auto fits = [](const Polynomial& sum) { return sum.terms.size() <= kMostTerms; };
    return fits(start) && std::ranges::all_of(strides, fits);
  }
};

Affine operator+(Affine a, const Affine& b) {
  a.start = a.start + b.start;
  for (std::size_t k = 0; k < a.strides.size(); ++k) a.strides[k] = a.strides[k] + b.strides[k];
  return a;
}

Affine operator*(Affine a, const Polynomial& factor) {
  a.start = a.start * factor;
  for (Polynomial& stride : a.strides) stride = stride * factor;
  return a;
}

/// Nothing if an axis of the result spans two of the source.
std::optional<Affine> reshaped(const Affine& source, const ir::Shape& from, const ir::Shape& to) {
  Affine result{source.start, std::vector<Polynomial>(to.size())};
  std::size_t next = 0;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    for (std::int64_t rest = from[axis]; rest > 1; ++next) {
      if (rest % to[next] != 0) return std::nullopt;
      rest /= to[next];
      if (to[next] > 1) result.strides[next] = source.strides[axis] * number(rest);
    }
  }
  return result;
}

/// The axis of a reshape's result that is the source's `axis`, if one is.
std::optional<int> reshaped_axis(const ir::Shape& from, const ir::Shape& to, int axis) {
  const std::int64_t before = ir::element_count({from.begin(), from.begin() + axis});
  std::int64_t size = 1;
  for (std::size_t k = 0; k < to.size(); size *= to[k++]) {
    if (size == before && to[k] == from[axis]) return static_cast<int>(k);
  }
  return std::nullopt;
}

class Reader {
 public:
  /// The scalar pointer that the last walk ended at.
  const Value* base = nullptr;

  /// Of a pointer, its distance in bytes from `base`.
  std::optional<Affine> affine(const Value* value) {
    if (value->type.element == ir::Element::Pointer && value->type.is_scalar()) {
      base = value;
      return Affine{};
    }
    if (value->type.is_scalar()) {
      const auto known = ir::constant_integer(value);
      return Affine{known ? number(*known) : Polynomial{{{{value}, 1}}}};
    }
    if (value->definition == nullptr || ++visits_ > kMostVisits) return std::nullopt;
    auto result = follow(*value->definition);
    return result && result->is_short() ? result : std::nullopt;
  }

  std::vector<AxisBound> bounds(const Value* mask) {
    if (mask->type.is_scalar() || mask->definition == nullptr || ++visits_ > kMostVisits) return {};
    const Op& op = *mask->definition;
    switch (op.opcode) {
      case Opcode::And: {
        std::vector<AxisBound> all = bounds(op.operands[0]);
        for (AxisBound& bound : bounds(op.operands[1])) all.push_back(std::move(bound));
        return all;
      }
      case Opcode::Broadcast:
        return bounds(op.operands[0]);
      case Opcode::Reshape: {
        std::vector<AxisBound> kept;
        for (AxisBound& bound : bounds(op.operands[0])) {
          const auto axis = reshaped_axis(op.operands[0]->type.shape, mask->type.shape, bound.axis);
          if (axis) kept.emplace_back(std::move(bound)).axis = *axis;
        }
        return kept;
      }
      case Opcode::Slt:
      case Opcode::Sle:
      case Opcode::Ult:
      case Opcode::Ule:
        return bound_of(op);
      default:
        return {};
    }
  }

 private:
  std::optional<Affine> follow(const Op& op) {
    const ir::Shape& shape = op.result()->type.shape;
    if (op.opcode == Opcode::Range) return Affine{number(op.attribute("start")), {number(shape[0] > 1 ? 1 : 0)}};
    const bool is_unary = op.opcode == Opcode::Broadcast || op.opcode == Opcode::Reshape || op.opcode == Opcode::Assume;
    const bool is_binary =
        op.opcode == Opcode::Add || op.opcode == Opcode::Sub || op.opcode == Opcode::Mul || op.opcode == Opcode::Offset;
    auto a = is_unary || is_binary ? affine(op.operands[0]) : std::nullopt;
    if (!a) return std::nullopt;
    if (op.opcode == Opcode::Reshape) return reshaped(*a, op.operands[0]->type.shape, shape);
    if (is_unary) {
      a->strides.resize(shape.size());
      return a;
    }
    const auto b = affine(op.operands[1]);
    if (!b) return std::nullopt;
    if (op.opcode == Opcode::Offset) return *a + *b * number(op.attribute("scale"));
    if (op.opcode != Opcode::Mul) return *a + *b * number(op.opcode == Opcode::Sub ? -1 : 1);
    if (a->is_flat()) return *b * a->start;
    return b->is_flat() ? std::optional(*a * b->start) : std::nullopt;
  }

  std::vector<AxisBound> bound_of(const Op& comparison) {
    const ir::Element element = comparison.operands[0]->type.element;
    if (!ir::is_integer(element)) return {};
    const auto index = affine(comparison.operands[0]);
    const auto limit = affine(comparison.operands[1]);
    if (!index || !limit || !limit->is_flat()) return {};
    const auto moves = [](const Polynomial& stride) { return !stride.terms.empty(); };
    const auto stride = std::ranges::find_if(index->strides, moves);
    if (std::ranges::count_if(index->strides, moves) != 1 || !stride->constant()) return {};
    const auto axis = static_cast<int>(stride - index->strides.begin());
    return {{axis, comparison.opcode, element, index->start, *stride->constant(), limit->start}};
  }

  int visits_ = 0;
};

}  // namespace

std::optional<std::int64_t> Polynomial::constant() const {
  if (terms.empty()) return 0;
  if (terms.size() > 1 || !terms.begin()->first.empty()) return std::nullopt;
  return static_cast<std::int64_t>(terms.begin()->second);
}

std::optional<StridedPointer> find_strides(const Value* pointer) {
  Reader reader;
  auto bytes = reader.affine(pointer);
  if (!bytes) return std::nullopt;
  return StridedPointer{reader.base, std::move(bytes->start), std::move(bytes->strides)};
}

bool has_distinct_addresses(const Value* pointer, int element_bytes) {
  constexpr std::int64_t kLargestStride = std::int64_t{1} << 32;
  const auto strided = find_strides(pointer);
  if (!strided) return false;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (int axis = 0; axis < pointer->type.rank(); ++axis) {
    if (pointer->type.shape[axis] == 1) continue;
    const auto stride = strided->strides[axis].constant();
    if (!stride || *stride > kLargestStride || *stride < -kLargestStride) return false;
    axes.emplace_back(*stride < 0 ? -*stride : *stride, pointer->type.shape[axis]);
  }
  // Each stride must step over all that the shorter ones cover.
  std::ranges::sort(axes);
  std::int64_t covered = element_bytes;
  for (const auto& [stride, extent] : axes) {
    if (stride < covered) return false;
    covered += stride * (extent - 1);
  }
  return true;
}

std::vector<AxisBound> find_bounds(const Value* mask) { return Reader().bounds(mask); }

}  // namespace tilec::analysis
