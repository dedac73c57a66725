#include "codegen/conversions.h"

#include <cmath>
#include <cstdint>

#include "support/error.h"

namespace tilec::codegen {
namespace {

using Builder = llvm::IRBuilder<>;
using ir::Element;
using llvm::Value;

constexpr int kFloatFractionBits = 23;
constexpr int kFloatBias = 127;

struct Float8Format {
  int fraction_bits;
  int bias;
  double largest;
};

constexpr Float8Format kE4M3{3, 7, 448};
constexpr Float8Format kE5M2{2, 15, 57344};
/// A NaN in both formats.
constexpr int kFloat8Nan = 0x7f;

Value* integer(const Value* like, std::uint64_t value) { return llvm::ConstantInt::get(like->getType(), value); }
Value* real(const Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }
Value* magnitude(Builder& b, Value* x) { return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }
Value* float_bits(Builder& b, Value* x) { return b.CreateBitCast(x, shaped_like(b.getInt32Ty(), x)); }
Value* half_bits_to_float(Builder& b, Value* bits) {
  return b.CreateFPExt(b.CreateBitCast(bits, shaped_like(b.getHalfTy(), bits)), shaped_like(b.getFloatTy(), bits));
}

/// `bits >> count`, rounded to nearest even.
Value* shift_rounding(Builder& b, Value* bits, int count) {
  Value* is_odd = b.CreateAnd(b.CreateLShr(bits, count), 1);
  return b.CreateLShr(b.CreateAdd(b.CreateAdd(bits, integer(bits, (1U << (count - 1)) - 1)), is_odd), count);
}

Value* e4m3_to_float(Builder& b, Value* code) {
  // With the same fields, a half is smaller by the difference of the biases, denormals too.
  Value* wide = b.CreateSExt(code, shaped_like(b.getInt16Ty(), code));
  Value* scaled = half_bits_to_float(b, b.CreateAnd(b.CreateShl(wide, 7), 0xbf80));
  Value* value = b.CreateFMul(scaled, real(scaled, 1 << (kE5M2.bias - kE4M3.bias)));
  Value* is_nan = b.CreateICmpEQ(b.CreateAnd(code, kFloat8Nan), integer(code, kFloat8Nan));
  return b.CreateSelect(is_nan, llvm::ConstantFP::getQNaN(value->getType()), value);
}

/// Exact, from any type up to float.
Value* to_float(Builder& b, Value* value, Element from) {
  llvm::Type* type = shaped_like(b.getFloatTy(), value);
  switch (from) {
    case Element::F8E4M3:
      return e4m3_to_float(b, value);
    case Element::F8E5M2:
      return half_bits_to_float(b, b.CreateShl(b.CreateZExt(value, shaped_like(b.getInt16Ty(), value)), 8));
    case Element::F16:
      return b.CreateFPExt(value, type);
    case Element::BF16:
      return b.CreateBitCast(b.CreateShl(b.CreateZExt(value, shaped_like(b.getInt32Ty(), value)), 16), type);
    case Element::F32:
      return value;
    default:
      support::internal_error("float does not hold this type");
  }
}

Value* float_to_float8(Builder& b, Value* x, const Float8Format& format) {
  Value* size = magnitude(b, x);
  size = b.CreateSelect(b.CreateFCmpOLT(size, real(x, format.largest)), size, real(x, format.largest));
  Value* bits = float_bits(b, size);
  Value* normal = b.CreateSub(shift_rounding(b, bits, kFloatFractionBits - format.fraction_bits),
                              integer(bits, (kFloatBias - format.bias) << format.fraction_bits));
  // The last bit of this float is worth the format's smallest denormal, so adding it rounds, and leaves the code there.
  Value* rounder = real(x, std::ldexp(1.0, kFloatFractionBits + 1 - format.bias - format.fraction_bits));
  Value* denormal = float_bits(b, b.CreateFAdd(size, rounder));
  Value* code = b.CreateSelect(b.CreateFCmpOLT(size, real(x, std::ldexp(1.0, 1 - format.bias))), denormal, normal);
  code = b.CreateSelect(b.CreateFCmpUNO(x, x), integer(code, kFloat8Nan), code);
  Value* sign = b.CreateAnd(b.CreateLShr(float_bits(b, x), 24), 0x80);
  return b.CreateTrunc(b.CreateOr(code, sign), shaped_like(b.getInt8Ty(), x));
}

Value* float_to_bfloat16(const Arithmetic& arithmetic, Value* x) {
  Builder& b = arithmetic.builder;
  llvm::Type* type = shaped_like(b.getInt16Ty(), x);
  if (arithmetic.target.has_bfloat16_conversion) {
    return b.CreateBitCast(b.CreateFPTrunc(x, shaped_like(b.getBFloatTy(), x)), type);
  }
  Value* bits = float_bits(b, x);
  Value* quiet_nan = b.CreateOr(b.CreateLShr(bits, 16), 0x40);
  return b.CreateTrunc(b.CreateSelect(b.CreateFCmpUNO(x, x), quiet_nan, shift_rounding(b, bits, 16)), type);
}

Value* from_float(const Arithmetic& arithmetic, Value* x, Element to) {
  Builder& b = arithmetic.builder;
  switch (to) {
    case Element::F8E4M3:
      return float_to_float8(b, x, kE4M3);
    case Element::F8E5M2:
      return float_to_float8(b, x, kE5M2);
    case Element::F16:
      return b.CreateFPTrunc(x, shaped_like(b.getHalfTy(), x));
    case Element::BF16:
      return float_to_bfloat16(arithmetic, x);
    case Element::F32:
      return x;
    case Element::F64:
      return b.CreateFPExt(x, shaped_like(b.getDoubleTy(), x));
    default:
      support::internal_error("not a floating type");
  }
}

/// Rounds toward zero and sets the last bit if that lost anything. Rounding such a float to a type with at least two
/// bits fewer gives what rounding the double would have (Boldo and Melquiond, "When double rounding is odd").
Value* double_to_odd_float(Builder& b, Value* x) {
  Value* nearest = b.CreateFPTrunc(x, shaped_like(b.getFloatTy(), x));
  Value* back = b.CreateFPExt(nearest, x->getType());
  Value* bits = float_bits(b, nearest);
  bits = b.CreateSub(bits, b.CreateZExt(b.CreateFCmpOGT(magnitude(b, back), magnitude(b, x)), bits->getType()));
  bits = b.CreateOr(bits, b.CreateZExt(b.CreateFCmpONE(back, x), bits->getType()));
  return b.CreateBitCast(bits, nearest->getType());
}

/// The same for an integer wider than a float's significand.
Value* integer_to_odd_float(Builder& b, Value* x, bool is_signed) {
  Value* size = is_signed ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x, b.getFalse()) : x;
  Value* zeros = b.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, b.CreateOr(size, 1), b.getFalse());
  Value* lost =
      b.CreateLShr(b.CreateLShr(llvm::Constant::getAllOnesValue(x->getType()), zeros), kFloatFractionBits + 1);
  Value* sticky = b.CreateAdd(b.CreateAnd(size, lost), lost);
  Value* odd = b.CreateUIToFP(b.CreateAnd(b.CreateOr(size, sticky), b.CreateNot(lost)), shaped_like(b.getFloatTy(), x));
  return is_signed ? b.CreateSelect(b.CreateIsNeg(x), b.CreateFNeg(odd), odd) : odd;
}

}  // namespace

