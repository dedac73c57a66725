#include <algorithm>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"

namespace tilec::check {

namespace {

using EntryKind = syntax::SubscriptEntry::Kind;

constexpr const char* kSubscript = "a subscript";

/// The `k` of `^k`; or null.
const syntax::Expression* permuted_axis(const syntax::SubscriptEntry& entry) {
  const auto* unary = entry.index != nullptr ? std::get_if<syntax::Unary>(&entry.index->node) : nullptr;
  return unary != nullptr && unary->op == syntax::UnaryOperator::Transpose ? unary->operand : nullptr;
}

bool is_whole_axis(const syntax::SubscriptEntry& entry) {
  return entry.kind == EntryKind::Slice && entry.start == nullptr && entry.stop == nullptr && entry.step == nullptr;
}

}  // namespace

Node Checker::subscript(const syntax::Subscript& node, SourceRange range) {
  Node tile = value(*node.operand);
  if (tile->is_error()) return tile;
  const auto& entries = node.entries;
  if (tile->is_scalar() && (tile->type->is_pointer() || entries[0].kind == EntryKind::Index)) {
    return pointer_subscript(tile, node, range);
  }
  if (std::ranges::any_of(entries, permuted_axis)) {
    if (!std::ranges::all_of(entries, permuted_axis)) {
      return build_.fail(typed::kNotAPermutation, range, typed::describe(tile->shape));
    }
    Nodes order;
    for (const syntax::SubscriptEntry& entry : entries) order.push_back(value(*permuted_axis(entry)));
    return build_.permute(tile, order, range);
  }
  const Shape whole = tile->shape;
  const std::size_t used =
      entries.size() - std::ranges::count(entries, EntryKind::NewAxis, &syntax::SubscriptEntry::kind);
  if (used > whole.size()) {
    // An undeclared name, such as `None`, is likely meant as `newaxis`.
    for (const syntax::SubscriptEntry& entry : entries) {
      if (entry.index != nullptr && expression(*entry.index)->is_error()) return build_.error(range);
    }
    return build_.fail(typed::kTooManyEntries, range, used, typed::describe(whole), whole.size());
  }

  std::vector<std::int64_t> new_axes;
  int axis = 0;
  for (const syntax::SubscriptEntry& entry : entries) {
    if (tile->is_error()) return tile;
    if (entry.kind == EntryKind::NewAxis) {
      new_axes.push_back(axis + std::ssize(new_axes));
    } else if (entry.kind == EntryKind::Slice) {
      tile = is_whole_axis(entry) ? tile : slice(tile, axis, entry, range);
      ++axis;
    } else if (const std::string_view reduction = reduction_named_by(entry); !reduction.empty()) {
      tile = call_library(reduction, {tile, build_.integer(axis, entry.range)}, range);
    } else {
      tile = pick(tile, axis, value(*entry.index), range);
    }
  }
  if (new_axes.empty() || tile->is_error()) return tile;
  Shape shape = tile->shape;
  for (const std::int64_t position : new_axes) shape.insert(shape.begin() + position, 1);
  tile = build_.convert(tile, typed::strengthened(tile->type));
  return build_.make(Kind::Expand, tile->type, std::move(shape), range, {tile}, std::move(new_axes));
}

Node Checker::pointer_subscript(Node base, const syntax::Subscript& node, SourceRange range) {
  const syntax::SubscriptEntry& entry = node.entries[0];
  const bool is_one_index = node.entries.size() == 1 && entry.kind == EntryKind::Index;
  if (base->type->is_pointer() && !is_one_index) return build_.fail(typed::kPointerSubscript, range);
  const Node index = value(*entry.index);
  if (index->is_error()) return index;
  // C lets the pointer and the index change places.
  if (!base->type->is_pointer() && !(is_one_index && index->type->is_pointer())) {
    return build_.fail(typed::kNotSubscriptable, range, describe(base));
  }
  const Node offset = base->type->is_pointer() ? index : base;
  if (!offset->type->is_integer_or_bool()) return build_.fail(typed::kIndexNotInteger, offset->range, describe(offset));
  return load(nullptr, build_.binary(syntax::BinaryOperator::Add, base, index, range), range);
}

std::string_view Checker::reduction_named_by(const syntax::SubscriptEntry& entry) {
  if (entry.kind == EntryKind::Sum) return "sum";
  const auto* identifier = std::get_if<syntax::Identifier>(&entry.index->node);
  if (identifier == nullptr || (identifier->name != "max" && identifier->name != "min")) return "";
  const Symbol* symbol = find(identifier->name);
  if (symbol->type == nullptr && symbol->value.type != &typed::kFunction) return "";
  return identifier->name == "max" ? "reduce_max" : "reduce_min";
}

Node Checker::slice(Node tile, int axis, const syntax::SubscriptEntry& entry, SourceRange range) {
  const std::int64_t extent = tile->shape[axis];
  const auto part = [&](SyntaxNode source, std::int64_t otherwise, std::string_view what) {
    return source != nullptr ? build_.integer_constant(value(*source), what) : otherwise;
  };
  const std::optional<std::int64_t> start = part(entry.start, 0, "the start of a slice");
  const std::optional<std::int64_t> stop = part(entry.stop, extent, "the end of a slice");
  const std::optional<std::int64_t> step = part(entry.step, 1, "the step of a slice");
  if (!start || !stop || !step) return build_.error(range);
  if (*step < 1) return build_.fail(typed::kSliceStep, entry.step->range, *step);
  if (*start < 0 || *start >= *stop || *stop > extent) {
    return build_.fail(typed::kSliceBounds, entry.range, *start, *stop, extent);
  }
  Shape shape = tile->shape;
  shape[axis] = (*stop - *start - 1) / *step + 1;
  Expression* node =
      build_.make(Kind::Slice, tile->type, shape, range, {tile}, {axis, *start, shape[axis] > 1 ? *step : 1});
  node->hides_mask = kSubscript;
  return node;
}

Node Checker::pick(Node tile, int axis, Node index, SourceRange range) {
  if (index->is_error()) return index;
  if (!index->type->is_integer_or_bool()) return build_.fail(typed::kIndexNotInteger, index->range, describe(index));
  if (!index->is_scalar()) return build_.fail(typed::kTileAsIndex, index->range, describe(index));
  const auto extent = static_cast<std::uint64_t>(tile->shape[axis]);
  if (index->is_constant() && index->bits >= extent) {
    return build_.fail(typed::kIndexOutOfRange, index->range, *build_.integer_constant(index, "an index"), extent);
  }
  Shape shape = tile->shape;
  shape.erase(shape.begin() + axis);
  index = build_.convert(index, typed::promoted(index->type));
  Expression* node = build_.make(Kind::Index, tile->type, std::move(shape), range, {tile, index}, {axis});
  node->effects |= index->is_constant() ? 0 : typed::kReports;
  node->hides_mask = kSubscript;
  return node;
}

}  // namespace tilec::check
