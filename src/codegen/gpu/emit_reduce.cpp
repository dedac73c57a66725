#include <optional>
#include <utility>

#include "analysis/combiner.h"
#include "codegen/gpu/emit_operation.h"
#include "codegen/gpu/partial_results.h"

namespace tilec::codegen::gpu {
namespace {

using ir::Opcode;

Elements reduce_registers(const Site& site, Elements elements, Bits bits) {
  for (const Bits bit : split_bits(bits)) {
    Elements halved;
    for (const auto& [element, values] : elements) {
      if ((element & bit) == 0) halved[element] = combine(site, values, elements.at(element | bit));
    }
    elements = std::move(halved);
  }
  return elements;
}

/// `any` or `all` of the lanes that differ from this one only in `lanes`.
llvm::Value* vote(Thread& thread, Opcode combiner, llvm::Value* predicate, Bits lanes) {
  llvm::IRBuilder<>& builder = thread.builder;
  const bool is_all = combiner == Opcode::And;
  llvm::Value* bits = thread.vendor.ballot(builder, is_all ? builder.CreateNot(predicate) : predicate);
  std::uint64_t group = 0;
  for (const Bits lane : subsets_of(lanes)) group |= std::uint64_t{1} << lane;
  llvm::Value* first =
      builder.CreateZExt(builder.CreateAnd(thread.id(), (thread.warp_size() - 1) & ~lanes), bits->getType());
  llvm::Value* any = builder.CreateIsNotNull(builder.CreateAnd(builder.CreateLShr(bits, first), group));
  return is_all ? builder.CreateNot(any) : any;
}

/// Null if no one instruction does it.
llvm::Value* reduce_at_once(Thread& thread, Opcode combiner, llvm::Value* value, Bits lanes) {
  llvm::IRBuilder<>& builder = thread.builder;
  llvm::Type* type = value->getType();
  if (type->isIntegerTy(1)) {
    return combiner == Opcode::And || combiner == Opcode::Or ? vote(thread, combiner, value, lanes) : nullptr;
  }
  const bool is_integer = ir::info(combiner).form != ir::Form::FloatBinary;
  if (!is_integer || type->getIntegerBitWidth() > 32 || std::cmp_not_equal(lanes, thread.warp_size() - 1))
    return nullptr;
  const bool is_signed = combiner == Opcode::SMin || combiner == Opcode::SMax;
  llvm::Value* total =
      thread.vendor.reduce_warp(builder, combiner, builder.CreateIntCast(value, builder.getInt32Ty(), is_signed));
  return total != nullptr ? builder.CreateTrunc(total, type) : nullptr;
}

/// A butterfly, after which every one of the lanes has the total.
Elements reduce_lanes(const Site& site, Elements elements, Bits lanes) {
  Thread& thread = site.thread;
  const std::optional<Opcode> combiner = analysis::known_combiner(site.op.regions[0]);
  bool is_done = combiner && lanes != 0;
  for (auto& [element, values] : elements) {
    llvm::Value* total = is_done ? reduce_at_once(thread, *combiner, values[0], lanes) : nullptr;
    is_done = total != nullptr;
    if (is_done) values[0] = total;
  }
  if (is_done) return elements;

  for (const Bits lane : split_bits(lanes)) {
    // Lanes that are done hold the same, so any of them will do, and a mirror of up to 16 is the cheapest pattern.
    const Bits mirror = 2 * lane - 1;
    const Bits distance = lane < 16 && (lanes & mirror) == mirror ? mirror : lane;
    const Elements others =
        shuffle_all(thread, ir::ShuffleMode::Xor, elements, thread.builder.getInt32(distance), thread.warp_size());
    // A user's operator may break ties by position. Both lanes must get the same, or they could branch apart.
    llvm::Value* is_upper = combiner ? thread.builder.getFalse() : emit_has_any(thread.builder, thread.id(), lane);
    for (auto& [element, values] : elements) {
      const Registers lower = choose(thread.builder, is_upper, others.at(element), values);
      const Registers upper = choose(thread.builder, is_upper, values, others.at(element));
      values = combine(site, lower, upper);
    }
  }
  return elements;
}

}  // namespace

Tiles emit_reduce(const Site& site) {
  const Layout layout = site.thread.layout(site.op.operands[0]);
  const Bits combined = combined_bits(site.op);
  Bits lanes = 0;
  for (std::size_t lane = 0; lane < layout.lanes.size(); ++lane) {
    if ((layout.lanes[lane] & combined) != 0) lanes |= Bits{1} << lane;
  }
  Elements elements = to_elements(site.operands, site.operands.size(), layout);
  elements = reduce_registers(site, std::move(elements), combined & register_bits(layout));
  elements = reduce_lanes(site, std::move(elements), lanes);
  if (const Bits warps = combined & union_of(layout.warps); warps != 0) {
    const std::vector<Bits> wanted = subsets_of((register_bits(layout) & ~combined) | warps);
    elements = reduce_registers(site, pass_through_scratch(site, elements, warps, wanted), warps);
  }
  return to_tiles(elements);
}

}  // namespace tilec::codegen::gpu
