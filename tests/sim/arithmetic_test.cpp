#include <fmt/format.h>
#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "tests/sim/simulation.h"

namespace tilec::devices::sim {
namespace {

constexpr int kThreads = 1024;
/// Each thread has three operands and a result, of up to 128 bits each.
constexpr int kSlotWords = 4;
constexpr int kThreadWords = 4 * kSlotWords;

/// Random bits, with long runs of zeros and ones so that ties, limits and special values are common.
llvm::APInt awkward_bits(std::mt19937_64& random, unsigned width) {
  if (random() % 8 == 0) return llvm::APInt(64, random() % 70).zextOrTrunc(width);
  llvm::APInt bits = llvm::APInt(128, {random(), random()}).zextOrTrunc(width);
  for (auto runs = random() % 4; runs > 0; --runs) {
    const unsigned low = random() % 2 == 0 ? 0 : random() % width;
    const llvm::APInt run = llvm::APInt::getBitsSet(width, low, low + 1 + random() % (width - low));
    bits = random() % 2 == 0 ? bits | run : bits & ~run;
  }
  return bits;
}

llvm::APInt read_slot(const Words& words, int thread, int slot, unsigned width) {
  llvm::APInt bits(128, 0);
  for (int word = 0; word < kSlotWords; ++word)
    bits.insertBits(words[thread * kThreadWords + slot * kSlotWords + word], 32 * word, 32);
  return bits.zextOrTrunc(width);
}

/// Runs `%r = instruction` on `%a`, `%b` and `%c` of `type`, and compares with what LLVM folds it to. In the
/// instruction, `{0}` is the type.
void expect_as_llvm_folds(const std::string& type, const std::string& pattern, const std::string& result_type) {
  const std::string instruction = fmt::format(fmt::runtime(pattern), type);
  Simulation simulation{.body = "%all = getelementptr [16 x i32], ptr addrspace(1) %x, i32 %t\n",
                        .buffer = Words(kThreads * kThreadWords),
                        .options = {.threads = kThreads}};
  for (const int slot : {0, 1, 2, 3}) {
    simulation.body += fmt::format("%at{0} = getelementptr i128, ptr addrspace(1) %all, i32 {0}\n", slot);
    if (slot < 3)
      simulation.body += fmt::format("%{} = load {}, ptr addrspace(1) %at{}, align 4\n", "abc"[slot], type, slot);
  }
  simulation.body += fmt::format("%r = {}\nstore {} %r, ptr addrspace(1) %at3, align 4", instruction, result_type);

  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString(
      fmt::format("define void @f({0} %a, {0} %b, {0} %c) {{\n%r = {1}\nret void\n}}", type, instruction), error,
      context);
  ASSERT_TRUE(module) << instruction << ": " << error.getMessage().str();
  const llvm::DataLayout& layout = module->getDataLayout();
  llvm::Function& function = *module->getFunction("f");
  llvm::Instruction& folded = function.front().front();
  const unsigned width = layout.getTypeSizeInBits(function.getArg(0)->getType());

  std::mt19937_64 random(1);
  for (int slot = 0; slot < kThreads * 4; ++slot) {
    const llvm::APInt bits = awkward_bits(random, width).zext(128);
    for (int word = 0; word < kSlotWords; ++word)
      simulation.buffer[slot * kSlotWords + word] = bits.extractBitsAsZExtValue(32, 32 * word);
  }
  const Words words = simulation.run();

  int compared = 0;
  for (int thread = 0; thread < kThreads; ++thread) {
    const auto slot_as = [&](int slot, llvm::Type* as) {
      const llvm::APInt bits = read_slot(words, thread, slot, layout.getTypeSizeInBits(as));
      return llvm::ConstantFoldCastOperand(llvm::Instruction::BitCast, llvm::ConstantInt::get(context, bits), as,
                                           layout);
    };
    std::vector<llvm::Constant*> operands;
    for (llvm::Value* operand : folded.operands()) {
      const auto* argument = llvm::dyn_cast<llvm::Argument>(operand);
      operands.push_back(argument != nullptr ? slot_as(argument->getArgNo(), operand->getType())
                                             : llvm::cast<llvm::Constant>(operand));
    }
    llvm::Constant* wanted = llvm::ConstantFoldInstOperands(&folded, operands, layout);
    llvm::Constant* got = slot_as(3, folded.getType());
    if (wanted == nullptr || llvm::isa<llvm::UndefValue>(wanted) || wanted->containsUndefOrPoisonElement()) continue;
    ++compared;
    ASSERT_TRUE(got == wanted || (got->isNaN() && wanted->isNaN()))
        << instruction << " of " << llvm::toString(read_slot(words, thread, 0, width), 16, false) << ", "
        << llvm::toString(read_slot(words, thread, 1, width), 16, false) << " gives "
        << llvm::toString(read_slot(words, thread, 3, layout.getTypeSizeInBits(folded.getType())), 16, false);
  }
  EXPECT_GT(compared, kThreads / 20) << instruction;
}

constexpr std::array kFloats = {"half", "bfloat", "float", "double"};

TEST(Arithmetic, IntegersAgreeWithLlvm) {
  for (const std::string type : {"i8", "i24", "i32", "i64", "i128"}) {
    for (const std::string name :
         {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}) {
      expect_as_llvm_folds(type, name + " {0} %a, %b", type);
    }
    for (const std::string name : {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"}) {
      expect_as_llvm_folds(type, "icmp " + name + " {0} %a, %b", "i1");
    }
    for (const std::string name :
         {"smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "scmp", "ucmp"}) {
      expect_as_llvm_folds(type, "call {0} @llvm." + name + "({0} %a, {0} %b)", type);
    }
    for (const std::string call :
         {"ctpop({0} %a)", "bitreverse({0} %a)", "ctlz({0} %a, i1 0)", "cttz({0} %a, i1 0)", "abs({0} %a, i1 0)",
          "fshl({0} %a, {0} %b, {0} %c)", "fshr({0} %a, {0} %b, {0} %c)"}) {
      expect_as_llvm_folds(type, "call {0} @llvm." + call, type);
    }
    expect_as_llvm_folds(type, "trunc {0} %a to i5", "i5");
  }
  for (const std::string cast : {"sext", "zext"}) {
    expect_as_llvm_folds("i8", cast + " i8 %a to i32", "i32");
    expect_as_llvm_folds("i64", cast + " i64 %a to i128", "i128");
  }
}

TEST(Arithmetic, FloatsAgreeWithLlvm) {
  for (const std::string type : kFloats) {
    for (const std::string name : {"fadd", "fsub", "fmul", "fdiv"})
      expect_as_llvm_folds(type, name + " {0} %a, %b", type);
    for (const std::string name : {"oeq", "one", "olt", "oge", "ord", "une", "ule", "ugt", "uno"}) {
      expect_as_llvm_folds(type, "fcmp " + name + " {0} %a, %b", "i1");
    }
    for (const std::string name : {"minimumnum", "maximumnum", "minimum", "maximum", "copysign"}) {
      expect_as_llvm_folds(type, "call {0} @llvm." + name + "({0} %a, {0} %b)", type);
    }
    for (const std::string name : {"fabs", "floor", "ceil", "trunc", "round", "roundeven"}) {
      // LLVM does not fold these on bfloat.
      if (type != "bfloat") expect_as_llvm_folds(type, "call {0} @llvm." + name + "({0} %a)", type);
    }
    expect_as_llvm_folds(type, "fneg {0} %a", type);
    expect_as_llvm_folds(type, "call {0} @llvm.fma({0} %a, {0} %b, {0} %c)", type);
    expect_as_llvm_folds(type, "call {0} @llvm.fmuladd({0} %a, {0} %b, {0} %c)", type);
    for (const char* exponent : {"-140", "-12", "9"}) {
      expect_as_llvm_folds(type, "call {0} @llvm.ldexp({0} %a, i32 " + std::string(exponent) + ")", type);
    }
    for (const char* classes : {"1", "42", "144", "580"}) {
      expect_as_llvm_folds(type, "call i1 @llvm.is.fpclass({0} %a, i32 " + std::string(classes) + ")", "i1");
    }
  }
}

TEST(Arithmetic, ConversionsAgreeWithLlvm) {
  for (const std::string real : kFloats) {
    for (const std::string integer : {"i8", "i32", "i64"}) {
      for (const std::string sign : {"s", "u"}) {
        expect_as_llvm_folds(integer, sign + "itofp {0} %a to " + real, real);
        expect_as_llvm_folds(real, "fpto" + sign + "i {0} %a to " + integer, integer);
        expect_as_llvm_folds(real, "call " + integer + " @llvm.fpto" + sign + "i.sat({0} %a)", integer);
      }
    }
  }
  for (const std::string narrow : {"half", "bfloat"}) {
    for (const std::string wide : {"float", "double"}) {
      expect_as_llvm_folds(narrow, "fpext {0} %a to " + wide, wide);
      expect_as_llvm_folds(wide, "fptrunc {0} %a to " + narrow, narrow);
    }
  }
}

TEST(Arithmetic, VectorsAgreeWithLlvm) {
  expect_as_llvm_folds("<4 x i16>", "bitcast {0} %a to <2 x i32>", "<2 x i32>");
  expect_as_llvm_folds("i128", "bitcast {0} %a to <8 x i16>", "<8 x i16>");
  expect_as_llvm_folds("<4 x i16>", "icmp slt {0} %a, %b", "<4 x i1>");
  expect_as_llvm_folds("<4 x i16>", "shufflevector {0} %a, {0} %b, <2 x i32> <i32 6, i32 1>", "<2 x i16>");
  expect_as_llvm_folds("<8 x i1>", "select {0} %a, {0} %b, {0} %c", "<8 x i1>");
  expect_as_llvm_folds("<4 x i16>", "call i16 @llvm.vector.reduce.smax({0} %a)", "i16");
  expect_as_llvm_folds("i8", "extractelement <3 x i32> <i32 5, i32 6, i32 7>, i8 %a", "i32");
}

TEST(Arithmetic, FloatVectorsReduceInOrder) {
  const auto reduce = [](const std::string& call) {
    return std::bit_cast<float>(
        by_lane("gfx942", "%f = call float @llvm.vector.reduce." + call + "\n%r = bitcast float %f to i32")[0]);
  };
  EXPECT_EQ(reduce("fadd(float 16777216.0, <3 x float> <float 1.0, float -16777216.0, float 3.0>)"), 3);
  EXPECT_EQ(reduce("fmax(<3 x float> <float 0x7FF8000000000000, float 2.0, float -5.0>)"), 2);
  EXPECT_TRUE(std::isnan(reduce("fminimum(<2 x float> <float 2.0, float 0x7FF8000000000000>)")));
}

/// The greatest error of a function over 1024 operands from 1 up, in units in the last place.
double worst_error(const std::string& target, const std::string& intrinsic, double (*exact)(double)) {
  Simulation simulation{.target = target,
                        .body = "%a = load float, ptr addrspace(1) %mine\n%r = call float @llvm." + intrinsic +
                                "(float %a)\nstore float %r, ptr addrspace(1) %mine",
                        .buffer = Words(kThreads),
                        .options = {.threads = kThreads}};
  for (int at = 0; at < kThreads; ++at)
    simulation.buffer[at] = std::bit_cast<std::uint32_t>(1 + 0.0123F * static_cast<float>(at));
  const Words results = simulation.run();
  double worst = 0;
  for (int at = 0; at < kThreads; ++at) {
    const double wanted = exact(std::bit_cast<float>(simulation.buffer[at]));
    worst =
        std::max(worst, std::abs(std::bit_cast<float>(results[at]) - wanted) / std::ldexp(1, std::ilogb(wanted) - 23));
  }
  return worst;
}

TEST(Arithmetic, ApproximationsErrUpToTheirBounds) {
  using testing::AllOf, testing::Gt, testing::Le;
  EXPECT_THAT(worst_error("sm_80", "nvvm.ex2.approx.ftz", [](double a) { return std::exp2(a); }),
              AllOf(Gt(1.5), Le(2)));
  EXPECT_THAT(worst_error("sm_80", "nvvm.rcp.approx.ftz.f", [](double a) { return 1 / a; }), AllOf(Gt(0.75), Le(1)));
  EXPECT_THAT(worst_error("gfx942", "amdgcn.rsq", [](double a) { return 1 / std::sqrt(a); }), AllOf(Gt(0.75), Le(1)));
}

TEST(Arithmetic, ApproximationsFlushWhereTheHardwareDoes) {
  const auto tiny_power = [](const std::string& target, const std::string& intrinsic) {
    return by_lane(target, "%f = call float @llvm." + intrinsic + "(float -140.0)\n%r = bitcast float %f to i32")[0];
  };
  EXPECT_EQ(tiny_power("sm_80", "nvvm.ex2.approx"), 1U << 9);
  EXPECT_EQ(tiny_power("sm_80", "nvvm.ex2.approx.ftz"), 0U);
  EXPECT_EQ(tiny_power("gfx942", "amdgcn.exp2"), 0U);
  EXPECT_EQ(tiny_power("gfx942", "exp2"), 1U << 9);
}

}  // namespace
}  // namespace tilec::devices::sim
