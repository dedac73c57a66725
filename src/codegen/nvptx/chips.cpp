#include "codegen/nvptx/chips.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/error.h"

namespace tilec::codegen::nvptx {
namespace {

using gpu::Fragment;
using ir::Element;

constexpr std::array<Architecture, 7> kArchitectures = {{{"sm_75", 75, 65, 64},
                                                         {"sm_80", 80, 70, 163},
                                                         {"sm_86", 86, 71, 99},
                                                         {"sm_89", 89, 78, 99},
                                                         {"sm_90", 90, 80, 227},
                                                         {"sm_100", 100, 86, 227},
                                                         {"sm_120", 120, 87, 99}}};

// PTX ISA, "Matrix multiply-accumulate operation using mma instruction". Four neighbouring lanes share a row of a and
// of c, or a column of b, and each takes 32 bits of an operand at a time.
constexpr std::string_view kA8 = "k2 k3 m0 m1 m2";
constexpr std::string_view kB8 = "k2 k3 n0 n1 n2";
constexpr std::string_view kA16 = "k1 k2 m0 m1 m2";
constexpr std::string_view kB16 = "k1 k2 n0 n1 n2";
constexpr std::string_view kA32 = "k0 k1 m0 m1 m2";
constexpr std::string_view kB32 = "k0 k1 n0 n1 n2";
constexpr Fragment kC16x8 = {"n0 m3", "n1 n2 m0 m1 m2"};
constexpr Fragment kC8x8 = {"n0", "n1 n2 m0 m1 m2"};

struct Instruction {
  int since;
  gpu::MatrixInstruction instruction;
};

// The names of those on integers go on with the operands' signs.
// clang-format off
constexpr std::array<Instruction, 7> kInstructions = {{
  {80, {"llvm.nvvm.mma.m16n8k16.row.col.f32.f32", Element::F16, 16, 8, 16, {"k0 m3 k3", kA16}, {"k0 k3", kB16}, kC16x8}},
  {75, {"llvm.nvvm.mma.m16n8k8.row.col.f32.f32", Element::F16, 16, 8, 8, {"k0 m3", kA16}, {"k0", kB16}, kC16x8}},
  {80, {"llvm.nvvm.mma.m16n8k16.row.col.bf16", Element::BF16, 16, 8, 16, {"k0 m3 k3", kA16}, {"k0 k3", kB16}, kC16x8}},
  {80, {"llvm.nvvm.mma.m16n8k8.row.col.tf32", Element::F32, 16, 8, 8, {"m3 k2", kA32}, {"k2", kB32}, kC16x8, false, true}},
  {80, {"llvm.nvvm.mma.m16n8k32.row.col", Element::I8, 16, 8, 32, {"k0 k1 m3 k4", kA8}, {"k0 k1 k4", kB8}, kC16x8, true}},
  {75, {"llvm.nvvm.mma.m8n8k16.row.col", Element::I8, 8, 8, 16, {"k0 k1", kA8}, {"k0 k1", kB8}, kC8x8, true}},
  {80, {"llvm.nvvm.mma.m8n8k4.row.col.f64", Element::F64, 8, 8, 4, {"", kA32}, {"", kB32}, kC8x8}},
}};
// clang-format on

}  // namespace

const Architecture& find_architecture(std::string_view name) {
  const auto* found = std::ranges::find(kArchitectures, name, &Architecture::name);
  support::require(found != kArchitectures.end(), "not an NVIDIA target");
  return *found;
}

gpu::Chip describe(const Architecture& architecture) {
  gpu::Chip chip{.name = std::string(architecture.name),
                 .shared_bytes = architecture.shared_kib << 10,
                 .has_asynchronous_copies = architecture.capability >= 80};
  if (architecture.has_wgmma()) {
    for (const Element operand : {Element::F16, Element::BF16}) {
      chip.matrix_instructions.push_back(
          {"", operand, 64, 16, 16, {"k0 m3 k3", kA16}, {"k0 k3", kB16}, kC16x8, false, false, "m4 m5"});
    }
  }
  for (const auto& [since, instruction] : kInstructions) {
    if (architecture.capability >= since) chip.matrix_instructions.push_back(instruction);
  }
  return chip;
}

}  // namespace tilec::codegen::nvptx
