#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>

#include "frontend/check/builtins.h"
#include "frontend/check/checker.h"

namespace tilec::check {

namespace {

constexpr std::int64_t kMaxWidth = 64;
// Distances reach this far whatever the width is, as on NVIDIA's hardware.
constexpr std::int64_t kLeastReach = 32;

/// A collective on the first argument that combines by the second, starting from `start` if that is not null.
Node combine(const BuiltinCall& call, Kind kind, Shape shape, Node start, std::vector<std::int64_t> attributes) {
  const Node x = call.arguments[0];
  const typed::Function* combiner = call.checker.combiner(call.arguments[1], x->type);
  if (combiner == nullptr) return call.build.error(call.range);
  Nodes operands = {x};
  if (start != nullptr) operands.push_back(call.build.coerce(start, x->type, {}));
  Expression* node =
      call.build.make(kind, x->type, std::move(shape), call.range, std::move(operands), std::move(attributes));
  call.build.attach(*node, *combiner);
  if (kind == Kind::Reduce) node->hides_mask = "a reduction";
  return node;
}

Node check_reduce(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  if (x->type == &typed::kWeak) {
    BuiltinCall strong = call;
    strong.arguments[0] = call.build.convert(x, &typed::kFloat);
    return check_reduce(strong);
  }
  if (call.arguments.size() == 2) {
    std::vector<std::int64_t> axes(x->shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    return combine(call, Kind::Reduce, {}, nullptr, std::move(axes));
  }
  const std::optional<int> axis = call.build.axis(call.arguments[2], x->shape);
  if (!axis) return call.build.error(call.range);
  Shape shape = x->shape;
  shape.erase(shape.begin() + *axis);
  return combine(call, Kind::Reduce, std::move(shape), nullptr, {*axis});
}

Node check_scan(const BuiltinCall& call) {
  const Shape& shape = call.arguments[0]->shape;
  const std::optional<int> axis = call.build.axis(call.arguments.back(), shape);
  if (!axis) return call.build.error(call.range);
  return combine(call, Kind::Scan, shape, call.variant<bool>() ? call.arguments[2] : nullptr, {*axis});
}

/// From the optional last argument, for a tile of `shape`.
std::optional<std::int64_t> segment_width(const BuiltinCall& call, const Shape& shape) {
  if (shape.empty()) {
    call.wrong(call.arguments[0], "a tile, with an element for each lane");
    return std::nullopt;
  }
  const Node given = call.optional(call.builtin.most_arguments - 1);
  if (given == nullptr) return std::gcd<std::int64_t, std::int64_t>(shape.back(), call.checker.settings().warp_size);
  const std::optional<std::int64_t> width = call.build.integer_constant(given, "a width");
  if (!width) return std::nullopt;
  if (*width >= 1 && *width <= kMaxWidth && std::has_single_bit(static_cast<std::uint64_t>(*width)) &&
      shape.back() % *width == 0) {
    return width;
  }
  call.build.fail(typed::kBadWidth, given->range, *width, shape.back());
  return std::nullopt;
}

Node check_warp_fold(const BuiltinCall& call) {
  const Shape& shape = call.arguments[0]->shape;
  const std::optional<std::int64_t> width = segment_width(call, shape);
  if (!width) return call.build.error(call.range);
  const bool is_exclusive = call.builtin.least_arguments == 3;
  return combine(call, call.variant<Kind>(), shape, is_exclusive ? call.arguments[2] : nullptr, {*width});
}

Node check_shuffle(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  const Node amount = call.arguments[1];
  const std::optional<std::int64_t> width = segment_width(call, x->shape);
  if (!width) return call.build.error(call.range);
  if (!amount->type->is_integer_or_bool()) return call.wrong(amount, "an integer lane or distance");
  const std::int64_t reach = std::max(*width, kLeastReach);
  const bool wraps = call.variant<ir::ShuffleMode>() == ir::ShuffleMode::Index;
  if (!wraps && amount->is_constant() && amount->bits >= static_cast<std::uint64_t>(reach)) {
    return call.build.fail(typed::kShuffleDistance, amount->range, *call.build.integer_constant(amount, "a distance"),
                           reach - 1);
  }
  return call.build.make(Kind::Shuffle, x->type, x->shape, call.range,
                         {x, call.build.fit(call.build.convert(amount, &typed::kInt), x->shape)},
                         {call.builtin.variant, *width});
}

Node ballot(const BuiltinCall& call, Node predicate) {
  if (predicate->is_error()) return predicate;
  const std::optional<std::int64_t> width = segment_width(call, predicate->shape);
  if (!width) return call.build.error(call.range);
  return call.build.make(Kind::Ballot, &typed::kULong, predicate->shape, call.range, {predicate}, {*width});
}

Node check_ballot(const BuiltinCall& call) { return ballot(call, call.build.to_bool(call.arguments[0])); }

Node check_active_mask(const BuiltinCall& call) {
  std::optional<Shape> shape = call.checker.mask_shape(call.range);
  if (shape && shape->empty()) {
    const Node threads = call.checker.call_library("thread_id", {}, call.range);
    shape = threads->is_error() ? std::nullopt : std::optional(threads->shape);
  }
  if (!shape) return call.build.error(call.range);
  return ballot(call, call.build.fit(call.build.constant(&typed::kBool, 1, call.range), *shape));
}

constexpr Builtin shuffle(std::string_view name, ir::ShuffleMode mode) {
  return {name, 2, 3, check_shuffle, static_cast<int>(mode)};
}

constexpr Builtin kCollectives[] = {
    {"reduce", 2, 3, check_reduce, 0, 1},
    {"scan", 3, 3, check_scan, 0, 1},
    {"exclusive_scan", 4, 4, check_scan, 1, 1},
    {"warp_reduce", 2, 3, check_warp_fold, static_cast<int>(Kind::WarpReduce), 1},
    {"warp_scan", 2, 3, check_warp_fold, static_cast<int>(Kind::WarpScan), 1},
    {"warp_exclusive_scan", 3, 4, check_warp_fold, static_cast<int>(Kind::WarpScan), 1},
    shuffle("shuffle", ir::ShuffleMode::Index),
    shuffle("shuffle_up", ir::ShuffleMode::Up),
    shuffle("shuffle_down", ir::ShuffleMode::Down),
    shuffle("shuffle_xor", ir::ShuffleMode::Xor),
    {"ballot", 1, 2, check_ballot},
    {"active_mask", 0, 1, check_active_mask},
};

}  // namespace

std::span<const Builtin> collective_builtins() { return kCollectives; }

}  // namespace tilec::check
