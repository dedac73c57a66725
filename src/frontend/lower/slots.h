#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/typed/tree.h"
#include "ir/operation.h"

namespace tilec::lower {

/// Holds the SSA values that a variable, a function's result or an exit flag has at the point being lowered.
struct Slot {
  const typed::Type* type = &typed::kBool;
  ir::Shape shape;
  /// One for each leaf. Empty stands for zero.
  ir::Values value;
  std::string_view name;
  /// Of the promise that each write must keep.
  std::int64_t multiple = 1;
  /// How many entries the masks had at its declaration.
  std::size_t mask_depth = 0;
};

/// A stack of slots that can undo writes, which is how a region learns what it must yield.
class Slots {
 public:
  struct Mark {
    std::size_t slots;
    std::size_t writes;
  };
  /// New values, by slot.
  using Changes = std::map<std::size_t, ir::Values>;

  std::size_t size() const { return slots_.size(); }
  const Slot& operator[](std::size_t index) const { return slots_[index]; }
  std::size_t push(Slot slot);
  void pop_to(std::size_t size) { slots_.resize(size); }
  void write(std::size_t index, ir::Values value);

  Mark mark() const { return {slots_.size(), journal_.size()}; }
  /// Gives the slots from before `mark` their values of then. Those pushed since are dropped; or, with `keeps_new`,
  /// stay as zeros, and count as changed.
  Changes undo(Mark mark, bool keeps_new = false);

 private:
  std::vector<Slot> slots_;
  std::vector<std::pair<std::size_t, ir::Values>> journal_;
};

}  // namespace tilec::lower
