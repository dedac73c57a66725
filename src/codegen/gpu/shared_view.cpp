#include "codegen/gpu/shared_view.h"

#include <algorithm>
#include <map>
#include <set>

namespace tilec::codegen::gpu {
namespace {

Bits vector_length(const SharedView& view, std::span<const Bits> positions) {
  const std::set<Bits> present(positions.begin(), positions.end());
  Bits length = 1;
  while (length * ir::byte_size(view.element) < kVectorBytes && (view.varying_bits & length) == 0 &&
         std::ranges::all_of(present, [&](Bits position) { return present.contains(position ^ length); })) {
    length *= 2;
  }
  return length;
}

llvm::Type* stored_type(const Thread& thread, ir::Element element) {
  return thread.arithmetic.type(element == ir::Element::Bool ? ir::Element::I8 : element);
}

}  // namespace

SharedView SharedView::moved(llvm::IRBuilder<>& builder, llvm::Value* offset, Bits bits) const {
  if (bits == 0) return *this;
  return {base, element, varying != nullptr ? builder.CreateXor(varying, offset) : offset, varying_bits | bits};
}

SharedView SharedView::moved(Thread& thread, const Bases& bases) const {
  return moved(thread.builder, thread.map(bases), union_of(bases));
}

llvm::Value* SharedView::address(llvm::IRBuilder<>& builder, Bits position) const {
  const Bits bytes = ir::byte_size(element);
  const auto flags = llvm::GEPNoWrapFlags::inBounds() | llvm::GEPNoWrapFlags::noUnsignedWrap();
  llvm::Value* pointer = base;
  // Where the bits cannot collide, XOR is an addition, which becomes the instruction's own offset.
  if (varying != nullptr) {
    llvm::Value* offset =
        builder.CreateXor(builder.CreateShl(varying, log2_of(bytes)), (position & varying_bits) * bytes);
    pointer = builder.CreatePtrAdd(pointer, offset, "", flags);
  }
  return builder.CreatePtrAdd(pointer, builder.getInt32((position & ~varying_bits) * bytes), "", flags);
}

Registers read_shared(Thread& thread, const SharedView& view, std::span<const Bits> positions) {
  llvm::IRBuilder<>& builder = thread.builder;
  const Bits length = vector_length(view, positions);
  llvm::Type* stored = stored_type(thread, view.element);
  std::map<Bits, Registers> vectors;
  Registers values;
  for (const Bits position : positions) {
    const Bits first = position & ~(length - 1);
    Registers& vector = vectors[first];
    if (vector.empty()) {
      const llvm::Align alignment(length * ir::byte_size(view.element));
      vector = emit_split(
          builder, builder.CreateAlignedLoad(memory_type(stored, length), view.address(builder, first), alignment),
          stored);
    }
    llvm::Value* value = vector[position - first];
    values.push_back(view.element == ir::Element::Bool ? builder.CreateIsNotNull(value) : value);
  }
  return values;
}

void write_shared(Thread& thread, const SharedView& view, std::span<const Bits> positions, const Registers& values) {
  llvm::IRBuilder<>& builder = thread.builder;
  const Bits length = vector_length(view, positions);
  llvm::Type* stored = stored_type(thread, view.element);
  std::map<Bits, Registers> vectors;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    Registers& vector = vectors.try_emplace(positions[k] & ~(length - 1), length).first->second;
    vector[positions[k] & (length - 1)] =
        view.element == ir::Element::Bool ? builder.CreateZExt(values[k], stored) : values[k];
  }
  for (const auto& [first, vector] : vectors) {
    builder.CreateAlignedStore(emit_join(builder, vector, memory_type(stored, length)), view.address(builder, first),
                               llvm::Align(length * ir::byte_size(view.element)));
  }
}

llvm::Type* memory_type(llvm::Type* element, unsigned count) {
  if (count == 1) return element;
  const unsigned bits = element->getScalarSizeInBits();
  if (element->isPointerTy() || bits >= 32) return llvm::FixedVectorType::get(element, count);
  if (bits * count <= 32) return llvm::Type::getIntNTy(element->getContext(), bits * count);
  return llvm::FixedVectorType::get(llvm::Type::getInt32Ty(element->getContext()), bits * count / 32);
}

}  // namespace tilec::codegen::gpu