Value* convert_float(const Arithmetic& arithmetic, Value* value, Element from, Element to) {
  Builder& b = arithmetic.builder;
  if (from == to) return value;
  if (from != Element::F64) return from_float(arithmetic, to_float(b, value, from), to);
  if (to == Element::F32) return b.CreateFPTrunc(value, shaped_like(b.getFloatTy(), value));
  return from_float(arithmetic, double_to_odd_float(b, value), to);
}

Value* integer_to_float(const Arithmetic& arithmetic, Value* value, bool is_signed, Element to) {
  Builder& b = arithmetic.builder;
  // Half and float8 have overflowed long before a float is inexact, so only bfloat16 could round twice.
  if (to == Element::BF16 && value->getType()->getScalarSizeInBits() > kFloatFractionBits + 1) {
    return from_float(arithmetic, integer_to_odd_float(b, value, is_signed), to);
  }
  llvm::Type* type = shaped_like(to == Element::F64 ? b.getDoubleTy() : b.getFloatTy(), value);
  Value* wide = is_signed ? b.CreateSIToFP(value, type) : b.CreateUIToFP(value, type);
  return to == Element::F64 ? wide : from_float(arithmetic, wide, to);
}

// Not llvm.fptosi.sat, which x86 takes apart lane by lane. A select does not pass on poison from the arm not taken.
Value* float_to_integer(const Arithmetic& arithmetic, Value* value, Element from, Element to, bool is_signed) {
  Builder& b = arithmetic.builder;
  Value* x = from == Element::F64 ? value : to_float(b, value, from);
  const int width = ir::bit_width(to);
  llvm::Type* type = shaped_like(b.getIntNTy(width), x);
  Value* zero = llvm::Constant::getNullValue(type);
  if (!is_signed) {
    Value* result = b.CreateSelect(b.CreateFCmpOGT(x, real(x, 0)), b.CreateFPToUI(x, type), zero);
    return b.CreateSelect(b.CreateFCmpOGE(x, real(x, std::ldexp(1.0, width))), llvm::Constant::getAllOnesValue(type),
                          result);
  }
  const double limit = std::ldexp(1.0, width - 1);
  Value* least = llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(width));
  Value* greatest = llvm::ConstantInt::get(type, llvm::APInt::getSignedMaxValue(width));
  Value* result = b.CreateSelect(b.CreateFCmpOLE(x, real(x, -limit)), least, b.CreateFPToSI(x, type));
  result = b.CreateSelect(b.CreateFCmpOGE(x, real(x, limit)), greatest, result);
  return b.CreateSelect(b.CreateFCmpUNO(x, x), zero, result);
}

}  // namespace tilec::codegen
