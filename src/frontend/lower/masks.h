#pragma once
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "frontend/lower/emitter.h"
#include "frontend/typed/reporter.h"

namespace tilec::lower {

/// The masks around the code being lowered, and the expressions in between that move or hide them.
///
/// Each query emits the mask that an access needs, as a value that broadcasts to its shape. After an error it gives
/// all true.
class Masks {
 public:
  /// `emit` is at the top-level region.
  Masks(Emitter& emit, typed::Reporter& reporter) : emit_(emit), root_(emit.region()), reporter_(reporter) {}

  std::size_t depth() const { return entries_.size(); }
  void push(Value* mask, const typed::Expression& source) { entries_.push_back({mask, &source}); }
  /// Around the operands of an expression that has `hides_mask`, or is an Expand.
  void enter(const typed::Expression& node) { entries_.push_back({nullptr, &node}); }
  void pop() { entries_.pop_back(); }
  /// For code that no mask reaches; `resume` takes the result.
  auto suspend() { return std::exchange(entries_, {}); }
  void resume(auto entries) { entries_ = std::move(entries); }

  /// For a store, an assignment or a vote. It obeys the masks entered since `depth`, which must broadcast to it.
  Value* for_target(const typed::Expression& target, std::size_t depth = 0);
  /// For an atomic, `assert` or `printf`, whose `shape` grows to take in the masks.
  Value* for_action(Shape& shape, support::SourceRange range);
  /// For a load or per-element call: whether any element of the masks that lines up with each element is true.
  Value* for_load(const typed::Expression& load);

 private:
  struct Entry {
    /// Null if `source` is not a mask.
    Value* mask;
    const typed::Expression* source;
  };

  /// The masks so far, lined up with the expression being entered, as factors whose `&&` is the whole.
  struct View {
    Values factors;
    Shape shape;
  };

  std::optional<View> view_for(const typed::Expression& load);
  void move_through(View& view, const typed::Expression& expand);
  /// Broadcasts `shape` together with that of a mask; false after an error.
  bool widen(Shape& shape, const Shape& mask, support::SourceRange range);
  void check_size(const Shape& shape, support::SourceRange range);
  void note_mask(typed::Reporter::Report& report, const typed::Expression& mask);
  Value* all_true();

  Emitter& emit_;
  ir::Region& root_;
  typed::Reporter& reporter_;
  std::vector<Entry> entries_;
  Value* true_ = nullptr;
};

}  // namespace tilec::lower
