#include "transform/specialize.h"

#include <cstddef>
#include <numeric>
#include <utility>

#include "ir/rewrite.h"
#include "support/error.h"

namespace tilec::transform {

void specialize(ir::Function& function, std::span<const ArgumentFact> facts) {
  support::require(facts.size() <= function.parameters.size(), "more facts than parameters");
  ir::Region& body = function.body;
  auto ops = std::exchange(body.ops, {});
  ir::Builder builder(body, function.location);
  ir::ValueMap constants;
  for (std::size_t k = 0; k < facts.size(); ++k) {
    ir::Parameter& parameter = function.parameters[k];
    const ir::Element element = parameter.type.element;
    if (facts[k] == ArgumentFact::One) {
      support::require(ir::is_integer(element) || element == ir::Element::Bool, "only an integer can be 1");
      constants.set(body.argument(k), builder.constant(element, 1));
    } else if (facts[k] == ArgumentFact::MultipleOf16) {
      support::require(ir::is_integer(element) || element == ir::Element::Pointer, "only an integer has multiples");
      // The product overflows only for a promise that nothing but 0 can keep together with this one.
      std::int64_t both = 0;
      const std::int64_t missing = 16 / std::gcd(parameter.multiple, std::int64_t{16});
      if (!__builtin_mul_overflow(parameter.multiple, missing, &both)) parameter.multiple = both;
    }
  }
  for (auto& op : ops) builder.append(std::move(op));
  ir::walk(body, [&](ir::Op& op) {
    op.operands = constants(std::move(op.operands));
    for (ir::Region& region : op.regions) region.yields = constants(std::move(region.yields));
  });
}

}  // namespace tilec::transform
