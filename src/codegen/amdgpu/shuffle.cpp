#include "codegen/amdgpu/shuffle.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "codegen/gpu/emit_call.h"

namespace tilec::codegen::amdgpu {
namespace {

using ir::ShuffleMode;
namespace intrinsic = llvm::Intrinsic;

/// DPP works within rows of 16 lanes, and ds_swizzle within groups of 32.
constexpr int kQuad = 4;
constexpr int kRow = 16;
constexpr int kGroup = 32;

// The ISA manuals' DPP_CTRL values. Those below 0x100 permute each quad.
constexpr int kRowShiftLeft = 0x100;
constexpr int kRowShiftRight = 0x110;
constexpr int kRowRotateRight = 0x120;
constexpr int kWaveShiftLeftOne = 0x130;   // CDNA
constexpr int kWaveShiftRightOne = 0x138;  // CDNA
constexpr int kRowMirror = 0x140;
constexpr int kRowHalfMirror = 0x141;
constexpr int kRowShare = 0x150;  // RDNA
constexpr int kRowXor = 0x160;    // RDNA

/// Each gives null if it has no instruction for the pattern. A lane whose source is outside its segment gets any value.
class FixedPatterns {
 public:
  FixedPatterns(gpu::Thread& thread, bool is_rdna, llvm::Value* word)
      : builder_(thread.builder), lanes_(thread.warp_size()), is_rdna_(is_rdna), word_(word) {}

  llvm::Value* emit(ShuffleMode mode, int amount, int width) {
    if (mode == ShuffleMode::Index) return broadcast(amount & (width - 1), width);
    if (amount == 0) return word_;
    if (mode == ShuffleMode::Xor) return butterfly(amount);
    if (amount >= width) return word_;
    const bool is_up = mode == ShuffleMode::Up;
    if (width <= kRow) return dpp((is_up ? kRowShiftRight : kRowShiftLeft) + amount);
    return amount == 1 && !is_rdna_ ? dpp(is_up ? kWaveShiftRightOne : kWaveShiftLeftOne) : nullptr;
  }

 private:
  llvm::Value* broadcast(int lane, int width) {
    if (width == 1) return word_;
    if (width == lanes_) return call(intrinsic::amdgcn_readlane, {word_, builder_.getInt32(lane)});
    if (width <= kQuad) return permute_quads(kQuad - width, lane);
    if (width == kRow && is_rdna_) return dpp(kRowShare + lane);
    return swizzle(kGroup - width, lane);
  }

  llvm::Value* butterfly(int flip) {
    if (flip < kQuad) return permute_quads(kQuad - 1, flip);
    if (is_rdna_ && flip < kRow) return dpp(kRowXor + flip);
    if (is_rdna_) {
      // Each lane of a row names, in four bits, the lane that it reads in the other row.
      const std::uint32_t flips = (flip % kRow) * 0x11111111U;
      return call(intrinsic::amdgcn_permlanex16,
                  {word_, word_, builder_.getInt32(0x76543210U ^ flips), builder_.getInt32(0xfedcba98U ^ flips),
                   builder_.getFalse(), builder_.getFalse()});
    }
    if (flip == kRow / 2 - 1) return dpp(kRowHalfMirror);
    if (flip == kRow / 2) return dpp(kRowRotateRight + flip);
    if (flip == kRow - 1) return dpp(kRowMirror);
    return flip < kGroup ? swizzle(kGroup - 1, flip) : nullptr;
  }

  /// These two read lane `(own & keep) ^ flip`.
  llvm::Value* permute_quads(int keep, int flip) {
    int control = 0;
    for (int lane = 0; lane < kQuad; ++lane) control |= ((lane & keep) ^ flip) << (2 * lane);
    return dpp(control);
  }

  llvm::Value* swizzle(int keep, int flip) {
    return gpu::emit_warp_call(builder_, intrinsic::amdgcn_ds_swizzle, {},
                               {word_, builder_.getInt32(keep | flip << 10)});
  }

  llvm::Value* dpp(int control) {
    llvm::Value* every = builder_.getInt32(0xf);
    return call(intrinsic::amdgcn_update_dpp,
                {builder_.getInt32(0), word_, builder_.getInt32(control), every, every, builder_.getTrue()});
  }

  llvm::Value* call(intrinsic::ID id, llvm::ArrayRef<llvm::Value*> arguments) {
    return gpu::emit_warp_call(builder_, id, {builder_.getInt32Ty()}, arguments);
  }

  llvm::IRBuilder<>& builder_;
  int lanes_;
  bool is_rdna_;
  llvm::Value* word_;
};

struct Source {
  llvm::Value* lane;
  /// If not, the lane keeps its own word.
  llvm::Value* is_in_reach;
};

Source source_of(gpu::Thread& thread, ShuffleMode mode, llvm::Value* amount, int width) {
  llvm::IRBuilder<>& builder = thread.builder;
  llvm::Value* lane = thread.lane();
  llvm::Value* place = builder.CreateAnd(lane, width - 1);
  if (mode == ShuffleMode::Up) return {builder.CreateSub(lane, amount), builder.CreateICmpUGE(place, amount)};
  if (mode == ShuffleMode::Index) {
    return {builder.CreateOr(builder.CreateXor(lane, place), builder.CreateAnd(amount, width - 1)), builder.getTrue()};
  }
  llvm::Value* source = mode == ShuffleMode::Down ? builder.CreateAdd(lane, amount) : builder.CreateXor(lane, amount);
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(amount);
  if (mode == ShuffleMode::Xor && constant != nullptr && constant->getValue().ult(width))
    return {source, builder.getTrue()};
  return {source, builder.CreateICmpULE(source, builder.CreateOr(lane, width - 1))};
}

}  // namespace

llvm::Value* emit_shuffle(gpu::Thread& thread, const Architecture& architecture, ShuffleMode mode, llvm::Value* word,
                          llvm::Value* amount, int width) {
  llvm::IRBuilder<>& builder = thread.builder;
  const Source source = source_of(thread, mode, amount, width);
  llvm::Value* moved = nullptr;
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(amount)) {
    const auto fixed = static_cast<int>(constant->getZExtValue() % thread.warp_size());
    moved = FixedPatterns(thread, architecture.is_rdna(), word).emit(mode, fixed, width);
  }
  if (moved == nullptr) {
    moved = gpu::emit_warp_call(builder, intrinsic::amdgcn_ds_bpermute, {}, {builder.CreateShl(source.lane, 2), word});
  }
  return source.is_in_reach == builder.getTrue() ? moved : builder.CreateSelect(source.is_in_reach, moved, word);
}

}  // namespace tilec::codegen::amdgpu
