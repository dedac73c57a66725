#include "frontend/check/checker.h"

#include <utility>
#include <variant>

#include "support/limits.h"

namespace tilec::check {

void MaskShape::add(const Shape& mask) {
  if (std::optional<Shape> wider = typed::broadcast_together(shape, mask)) {
    shape = std::move(*wider);
  } else {
    conflict = mask;
  }
}

Checker::Level::Level(Checker& checker, SourceRange range) : checker_(checker) {
  if (checker.depth_ == kMaxDepth) checker.reporter_.halt(typed::kNestsTooDeeply, range, support::kMaxNesting);
  ++checker.depth_;
}

Checker::Checker(const Outline& outline, Settings settings, typed::Reporter& reporter)
    : outline_(outline), settings_(settings), reporter_(reporter), build_(reporter) {
  file_body_.instance = &other_instances_.emplace_back();
}

void Checker::declare_file() {
  for (const syntax::Statement* source : outline_.file) {
    build_.restart_count();
    if (const auto* function = std::get_if<const syntax::Function*>(&source->node)) {
      declare_function(**function);
    } else {
      Statements none;
      statement(*source, none);
    }
    build_.pin();
    reporter_.missing = {};
    ++file_scope_.position;
  }
}

Node Checker::check_expression(const syntax::Expression& source, std::span<const Symbol> constants) {
  scopes_->open();
  for (const Symbol& constant : constants) scopes_->declare(constant);
  const Node result = value(source);
  scopes_->close();
  return result;
}

std::optional<Shape> Checker::mask_shape(SourceRange range) {
  const MaskShape& mask = body_->mask;
  if (mask.conflict.empty()) return mask.shape;
  reporter_.report(typed::kMasksDoNotCombine, range, typed::describe(mask.shape), typed::describe(mask.conflict));
  return std::nullopt;
}

}  // namespace tilec::check
