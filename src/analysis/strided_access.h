#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/operation.h"

/// A memory access as a box: its pointers as a scalar base and a stride for each axis, its mask as a bound on each
/// axis.
///
///     A + (top + 0 ... 64)[:, newaxis] * K + 0 ... 32      base A, offset 4 top K, strides [4 K, 4]
///     (top + 0 ... 64)[:, newaxis] < M && live             on axis 0, top + i < M
namespace tilec::analysis {

/// A sum of products of a kernel's integer scalars, each sign-extended, in 64-bit arithmetic that wraps.
struct Polynomial {
  /// The coefficient, never 0, of each product. Equal polynomials have equal terms, but their order is that of
  /// addresses, which differs from run to run.
  std::map<std::vector<const ir::Value*>, std::uint64_t> terms;

  std::optional<std::int64_t> constant() const;

  friend bool operator==(const Polynomial&, const Polynomial&) = default;
};

/// The element at position `i` is `offset + i[0] * strides[0] + …` bytes past `base`, a scalar. This rests on the
/// licence of `offset`, so it holds only of the elements that an active access uses.
struct StridedPointer {
  const ir::Value* base = nullptr;
  Polynomial offset;
  std::vector<Polynomial> strides;
};

std::optional<StridedPointer> find_strides(const ir::Value* pointer);

/// Whether no two elements of an access through `pointer` can touch the same byte, whatever the kernel's arguments.
bool has_distinct_addresses(const ir::Value* pointer, int element_bytes);

/// At position `i` on `axis`, `start + i * step` against `limit`, both cut to `element`.
struct AxisBound {
  int axis = 0;
  /// Slt, Sle, Ult or Ule.
  ir::Opcode comparison = ir::Opcode::Slt;
  ir::Element element = ir::Element::I32;
  Polynomial start;
  std::int64_t step = 1;
  Polynomial limit;

  friend bool operator==(const AxisBound&, const AxisBound&) = default;
};

/// Conditions that every true element of `mask` meets. It may have others.
std::vector<AxisBound> find_bounds(const ir::Value* mask);

}  // namespace tilec::analysis
