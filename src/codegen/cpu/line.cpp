#include "codegen/cpu/line.h"

#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {
namespace {

using ir::Opcode;
using llvm::Value;

/// With starts and steps this small, no sum along a row of 2^20 elements, nor a difference of two, overflows.
constexpr std::int64_t kLargestStart = std::int64_t{1} << 60;
constexpr std::int64_t kLargestStep = std::int64_t{1} << 32;

std::optional<std::int64_t> constant(const Value* value) {
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value);
  return number != nullptr ? std::optional(number->getSExtValue()) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> Line::constant_step() const { return constant(step); }

Line LineAlgebra::flat(Value* scalar) const {
  Value* start = scalar->getType()->isPointerTy() ? scalar : b_.CreateSExt(scalar, b_.getInt64Ty());
  return {start, b_.getInt64(0), b_.getTrue(), true};
}

Line LineAlgebra::counting() const { return {b_.getInt64(0), b_.getInt64(1), b_.getTrue(), true}; }

std::optional<Line> LineAlgebra::binary(Opcode opcode, const Line& x, const Line& y, int width) const {
  const auto line = [&](Value* start, Value* step) {
    return Line{start, step, both(x.holds, y.holds), x.is_licensed && y.is_licensed && opcode != Opcode::Shl};
  };
  switch (opcode) {
    case Opcode::Add:
      return line(b_.CreateAdd(x.start, y.start), b_.CreateAdd(x.step, y.step));
    case Opcode::Sub:
      return line(b_.CreateSub(x.start, y.start), b_.CreateSub(x.step, y.step));
    case Opcode::Mul:
      if (x.constant_step() == 0) return line(b_.CreateMul(x.start, y.start), b_.CreateMul(x.start, y.step));
      if (y.constant_step() == 0) return line(b_.CreateMul(x.start, y.start), b_.CreateMul(x.step, y.start));
      return std::nullopt;
    case Opcode::Shl: {
      if (y.constant_step() != 0) return std::nullopt;
      Value* count = b_.CreateAnd(y.start, width - 1);
      return line(b_.CreateShl(x.start, count), b_.CreateShl(x.step, count));
    }
    default:
      return std::nullopt;
  }
}

Line LineAlgebra::extend(const Line& x, int width, bool is_signed) const {
  const auto reread = [&](Value* wide, bool as_signed) {
    return b_.CreateIntCast(b_.CreateTrunc(wide, b_.getIntNTy(width)), b_.getInt64Ty(), as_signed);
  };
  Line wide = {reread(x.start, is_signed), reread(x.step, true), x.holds, true};
  if (wide.constant_step() == 0) return wide;
  Value* end = last(wide);
  wide.holds = both(x.holds, b_.CreateICmpEQ(reread(end, is_signed), end));
  return wide;
}

Line LineAlgebra::offset(const Line& pointer, const Line& index, int index_width, std::int64_t scale) const {
  const Line wide = index_width == 64 || index.is_licensed ? index : extend(index, index_width, true);
  return {b_.CreatePtrAdd(pointer.start, b_.CreateMul(wide.start, b_.getInt64(scale))),
          b_.CreateAdd(pointer.step, b_.CreateMul(wide.step, b_.getInt64(scale))), both(pointer.holds, wide.holds)};
}

std::optional<Prefix> LineAlgebra::compare(Opcode opcode, const Line& x, const Line& y, int width) const {
  const bool is_signed = opcode == Opcode::Slt || opcode == Opcode::Sle;
  const bool is_strict = opcode == Opcode::Slt || opcode == Opcode::Ult;
  if (!is_signed && !is_strict && opcode != Opcode::Ule) return std::nullopt;
  for (const auto step : {x.constant_step(), y.constant_step()}) {
    if (!step || *step < -kLargestStep || *step > kLargestStep) return std::nullopt;
  }
  const Line low = without_overflow(x, width, is_signed);
  const Line high = without_overflow(y, width, is_signed);
  // The comparison is true where this is not negative.
  const Line slack = {b_.CreateSub(b_.CreateSub(high.start, low.start), b_.getInt64(is_strict ? 1 : 0)),
                      b_.CreateSub(high.step, low.step)};
  Value* none = b_.getInt64(0);
  Value* all = b_.getInt64(extent_);
  Prefix prefix{};
  if (const std::int64_t step = *slack.constant_step(); step < 0) {
    Value* count = least(b_.CreateAdd(b_.CreateUDiv(slack.start, b_.getInt64(-step)), b_.getInt64(1)), all);
    prefix.all_true = prefix.any_true = b_.CreateSelect(b_.CreateIsNeg(slack.start), none, count);
  } else {
    prefix = {b_.CreateSelect(b_.CreateIsNeg(slack.start), none, all),
              b_.CreateSelect(b_.CreateIsNeg(last(slack)), none, all)};
  }
  Value* holds = both(low.holds, high.holds);
  if (is_always(holds)) return prefix;
  return Prefix{b_.CreateSelect(holds, prefix.all_true, none), b_.CreateSelect(holds, prefix.any_true, all)};
}

Prefix LineAlgebra::uniform_prefix(Value* condition) const {
  Value* count = b_.CreateSelect(condition, b_.getInt64(extent_), b_.getInt64(0));
  return {count, count};
}

Value* LineAlgebra::both(Value* a, Value* b) const { return is_always(a) ? b : is_always(b) ? a : b_.CreateAnd(a, b); }

Value* LineAlgebra::least(Value* a, Value* b) const { return b_.CreateSelect(b_.CreateICmpULT(a, b), a, b); }

Value* LineAlgebra::last(const Line& x) const {
  return b_.CreateAdd(x.start, b_.CreateMul(x.step, b_.getInt64(extent_ - 1)));
}

Line LineAlgebra::without_overflow(const Line& x, int width, bool is_signed) const {
  if (width < 64) return extend(x, width, is_signed);
  const auto is_small = [&](Value* number) {
    return b_.CreateICmpULT(b_.CreateAdd(number, b_.getInt64(is_signed ? kLargestStart / 2 : 0)),
                            b_.getInt64(kLargestStart));
  };
  return {x.start, x.step, both(x.holds, both(is_small(x.start), is_small(last(x))))};
}

}  // namespace tilec::codegen::cpu
