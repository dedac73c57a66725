#include "tests/transform/random_kernel.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <numeric>
#include <random>
#include <utility>

#include "ir/builder.h"
#include "tests/analysis/kernel_text.h"

namespace tilec::tests {
namespace {

using ir::Builder;
using ir::Element;
using ir::Opcode;
using ir::Shape;
using ir::Value;
using ir::Values;

constexpr std::int64_t kInputWords = 64;
constexpr std::int64_t kMostElements = 200;
constexpr int kMostDepth = 2;

/// Keeps a pool of the i32 values in scope, and makes each new one from those.
class Generator {
 public:
  Generator(ir::Function& function, std::mt19937& random)
      : random_(random),
        input_(function.body.argument(0)),
        pool_{function.body.argument(2), function.body.argument(3)} {}

  Value* grow(Builder& builder) {
    Builder* outer = std::exchange(b_, &builder);
    Value* a = any();
    if (a->type.is_scalar() && below(4) != 0) a = with_shape(some_shape());
    Value* made = (this->*one_of({&Generator::arithmetic, &Generator::arithmetic, &Generator::arithmetic,
                                  &Generator::partial, &Generator::selection, &Generator::cast, &Generator::reshape,
                                  &Generator::transpose, &Generator::remap, &Generator::gather, &Generator::load,
                                  &Generator::control, &Generator::collective, &Generator::dot, &Generator::map}))(a);
    b_ = outer;
    return pool_.emplace_back(made);
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  Value* any() {
    return pool_[pool_.size() - 1 - below(std::min<std::int64_t>(std::ssize(pool_), one_of({2, 6, 100})))];
  }
  std::int64_t some_number() { return one_of({0, 0, 1, 1, -1, 2, 3, 4, 7, 8, 12, 16, -16, 64, 0x7FFF'FFFC, 1 << 30}); }
  std::int64_t some_extent() { return one_of({1, 2, 3, 4, 4, 5, 6, 8, 8}); }

  Shape some_shape() {
    Shape shape(1 + below(3));
    for (std::int64_t& extent : shape) extent = shape.size() == 1 ? some_extent() * some_extent() : some_extent();
    return ir::element_count(shape) > kMostElements ? some_shape() : shape;
  }

  Value* with_shape(const Shape& shape) {
    const ir::Type type{Element::I32, shape};
    const auto stretches = [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; };
    for (int tries = below(5); tries > 0; --tries) {
      Value* old = any();
      if (old->type.is_scalar() || std::ranges::equal(old->type.shape, shape, stretches))
        return b_->broadcast(old, shape);
    }
    if (shape.empty() || below(3) == 0) return b_->constant(type, some_number());
    if (below(8) == 0) {
      Values elements(type.size());
      for (Value*& element : elements) element = with_shape({});
      return b_->value(Opcode::Pack, elements, type);
    }
    if (below(2) == 0) return b_->positions(shape, static_cast<int>(below(type.rank())));
    return b_->reshape(b_->range(one_of({0, 0, 1, 8, -8, 0x7FFF'0000}), type.size()), shape);
  }

  Value* mask_for(Value* a) {
    if (below(8) == 0) return b_->constant(a->type.with_element(Element::Bool), below(2));
    Value* other = with_shape(a->type.shape);
    if (below(2) == 0) std::swap(a, other);
    Value* mask = b_->binary(
        one_of({Opcode::Slt, Opcode::Slt, Opcode::Sle, Opcode::Ult, Opcode::Ule, Opcode::Eq, Opcode::Ne}), a, other);
    return below(3) == 0 ? b_->binary(one_of({Opcode::And, Opcode::Or, Opcode::Xor}), mask, mask_for(a)) : mask;
  }

  Value* arithmetic(Value* a) {
    const Opcode opcode =
        one_of({Opcode::Add, Opcode::Add, Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Mul, Opcode::And, Opcode::Or,
                Opcode::Xor, Opcode::SMin, Opcode::SMax, Opcode::UMin, Opcode::SMulHigh});
    Value* other = with_shape(a->type.shape);
    return below(2) == 0 ? b_->binary(opcode, a, other) : b_->binary(opcode, other, a);
  }

  /// Operations that are specified only for some right operands.
  Value* partial(Value* a) {
    if (below(2) == 0)
      return b_->with_constant(one_of({Opcode::Shl, Opcode::AShr, Opcode::LShr}), a, one_of({0, 1, 2, 3, 31}));
    return b_->with_constant(one_of({Opcode::SDiv, Opcode::UDiv, Opcode::SRem, Opcode::URem}), a,
                             one_of({1, 2, 3, 4, 8, 12, -4}));
  }

  Value* selection(Value* a) {
    Value* mask = mask_for(a);
    if (below(3) == 0) {
      Value* one = mask_for(a);
      mask = b_->select(mask, one, mask_for(a));
    }
    return below(4) == 0 ? b_->cast(Opcode::ZExt, mask, Element::I32) : b_->select(mask, a, with_shape(a->type.shape));
  }

  Value* cast(Value* a) {
    const Opcode extend = one_of({Opcode::SExt, Opcode::ZExt});
    if (below(2) == 0) {
      Value* half = b_->cast(extend, b_->cast(Opcode::Narrow, a, Element::I8), Element::I16);
      return b_->cast(one_of({Opcode::SExt, Opcode::ZExt}), half, Element::I32);
    }
    return b_->cast(Opcode::Narrow,
                    b_->with_constant(Opcode::AShr, b_->cast(extend, a, Element::I64), one_of({0, 2, 30})),
                    Element::I32);
  }

  Value* reshape(Value* a) {
    Shape shape;
    std::int64_t rest = a->type.size();
    for (int axes = below(3); axes > 0; --axes) rest /= shape.emplace_back(std::gcd(rest, some_extent()));
    if (rest > 1) shape.push_back(rest);
    return b_->reshape(a, shape);
  }

  Value* transpose(Value* a) {
    Shape order(a->type.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    return order.empty() ? a : b_->transpose(a, order);
  }

  Value* remap(Value* a) {
    if (a->type.is_scalar()) return a;
    const std::int64_t axis = below(a->type.rank());
    const std::int64_t divisor = one_of({1, 1, 1, 2});
    const std::int64_t step = one_of({1, 1, 2, -1});
    const std::int64_t limit = a->type.shape[axis] * divisor;
    const std::int64_t start = below(2) == 0 ? below(limit) : step > 0 ? 0 : limit - 1;
    const std::int64_t most = std::min(step > 0 ? (limit - 1 - start) / step + 1 : start + 1, a->type.shape[axis]);
    ir::Type type = a->type;
    type.shape[axis] = below(2) == 0 ? most : 1 + below(most);
    return b_->value(Opcode::Remap, {a}, type, {axis, start, step, divisor});
  }

  Value* gather(Value* a) {
    if (a->type.is_scalar()) return a;
    const int axis = static_cast<int>(below(a->type.rank()));
    Value* index = below(2) == 0 ? b_->with_constant(Opcode::SDiv, b_->positions(a->type.shape, axis), 1 + below(3))
                                 : b_->with_constant(Opcode::URem, with_shape(a->type.shape), a->type.shape[axis]);
    return b_->value(Opcode::Gather, {a, index}, a->type, {axis});
  }

  Value* load(Value* a) {
    Value* index = b_->with_constant(Opcode::And, a, 2 * kInputWords - 1);
    Value* pointer = b_->elementwise(Opcode::Offset, {b_->broadcast(input_, a->type.shape), index}, {4});
    Value* mask = mask_for(a);
    Value* loaded = b_->value(Opcode::Load, {pointer, mask}, a->type);
    return b_->select(below(2) == 0 ? mask : mask_for(a), loaded, b_->constant(a->type, below(2)));
  }

  /// Yields a value like each of `carried`, which may be itself or another of them.
  Values block(Builder& inner, const Values& arguments, Values carried) {
    const Values outer_pool = pool_;
    pool_.insert(pool_.end(), arguments.begin(), arguments.end());
    ++depth_;
    for (int count = below(4); count > 0; --count) grow(inner);
    --depth_;
    Builder* outer = std::exchange(b_, &inner);
    for (Value*& value : carried)
      value = below(2) == 0 ? arithmetic(value) : below(2) == 0 ? value : with_shape(value->type.shape);
    b_ = outer;
    pool_ = outer_pool;
    return carried;
  }

  Value* control(Value* a) {
    if (depth_ == kMostDepth) return a;
    const Values carried{a, with_shape(a->type.shape)};
    const ir::Type& counter = pool_[0]->type;
    const std::vector<ir::Type> types{counter, a->type, a->type};
    Value* trips = b_->with_constant(Opcode::And, with_shape({}), 3);
    const auto arm = [&](Builder& inner, const Values&) { return block(inner, {}, carried); };
    const auto body = [&](Builder& inner, const Values& taken) { return block(inner, taken, {taken[1], taken[2]}); };
    if (below(3) == 0) return b_->conditional(mask_for(trips), arm, arm)[below(2)];
    if (below(2) == 0) {
      Value* start = b_->constant(counter, below(2));
      ir::Op& loop = b_->add(Opcode::For, {start, trips, b_->constant(counter, 1 + below(2)), carried[0], carried[1]},
                             {a->type, a->type}, {below(2)});
      b_->add_region(loop, types, body);
      return loop.result(below(2));
    }
    ir::Op& loop = b_->add(Opcode::While, {trips, carried[0], carried[1]}, types);
    b_->add_region(loop, types, [](Builder& inner, const Values& taken) {
      return Values{inner.with_constant(Opcode::Ne, taken[0], 0), taken[0], taken[1], taken[2]};
    });
    b_->add_region(loop, types, [&](Builder& inner, const Values& taken) {
      const Values next = body(inner, taken);
      return Values{inner.with_constant(Opcode::Sub, taken[0], 1), next[0], next[1]};
    });
    return loop.result(1 + below(2));
  }

  Value* collective(Value* a) {
    if (a->type.is_scalar()) return a;
    const Values tiles = below(2) == 0 ? Values{a} : Values{a, with_shape(a->type.shape)};
    const Opcode opcode =
        one_of({Opcode::Add, Opcode::Mul, Opcode::And, Opcode::Or, Opcode::SMin, Opcode::SMax, Opcode::UMin});
    const auto combine = [&](Builder& inner, const Values& pairs) {
      Values results;
      for (std::size_t k = 0; k < tiles.size(); ++k)
        results.push_back(inner.binary(opcode, pairs[k], pairs[tiles.size() + k]));
      return results;
    };
    const std::int64_t axis = below(a->type.rank());
    if (below(2) == 0)
      return b_->reduce(tiles, axis > 0 && below(2) == 0 ? Shape{0, axis} : Shape{axis}, combine).back();
    const std::int64_t is_exclusive = below(2);
    Values operands = tiles;
    while (is_exclusive != 0 && operands.size() < 2 * tiles.size()) operands.push_back(with_shape({}));
    ir::Op& scan = b_->add(Opcode::Scan, operands, ir::types_of(tiles), {axis, is_exclusive});
    b_->add_region(scan, std::vector(2 * tiles.size(), ir::Type{Element::I32}), combine);
    return scan.result(below(std::ssize(tiles)));
  }

  Value* dot(Value* a) {
    if (a->type.rank() != 2 || a->type.shape[0] > 8) return a;
    const ir::Type type{Element::I32, {a->type.shape[0], some_extent()}};
    Value* right = with_shape({a->type.shape[1], type.shape[1]});
    Value* product = b_->value(Opcode::Dot, {a, right, b_->constant(type, below(2))}, type);
    if (below(2) == 0) pool_.push_back(product);
    return b_->binary(Opcode::Add, with_shape(type.shape), product);
  }

  Value* map(Value* a) {
    if (a->type.is_scalar()) return a;
    ir::Op& op = b_->add(Opcode::Map, {mask_for(a), a, with_shape(a->type.shape)}, {a->type});
    b_->add_region(op, std::vector(2, ir::Type{Element::I32}), [&](Builder& inner, const Values& pair) {
      const auto arm = [&](Builder& branch, const Values&) {
        return Values{branch.binary(one_of({Opcode::Add, Opcode::Xor}), pair[below(2)], pool_[0])};
      };
      return inner.conditional(inner.with_constant(Opcode::Slt, pair[0], some_number()), arm, arm);
    });
    return op.result();
  }

  std::mt19937& random_;
  Value* input_;
  Values pool_;
  Builder* b_ = nullptr;
  int depth_ = 0;
};

}  // namespace

RandomKernel::RandomKernel(unsigned seed)
    : function(read_kernel("body (%X: ptr, %Y: ptr, %any: i32, %sixteens: i32) {\n}")), input(kInputWords) {
  std::mt19937 random(seed);
  function.parameters[3].multiple = 16;
  for (std::int64_t& word : input) word = static_cast<std::int64_t>(random() << 32 | random() % 16);
  const Words starts = {0, 16, -16, 0x7FFF'FFF0};
  scalars.push_back(starts[random() % 4] + static_cast<std::int64_t>(random() % 16));
  scalars.push_back(starts[random() % 4]);

  Builder builder(function.body);
  Generator generator(function, random);
  std::int64_t used = 0;
  for (int count = 0; count < 24; ++count) {
    Value* value = generator.grow(builder);
    if (random() % 2 == 0) continue;
    const ir::Type& type = value->type;
    Value* index = builder.reshape(builder.range(std::exchange(used, used + type.size()), type.size()), type.shape);
    Value* pointer =
        builder.elementwise(Opcode::Offset, {builder.broadcast(function.body.argument(1), type.shape), index}, {8});
    builder.add(Opcode::Store, {pointer, builder.cast(Opcode::SExt, value, Element::I64),
                                builder.constant(type.with_element(Element::Bool), 1)});
    stored.push_back(value);
  }
}

Words RandomKernel::run(const ir::Function& variant) const {
  Words source = input;
  Words output;
  for (const Value* value : stored) output.resize(output.size() + value->type.size());
  interpret(variant, {&source, &output}, scalars);
  return output;
}

}  // namespace tilec::tests
