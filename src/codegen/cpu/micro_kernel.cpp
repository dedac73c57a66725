#include "codegen/cpu/micro_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

namespace tilec::codegen::cpu {
namespace {

using llvm::Value;

/// Each row of `a` takes a general register, and where it is read in place, perhaps a way of one cache set.
constexpr int kMostRows = 8;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

class MicroKernel {
 public:
  MicroKernel(const Program& program, const Block& block, const BlockOperands& operands)
      : program_(program), b_(program.builder), block_(block), operands_(operands) {}

  void emit() {
    LlvmValues sums;
    for_each_register([&](int row, int vector) { sums.push_back(read_vector(in_c(operands_.c, row, vector))); });
    sums = program_.loop(b_.getInt64(0), operands_.depth, 1, sums,
                         [&](Value* k, const LlvmValues& so_far) { return add_products(k, so_far); });
    for_each_register([&](int row, int vector) {
      std::vector<llvm::Constant*> inside;
      for (int lane = 0; lane < block_.lanes; ++lane) {
        inside.push_back(b_.getInt1(vector * block_.lanes + lane < block_.columns));
      }
      program_.write(in_c(operands_.result, row, vector), sums[row * block_.vectors() + vector],
                     llvm::ConstantVector::get(inside));
    });
  }

 private:
  LlvmValues add_products(Value* k, LlvmValues sums) {
    Value* b_row = advance(operands_.b, b_.CreateMul(k, b_.getInt64(operands_.b_pitch)));
    LlvmValues right;
    for (int vector = 0; vector < block_.vectors(); ++vector) {
      right.push_back(read_vector(advance(b_row, b_.getInt64(vector * block_.lanes))));
    }
    Value* left = nullptr;
    for_each_register([&](int row, int vector) {
      if (vector == 0) {
        Value* a_row = advance(operands_.a, b_.CreateMul(operands_.a_pitch, b_.getInt64(row)));
        left = program_.splat(program_.read(advance(a_row, k), block_.element), block_.lanes);
      }
      Value*& sum = sums[row * block_.vectors() + vector];
      sum = ir::is_float(block_.element)
                ? program_.elementwise.emit(ir::Opcode::MulAdd, block_.element, {left, right[vector], sum})
                : b_.CreateAdd(b_.CreateMul(left, right[vector]), sum);
    });
    return sums;
  }

  void for_each_register(llvm::function_ref<void(int, int)> visit) const {
    for (int row = 0; row < block_.rows; ++row) {
      for (int vector = 0; vector < block_.vectors(); ++vector) visit(row, vector);
    }
  }

  Value* advance(Value* address, Value* count) const {
    return program_.elementwise.offset(address, count, ir::byte_size(block_.element));
  }
  Value* in_c(Value* c, int row, int vector) const {
    return advance(c, b_.getInt64(row * operands_.c_pitch + vector * block_.lanes));
  }
  Value* read_vector(Value* address) const { return program_.read(address, block_.element, block_.lanes); }

  const Program& program_;
  llvm::IRBuilder<>& b_;
  const Block& block_;
  const BlockOperands& operands_;
};

}  // namespace

Block Block::choose(const Processor& processor, ir::Element element, std::int64_t rows, std::int64_t columns) {
  const int lanes = static_cast<int>(
      std::min<std::uint64_t>(processor.vector_bytes / ir::byte_size(element), std::bit_ceil<std::uint64_t>(columns)));
  const std::int64_t all_vectors = divide_up(columns, lanes);
  // Equal panels, so that the last is not much narrower than the rest.
  const std::int64_t vectors = divide_up(all_vectors, divide_up(all_vectors, processor.vector_registers / 8));
  // Besides the sums: a row of b, an element of a, and without a fused multiply-add the product.
  const bool is_fused = ir::is_float(element) && processor.arithmetic.has_fma;
  const std::int64_t room = (processor.vector_registers - vectors - (is_fused ? 1 : 2)) / vectors;
  const std::int64_t height = divide_up(rows, divide_up(rows, std::min<std::int64_t>(room, kMostRows)));
  return {element, lanes, static_cast<int>(height), static_cast<int>(std::min(vectors * lanes, columns))};
}

void multiply_block(const Program& program, const Block& block, const BlockOperands& operands) {
  llvm::IRBuilder<>& b = program.builder;
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  const auto* a_pitch = llvm::dyn_cast<llvm::ConstantInt>(operands.a_pitch);
  const std::string name =
      fmt::format("tilec.multiply.{}.{}x{}.{}.{}.{}.{}", ir::name_of(block.element), block.rows, block.columns,
                  block.lanes, a_pitch != nullptr ? a_pitch->getSExtValue() : -1, operands.b_pitch, operands.c_pitch);
  const LlvmValues arguments = {operands.a, operands.a_pitch, operands.b, operands.c, operands.result, operands.depth};

  llvm::Function* function = module.getFunction(name);
  if (function == nullptr) {
    std::vector<llvm::Type*> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    function = llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), types, false),
                                      llvm::Function::InternalLinkage, name, module);
    function->setDoesNotThrow();
    const llvm::IRBuilderBase::InsertPointGuard caller(b);
    b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "entry", function));
    const BlockOperands inner = {.a = function->getArg(0),
                                 .a_pitch = a_pitch != nullptr ? operands.a_pitch : function->getArg(1),
                                 .b = function->getArg(2),
                                 .b_pitch = operands.b_pitch,
                                 .c = function->getArg(3),
                                 .result = function->getArg(4),
                                 .c_pitch = operands.c_pitch,
                                 .depth = function->getArg(5)};
    MicroKernel(program, block, inner).emit();
    b.CreateRetVoid();
  }
  b.CreateCall(function, arguments);
}

}  // namespace tilec::codegen::cpu
