#include "codegen/amdgpu/chips.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/error.h"

namespace tilec::codegen::amdgpu {
namespace {

using enum Generation;
using gpu::Fragment;
using ir::Element;

constexpr std::array<Architecture, 5> kArchitectures = {{{"gfx90a", Cdna2, 64},
                                                         {"gfx942", Cdna3, 64},
                                                         {"gfx950", Cdna4, 160},
                                                         {"gfx1100", Rdna3, 64},
                                                         {"gfx1201", Rdna4, 64}}};

// The ISA manuals' chapters on MFMA and WMMA give a lane a column of the result. We pass b for a and a for b, which
// transposes that: a lane then has runs along a row, as stores and the next dot want them.
constexpr Fragment kC32 = {"n0 n1 n3 n4", "m0 m1 m2 m3 m4 n2"};
constexpr Fragment kC16 = {"n0 n1", "m0 m1 m2 m3 n2 n3"};
constexpr Fragment kC16Double = {"n2 n3", "m0 m1 m2 m3 n0 n1"};
constexpr Fragment kCRdna3 = {"n1 n2 n3", "m0 m1 m2 m3 n0"};
constexpr Fragment kCRdna4 = {"n0 n1 n2", "m0 m1 m2 m3 n3"};

struct Operands {
  Fragment a;
  Fragment b;
};

// By the extent of the result and that of K.
constexpr Operands k32By2 = {{"", "m0 m1 m2 m3 m4 k0"}, {"", "n0 n1 n2 n3 n4 k0"}};
constexpr Operands k32By8 = {{"k0 k1", "m0 m1 m2 m3 m4 k2"}, {"k0 k1", "n0 n1 n2 n3 n4 k2"}};
constexpr Operands k32By16 = {{"k0 k1 k2", "m0 m1 m2 m3 m4 k3"}, {"k0 k1 k2", "n0 n1 n2 n3 n4 k3"}};
constexpr Operands k16By4 = {{"", "m0 m1 m2 m3 k0 k1"}, {"", "n0 n1 n2 n3 k0 k1"}};
constexpr Operands k16By16 = {{"k0 k1", "m0 m1 m2 m3 k2 k3"}, {"k0 k1", "n0 n1 n2 n3 k2 k3"}};
constexpr Operands k16By32 = {{"k0 k1 k2", "m0 m1 m2 m3 k3 k4"}, {"k0 k1 k2", "n0 n1 n2 n3 k3 k4"}};
constexpr Operands kRdna3 = {{"k0 k1 k2 k3", "m0 m1 m2 m3 -"}, {"k0 k1 k2 k3", "n0 n1 n2 n3 -"}};
// A sum does not care how K is numbered, so long as both operands agree.
constexpr Operands kRdna4 = {{"k0 k1 k2", "m0 m1 m2 m3 k3"}, {"k0 k1 k2", "n0 n1 n2 n3 k3"}};

struct Instruction {
  Generation first;
  Generation last;
  std::string_view intrinsic;
  Element operand;
  int extent;
  int k;
  Operands operands;
  Fragment c;
};

constexpr std::array<Instruction, 17> kInstructions = {{
    {Cdna2, Cdna4, "llvm.amdgcn.mfma.f32.32x32x8f16", Element::F16, 32, 8, k32By8, kC32},
    {Cdna2, Cdna4, "llvm.amdgcn.mfma.f32.16x16x16f16", Element::F16, 16, 16, k16By16, kC16},
    {Cdna2, Cdna4, "llvm.amdgcn.mfma.f32.32x32x8bf16.1k", Element::BF16, 32, 8, k32By8, kC32},
    {Cdna2, Cdna4, "llvm.amdgcn.mfma.f32.16x16x16bf16.1k", Element::BF16, 16, 16, k16By16, kC16},
    {Cdna2, Cdna4, "llvm.amdgcn.mfma.f32.32x32x2f32", Element::F32, 32, 2, k32By2, kC32},
    {Cdna2, Cdna4, "llvm.amdgcn.mfma.f32.16x16x4f32", Element::F32, 16, 4, k16By4, kC16},
    {Cdna2, Cdna4, "llvm.amdgcn.mfma.f64.16x16x4f64", Element::F64, 16, 4, k16By4, kC16Double},
    {Cdna2, Cdna2, "llvm.amdgcn.mfma.i32.32x32x8i8", Element::I8, 32, 8, k32By8, kC32},
    {Cdna2, Cdna2, "llvm.amdgcn.mfma.i32.16x16x16i8", Element::I8, 16, 16, k16By16, kC16},
    {Cdna3, Cdna4, "llvm.amdgcn.mfma.i32.32x32x16.i8", Element::I8, 32, 16, k32By16, kC32},
    {Cdna3, Cdna4, "llvm.amdgcn.mfma.i32.16x16x32.i8", Element::I8, 16, 32, k16By32, kC16},
    {Rdna3, Rdna3, "llvm.amdgcn.wmma.f32.16x16x16.f16", Element::F16, 16, 16, kRdna3, kCRdna3},
    {Rdna3, Rdna3, "llvm.amdgcn.wmma.f32.16x16x16.bf16", Element::BF16, 16, 16, kRdna3, kCRdna3},
    {Rdna3, Rdna3, "llvm.amdgcn.wmma.i32.16x16x16.iu8", Element::I8, 16, 16, kRdna3, kCRdna3},
    {Rdna4, Rdna4, "llvm.amdgcn.wmma.f32.16x16x16.f16", Element::F16, 16, 16, kRdna4, kCRdna4},
    {Rdna4, Rdna4, "llvm.amdgcn.wmma.f32.16x16x16.bf16", Element::BF16, 16, 16, kRdna4, kCRdna4},
    {Rdna4, Rdna4, "llvm.amdgcn.wmma.i32.16x16x16.iu8", Element::I8, 16, 16, kRdna4, kCRdna4},
}};

}  // namespace

const Architecture& find_architecture(std::string_view name) {
  const auto* found = std::ranges::find(kArchitectures, name, &Architecture::name);
  support::require(found != kArchitectures.end(), "not an AMD target");
  return *found;
}

gpu::Chip describe(const Architecture& architecture) {
  gpu::Chip chip{.name = std::string(architecture.name),
                 .warp_size = architecture.is_rdna() ? 32 : 64,
                 .shared_bytes = architecture.shared_kib << 10,
                 .has_vector_sums = true};
  for (const Instruction& row : kInstructions) {
    if (architecture.generation < row.first || architecture.generation > row.last) continue;
    chip.matrix_instructions.push_back({row.intrinsic, row.operand, row.extent, row.extent, row.k, row.operands.a,
                                        row.operands.b, row.c, architecture.is_rdna() && row.operand == Element::I8});
  }
  return chip;
}

}  // namespace tilec::codegen::amdgpu
