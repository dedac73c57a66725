#include <algorithm>
#include <cstddef>
#include <utility>

#include "frontend/lower/lowerer.h"

namespace tilec::lower {

Lowerer::Place Lowerer::evaluate_target(const Expression& target) {
  Place place{{&target}};
  if (target.kind == Kind::Load) {
    if (target.operands.size() > 1) place.own_mask = expression(*target.operands[0])[0];
    place.pointer = expression(*target.operands.back())[0];
    return place;
  }
  while (place.path.back()->kind != Kind::Variable) place.path.push_back(place.path.back()->operands[0]);
  std::ranges::reverse(place.path);
  for (const Expression* step : place.path) {
    if (step->kind != Kind::Index) continue;
    Value* index = expression(*step->operands[1])[0];
    locate(step->range);
    place.indices[step] = checked_index(*step, index);
  }
  return place;
}

std::vector<Values> Lowerer::read_parts(const Place& place, std::size_t count) {
  std::vector<Values> parts;
  for (std::size_t k = 0; k < count; ++k) {
    const Expression& step = *place.path[k];
    Values part = k == 0 ? read(frame_->variables[step.variable->index]) : parts.back();
    if (step.kind == Kind::Member) {
      part.erase(part.begin(), part.begin() + step.attributes[0]);
      part.resize(step.type->leaf_count());
    } else if (step.kind != Kind::Variable) {
      for (Value*& leaf : part) {
        leaf = step.kind == Kind::Index ? pick(step, leaf, place.indices.at(&step)) : rearrange(step, leaf, nullptr);
      }
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

Values Lowerer::replace_part(const Place& place, std::vector<Values> parts, Values value) {
  for (std::size_t k = place.path.size(); k-- > 1;) {
    const Expression& step = *place.path[k];
    Values& whole = parts[k - 1];
    if (step.kind == Kind::Member) {
      std::ranges::copy(value, whole.begin() + step.attributes[0]);
    } else {
      Value* index = step.kind == Kind::Index ? place.indices.at(&step) : nullptr;
      for (std::size_t leaf = 0; leaf < whole.size(); ++leaf)
        whole[leaf] = insert(step, whole[leaf], value[leaf], index);
    }
    value = std::move(whole);
  }
  return value;
}

Values Lowerer::updated(const Expression& node, const Values& old_value, Values right) {
  if (node.operands.size() < 3) return right;
  const Update update{old_value, std::move(right)};
  const Update* const outer = std::exchange(update_, &update);
  Values result = expression(*node.operands[2]);
  update_ = outer;
  locate(node.range);
  return result;
}

Values Lowerer::assign(const Expression& node, Values right) {
  const Expression& target = *node.operands[1];
  const Place place = evaluate_target(target);
  locate(node.range);
  const bool reads_target = node.operands.size() == 3 || node.gives_old_value;
  if (place.pointer != nullptr) {
    if (place.own_mask != nullptr) masks_.push(place.own_mask, *target.operands[0]);
    Value* mask = masks_.for_target(target);
    if (place.own_mask != nullptr) masks_.pop();
    const Values old_value = reads_target ? load_leaves(target, place.pointer, mask) : Values{};
    const Values value = updated(node, old_value, std::move(right));
    store_leaves(target, place.pointer, value, mask);
    return node.gives_old_value ? old_value : value;
  }

  const std::size_t slot = frame_->variables[place.path[0]->variable->index];
  Value* mask = masks_.for_target(target, slots_[slot].mask_depth);
  const bool is_masked = !is_constant(mask, true);
  std::vector<Values> parts = read_parts(place, place.path.size() - (reads_target || is_masked ? 0 : 1));
  const Values old_value = reads_target || is_masked ? parts.back() : Values{};
  const Values value = updated(node, old_value, std::move(right));
  Values kept = value;
  for (std::size_t leaf = 0; is_masked && leaf < kept.size(); ++leaf)
    kept[leaf] = emit_.choose(mask, kept[leaf], old_value[leaf]);
  store(slot, replace_part(place, std::move(parts), std::move(kept)));
  return node.gives_old_value ? old_value : value;
}

}  // namespace tilec::lower
