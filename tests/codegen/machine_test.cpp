#include "codegen/machine.h"

#include <gmock/gmock.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <string>

#include "codegen/math_library.h"
#include "support/error.h"
#include "tests/codegen/compiled_operation.h"

namespace tilec::codegen {
namespace {

using ir::Element;
using ir::Form;
using ir::Opcode;
using testing::HasSubstr;
using testing::Not;

/// Every operation that might become a call, in functions named as the C library's are.
std::string assembly_of_all_float_operations(const Machine& machine, const ArithmeticTarget& target) {
  llvm::LLVMContext context;
  const auto module = machine.create_module(context);
  const auto add = [&](Opcode opcode, Element from, Element to) {
    const std::string name = std::string(ir::info(opcode).name) + "_" + std::to_string(module->size());
    return tests::add_operation(*module, name.c_str(), opcode, from, to, {.target = target});
  };
  add(Opcode::Sin, Element::F32, Element::F32)->setName("sinf");
  add(Opcode::Exp, Element::F64, Element::F64)->setName("exp");
  for (auto code = static_cast<int>(Opcode::FAdd); code <= static_cast<int>(Opcode::Erf); ++code) {
    const auto opcode = static_cast<Opcode>(code);
    const Form form = ir::info(opcode).form;
    if (form == Form::FloatTernary || form == Form::MathTernary) continue;
    for (const Element element : {Element::F16, Element::BF16, Element::F32, Element::F64}) {
      if (element >= Element::F32 || form == Form::FloatBinary) add(opcode, element, element);
    }
  }
  for (const Element element : {Element::F8E4M3, Element::F16, Element::BF16, Element::F64}) {
    add(Opcode::FConvert, Element::F64, element);
    add(Opcode::SToF, Element::I64, element);
    add(Opcode::FToU, element, Element::I64);
  }
  link_math_library(*module, target.library);
  machine.optimise(*module);
  return machine.emit(*module, Stage::Assembly);
}

TEST(Machine, NvidiaCodeNeedsNoLibrary) {
  const std::string assembly = assembly_of_all_float_operations(Machine("nvptx64-nvidia-cuda", "sm_75", "+ptx63"),
                                                                {.library = MathLibrary::ClcNvptx,
                                                                 .exp2 = llvm::Intrinsic::nvvm_ex2_approx_ftz,
                                                                 .reciprocal = llvm::Intrinsic::nvvm_rcp_approx_ftz_f,
                                                                 .rsqrt = llvm::Intrinsic::nvvm_rsqrt_approx_ftz_f,
                                                                 .has_half_arithmetic = true});
  EXPECT_THAT(assembly, HasSubstr("ex2.approx.ftz.f32"));
  EXPECT_THAT(assembly, Not(HasSubstr(".extern")));
}

TEST(Machine, AmdCodeNeedsNoLibrary) {
  const std::string assembly = assembly_of_all_float_operations(Machine("amdgcn-amd-amdhsa", "gfx942"),
                                                                {.library = MathLibrary::ClcAmdgpu,
                                                                 .exp2 = llvm::Intrinsic::amdgcn_exp2,
                                                                 .reciprocal = llvm::Intrinsic::amdgcn_rcp,
                                                                 .rsqrt = llvm::Intrinsic::amdgcn_rsq,
                                                                 .has_half_arithmetic = true,
                                                                 .has_ldexp = true});
  EXPECT_THAT(assembly, HasSubstr("v_exp_f32"));
  EXPECT_THAT(assembly, Not(HasSubstr("@gotpcrel")));
}

TEST(Machine, RefusesAnUnknownProcessor) { EXPECT_THROW(Machine("nvptx64-nvidia-cuda", "sm_1"), support::UserError); }

TEST(Machine, ThrowsOnInvalidIr) {
  const Machine machine = Machine::host();
  llvm::LLVMContext context;
  const auto module = machine.create_module(context);
  tests::add_operation(*module, "f", Opcode::Add, Element::I32, Element::I32, {})->back().back().eraseFromParent();
  EXPECT_THROW(machine.optimise(*module), support::InternalError);
}

TEST(Machine, ThrowsOnAnInstructionThatTheTargetLacks) {
  const Machine machine("nvptx64-nvidia-cuda", "sm_75", "+ptx63");
  llvm::LLVMContext context;
  const auto module = machine.create_module(context);
  tests::add_operation(*module, "f", Opcode::Exp2, Element::F32, Element::F32,
                       {.target = {.exp2 = llvm::Intrinsic::amdgcn_exp2}});
  EXPECT_THROW(machine.emit(*module, Stage::Assembly), support::InternalError);
}

}  // namespace
}  // namespace tilec::codegen
