#pragma once
#include "ir/type.h"
#include "support/float_format.h"

namespace tilec::ir {

/// How the host computes with a floating element type.
constexpr support::FloatFormat float_format(Element element) {
  return static_cast<support::FloatFormat>(static_cast<int>(element) - static_cast<int>(Element::F8E4M3));
}

static_assert(float_format(Element::F16) == support::FloatFormat::F16);
static_assert(float_format(Element::F64) == support::FloatFormat::F64);

}  // namespace tilec::ir
