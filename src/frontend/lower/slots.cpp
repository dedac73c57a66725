#include "frontend/lower/slots.h"

namespace tilec::lower {

std::size_t Slots::push(Slot slot) {
  slots_.push_back(std::move(slot));
  return slots_.size() - 1;
}

void Slots::write(std::size_t index, ir::Values value) {
  journal_.emplace_back(index, std::exchange(slots_[index].value, std::move(value)));
}

Slots::Changes Slots::undo(Mark mark, bool keeps_new) {
  Changes changes;
  for (; journal_.size() > mark.writes; journal_.pop_back()) {
    auto& [index, earlier] = journal_.back();
    if (index < mark.slots) changes.try_emplace(index, std::exchange(slots_[index].value, std::move(earlier)));
  }
  if (!keeps_new) slots_.resize(mark.slots);
  for (std::size_t index = mark.slots; index < slots_.size(); ++index) {
    changes.emplace(index, std::exchange(slots_[index].value, {}));
  }
  return changes;
}

}  // namespace tilec::lower
