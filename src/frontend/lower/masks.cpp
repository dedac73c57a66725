#include "frontend/lower/masks.h"

#include "frontend/lower/projection.h"
#include "support/limits.h"

namespace tilec::lower {

namespace {

Shape without_axes(const Shape& shape, AxisSet axes) {
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if ((axes >> (shape.size() - 1 - axis) & 1) == 0) kept.push_back(shape[axis]);
  }
  return kept;
}

}  // namespace

void Masks::check_size(const Shape& shape, support::SourceRange range) {
  if (ir::element_count(shape) > support::kMaxTileElements) {
    reporter_.halt(typed::kTileTooLarge, range, typed::describe(shape), support::kMaxTileElements);
  }
}

Value* Masks::all_true() {
  if (true_ == nullptr) true_ = Emitter(root_, emit_.location).constant(ir::Element::Bool, 1);
  return true_;
}

Value* Masks::for_target(const typed::Expression& target, std::size_t depth) {
  Value* mask = nullptr;
  for (std::size_t k = depth; k < entries_.size(); ++k) {
    const auto& [factor, source] = entries_[k];
    if (factor == nullptr) continue;
    if (!typed::broadcasts_to(source->shape, target.shape)) {
      auto report = reporter_.report(typed::kMaskDoesNotFit, target.range, typed::describe(source->shape),
                                     typed::describe(target.shape));
      if (target.is_scalar()) report.note(typed::kHintScalarTarget);
      note_mask(report, *source);
      return all_true();
    }
    Value* trimmed = emit_.trim(factor, target.shape);
    mask = mask != nullptr ? emit_.both(mask, trimmed) : trimmed;
  }
  return mask != nullptr ? mask : all_true();
}

void Masks::note_mask(typed::Reporter::Report& report, const typed::Expression& mask) {
  if (!reporter_.sources().is_library(mask.range.begin)) report.note_at(typed::kMaskHere, mask.range);
}

bool Masks::widen(Shape& shape, const Shape& mask, support::SourceRange range) {
  const std::optional<Shape> wider = typed::broadcast_together(shape, mask);
  if (!wider) {
    reporter_.report(typed::kMaskDoesNotBroadcast, range, typed::describe(mask), typed::describe(shape));
    return false;
  }
  check_size(*wider, range);
  shape = *wider;
  return true;
}

Value* Masks::for_action(Shape& shape, support::SourceRange range) {
  Value* mask = nullptr;
  for (const auto& [factor, source] : entries_) {
    if (factor == nullptr) continue;
    if (!widen(shape, source->shape, range)) break;
    mask = mask != nullptr ? emit_.both(mask, factor) : factor;
  }
  return mask != nullptr ? mask : all_true();
}

void Masks::move_through(View& view, const typed::Expression& expand) {
  AxisSet axes = 0;
  for (const std::int64_t axis : expand.attributes) axes |= AxisSet{1} << (expand.rank() - 1 - axis);
  view.factors = project(emit_, view.factors, axes);
  for (Value*& factor : view.factors) factor = emit_.reshape(factor, without_axes(factor->type.shape, axes));
  view.shape = without_axes(view.shape, axes);
}

std::optional<Masks::View> Masks::view_for(const typed::Expression& load) {
  View view;
  const typed::Expression* innermost_mask = nullptr;
  for (const auto& [factor, source] : entries_) {
    if (factor != nullptr) {
      if (!widen(view.shape, source->shape, load.range)) return std::nullopt;
      view.factors.push_back(factor);
      if (!source->is_scalar()) innermost_mask = source;
    } else if (innermost_mask == nullptr) {
      continue;
    } else if (source->hides_mask == nullptr) {
      move_through(view, *source);
    } else if (load.is_scalar()) {
      view = {project(emit_, view.factors, ~AxisSet{0}), {}};
    } else {
      const bool is_call = load.kind == typed::Expression::Kind::Map;
      auto report = reporter_.report(typed::kHiddenFromMask, load.range, is_call ? "per-element call" : "load",
                                     source->hides_mask);
      note_mask(report.note(typed::kHintLoadFirst), *innermost_mask);
      return std::nullopt;
    }
  }
  return view;
}

Value* Masks::for_load(const typed::Expression& load) {
  const std::optional<View> view = view_for(load);
  if (!view) return all_true();
  if (!typed::broadcast_together(view->shape, load.shape)) {
    reporter_.report(typed::kMaskDoesNotBroadcast, load.range, typed::describe(view->shape),
                     typed::describe(load.shape));
    return all_true();
  }
  Value* mask = nullptr;
  for (Value* factor : project(emit_, view->factors, ~wide_axes(load.shape))) {
    factor = emit_.trim(factor, load.shape);
    mask = mask != nullptr ? emit_.both(mask, factor) : factor;
  }
  return mask != nullptr ? mask : all_true();
}

}  // namespace tilec::lower
