#include "analysis/integer_facts.h"

#include <algorithm>
#include <bit>
#include <cstddef>

namespace tilec::analysis {
namespace {

using Wide = unsigned __int128;

Wide magnitude(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  return number < 0 ? 0 - bits : bits;
}

LowBits stronger(LowBits a, LowBits b) { return a.count >= b.count ? a : b; }

std::int64_t whole_axis(std::int64_t extent) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(extent)));
}

void cut_run(Run& run, int width, std::int64_t extent) {
  run = run.split(whole_axis(extent));
  run.step = run.length == 1 ? 0 : sign_extend(run.step, width);
  run.start = run.start.cut(width);
}

}  // namespace

LowBits LowBits::of(std::uint64_t number, int count) {
  return count >= 64 ? LowBits{64, number} : LowBits{count, number & ((std::uint64_t{1} << count) - 1)};
}

int LowBits::zeros() const { return std::min(count, std::countr_zero(bits)); }

int LowBits::ones() const { return std::countr_one(bits); }

LowBits operator+(LowBits a, LowBits b) { return LowBits::of(a.bits + b.bits, std::min(a.count, b.count)); }

LowBits operator-(LowBits a, LowBits b) { return LowBits::of(a.bits - b.bits, std::min(a.count, b.count)); }

LowBits operator*(LowBits a, LowBits b) {
  return LowBits::of(a.bits * b.bits, std::min(a.count + b.zeros(), b.count + a.zeros()));
}

LowBits either(LowBits a, LowBits b) {
  return LowBits::of(a.bits, std::min({a.count, b.count, std::countr_zero(a.bits ^ b.bits)}));
}

Run Run::split(std::int64_t limit) const {
  if (limit >= length) return *this;
  const std::uint64_t between_groups = static_cast<std::uint64_t>(step) * static_cast<std::uint64_t>(limit);
  return {limit, limit == 1 ? 0 : step, start.cut(std::countr_zero(between_groups))};
}

std::int64_t Run::length_within_block(int count) const {
  if (step == 0) return length;
  std::int64_t group = length;
  for (; group > 1; group /= 2) {
    const LowBits first = split(group).start.cut(count);
    const Wide span = magnitude(step) * static_cast<Wide>(group - 1);
    if (step > 0 ? first.bits + span < Wide{1} << first.count : first.bits >= span) break;
  }
  return group;
}

Run either(const Run& a, const Run& b) {
  const std::int64_t length = a.step == b.step ? std::min(a.length, b.length) : 1;
  Run run = a.split(length);
  run.start = either(run.start, b.split(length).start);
  return run;
}

Bounds Bounds::of(ir::Element element) {
  if (element == ir::Element::Bool) return {0, 1};
  const int width = ir::bit_width(element);
  const std::int64_t least = sign_extend(std::uint64_t{1} << (width - 1), width);
  return {least, ~least};
}

Facts Facts::unknown(const ir::Type& type) {
  return {Bounds::of(type.element), {}, std::vector<AxisFact>(type.shape.size())};
}

Facts Facts::constant(const ir::Type& type, std::int64_t number) {
  Facts facts{{number, number}, LowBits::of(number, ir::bit_width(type.element)), {}};
  for (const std::int64_t extent : type.shape) {
    const Run run{whole_axis(extent), 0, facts.low};
    facts.axes.push_back({run, run});
  }
  return facts;
}

Run Facts::signed_run(int axis, int width) const {
  const Run& run = axes[axis].run;
  // Neighbours that wrap lie 2^width - |step| apart.
  const Wide spread = static_cast<std::uint64_t>(bounds.most) - static_cast<std::uint64_t>(bounds.least);
  if (spread + magnitude(run.step) < Wide{1} << width) return run;
  return run.split(run.length_within_block(width - 1));
}

void Facts::settle(const ir::Type& type) {
  const int width = ir::bit_width(type.element);
  low = low.cut(width);
  for (int axis = 0; axis < type.rank(); ++axis) {
    cut_run(axes[axis].run, width, type.shape[axis]);
    cut_run(axes[axis].licensed, width, type.shape[axis]);
    low = stronger(low, axes[axis].run.split(1).start);
  }
  if (low.count == width) {
    const std::int64_t number = sign_extend(low.bits, width);
    bounds.least = bounds.most = type.element == ir::Element::Bool ? -number : number;
  }
  if (const auto number = bounds.constant()) {
    *this = constant(type, *number);
    return;
  }
  for (int axis = 0; axis < type.rank(); ++axis) {
    auto& [run, licensed] = axes[axis];
    run.start = stronger(run.start, low);
    licensed.start = stronger(licensed.start, low);
    const Run certain = type.element == ir::Element::I32 ? signed_run(axis, width) : run;
    if (certain.length >= licensed.length) licensed = certain;
  }
}

Facts either(const Facts& a, const Facts& b, ir::Element element) {
  Facts facts{{std::min(a.bounds.least, b.bounds.least), std::max(a.bounds.most, b.bounds.most)},
              either(a.low, b.low),
              std::vector<AxisFact>(a.axes.size())};
  for (std::size_t axis = 0; axis < a.axes.size(); ++axis) {
    facts.axes[axis].run = either(a.axes[axis].run, b.axes[axis].run);
    if (element == ir::Element::Pointer)
      facts.axes[axis].licensed = either(a.axes[axis].licensed, b.axes[axis].licensed);
  }
  return facts;
}

}  // namespace tilec::analysis
