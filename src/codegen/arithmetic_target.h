#pragma once
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Intrinsics.h>

#include <cstdint>

namespace tilec::codegen {

/// Where the math functions that are not emitted inline come from: the C library, or one of libclc's builds.
enum class MathLibrary : std::uint8_t { Libm, ClcNvptx, ClcAmdgpu };

/// What elementwise operations must know about a target. Each back end fills one in.
struct ArithmeticTarget {
  MathLibrary library = MathLibrary::Libm;
  /// Of the kernel's pointers.
  unsigned address_space = 0;

  /// Approximating instructions from one scalar `float` to another, where the target has them. They may flush
  /// denormal operands and results, so name the flushing forms, which are a single instruction. Their errors are at
  /// most 2 ulp (exp2, rsqrt) and 1 ulp (reciprocal); log2 is used only under --fast-math.
  llvm::Intrinsic::ID exp2 = llvm::Intrinsic::not_intrinsic;
  llvm::Intrinsic::ID log2 = llvm::Intrinsic::not_intrinsic;
  llvm::Intrinsic::ID reciprocal = llvm::Intrinsic::not_intrinsic;
  llvm::Intrinsic::ID rsqrt = llvm::Intrinsic::not_intrinsic;

  /// Whether a fused multiply-add is an instruction.
  bool has_fma = true;
  /// Whether half has its own add, multiply, fused multiply-add and comparisons. Else they go through float.
  bool has_half_arithmetic = false;
  /// Whether `fptrunc` from float to bfloat is an instruction that rounds to nearest even and keeps denormals.
  bool has_bfloat16_conversion = false;
  /// Whether `llvm.ldexp` on float is an instruction.
  bool has_ldexp = false;
};

/// Where, for what and how exactly arithmetic is being emitted.
struct Arithmetic {
  llvm::IRBuilder<>& builder;
  ArithmeticTarget target;
  bool fast_math = false;
};

}  // namespace tilec::codegen
