#include "codegen/gpu/partial_results.h"

#include "codegen/control_flow.h"
#include "codegen/gpu/scratch.h"
#include "codegen/gpu/shared_view.h"

namespace tilec::codegen::gpu {

Elements to_elements(const Tiles& tiles, std::size_t count, const Layout& layout) {
  Elements elements;
  for (const Bits element : subsets_of(register_bits(layout))) {
    Registers& values = elements[element];
    for (std::size_t k = 0; k < count; ++k) values.push_back(tiles[k][elements.size() - 1]);
  }
  return elements;
}

Tiles to_tiles(const Elements& elements) {
  Tiles tiles(elements.begin()->second.size());
  for (const auto& [element, values] : elements) {
    for (std::size_t k = 0; k < tiles.size(); ++k) tiles[k].push_back(values[k]);
  }
  return tiles;
}

Registers combine(const Site& site, const Registers& left, const Registers& right) {
  Registers arguments = left;
  arguments.insert(arguments.end(), right.begin(), right.end());
  return site.run_region(arguments);
}

Registers choose(llvm::IRBuilder<>& builder, llvm::Value* condition, const Registers& a, const Registers& b) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) return known->isOne() ? a : b;
  Registers chosen;
  for (std::size_t k = 0; k < a.size(); ++k) chosen.push_back(builder.CreateSelect(condition, a[k], b[k]));
  return chosen;
}

Elements shuffle_all(Thread& thread, ir::ShuffleMode mode, Elements elements, llvm::Value* amount, int width) {
  Registers all;
  for (const auto& [element, values] : elements) all.insert(all.end(), values.begin(), values.end());
  all = thread.shuffle(mode, all, amount, width);
  auto next = all.begin();
  for (auto& [element, values] : elements) {
    for (llvm::Value*& value : values) value = *next++;
  }
  return elements;
}

Elements pass_through_scratch(const Site& site, const Elements& partial, Bits whole, const std::vector<Bits>& wanted) {
  Thread& thread = site.thread;
  const Layout layout = thread.layout(site.op.operands[0]);
  const Scratch scratch = scratch_for(site.op, layout);
  const Bits all = all_bits(site.op.operands[0]->type.shape);
  const Bases slots = inverse_names(scratch.slots, all);
  const auto array = [&](std::size_t k) {
    return SharedView{
        thread.builder.CreateConstInBoundsGEP1_32(thread.builder.getInt8Ty(), site.buffer, scratch.offsets[k]),
        site.op.result(k)->type.element};
  };

  const Layout in_slots = renamed(layout, slots);
  std::vector<Bits> written;
  for (const auto& [element, values] : partial) written.push_back(ir::apply_bases(slots, element));
  const Tiles tiles = to_tiles(partial);
  emit_when(thread.builder, thread.is_first_among(replica_bits(in_slots)), [&] {
    for (std::size_t k = 0; k < tiles.size(); ++k) {
      write_shared(thread, array(k).moved(thread, thread_bases(in_slots)), written, tiles[k]);
    }
  });
  thread.vendor.barrier(thread.builder);

  Bases own = thread_bases(layout);
  for (Bits& basis : own) basis &= ~whole;
  Elements read;
  for (std::size_t k = 0; k < tiles.size(); ++k) {
    const Registers values = read_shared(thread, array(k).moved(thread, compose(own, slots)), compose(wanted, slots));
    for (std::size_t w = 0; w < wanted.size(); ++w) read[wanted[w]].push_back(values[w]);
  }
  return read;
}

}  // namespace tilec::codegen::gpu
