#include "ir/rewrite.h"

#include <utility>

namespace tilec::ir {
namespace {

void stand_in(const Value& original, Value* copy, ValueMap& map) {
  copy->name = original.name;
  map.set(&original, copy);
}

class Rewriter {
 public:
  explicit Rewriter(const RewriteRule& rule) : rule_(rule) {}

  void run(Region& region) {
    Builder builder(region);
    for (auto& op : std::exchange(region.ops, {})) {
      op->operands = map_(std::move(op->operands));
      for (Region& inner : op->regions) run(inner);
      builder.location = op->location;
      if (const auto replacements = rule_(builder, *op)) {
        replace(std::move(op), *replacements);
      } else {
        builder.append(std::move(op));
      }
    }
    region.yields = map_(std::move(region.yields));
  }

 private:
  void replace(std::unique_ptr<Op> op, const Values& replacements) {
    for (const auto& result : op->results) {
      Value* replacement = replacements[result->index];
      if (replacement->name.empty()) replacement->name = result->name;
      map_.set(result.get(), replacement);
    }
    removed_.push_back(std::move(op));
  }

  const RewriteRule& rule_;
  ValueMap map_;
  // Kept so that no new value takes the address of one in the map.
  std::vector<std::unique_ptr<Op>> removed_;
};

}  // namespace

Value* ValueMap::operator()(Value* value) const {
  const auto found = map_.find(value);
  return found == map_.end() ? value : found->second;
}

Values ValueMap::operator()(Values values) const {
  for (Value*& value : values) value = (*this)(value);
  return values;
}

std::unique_ptr<Op> clone(const Op& op, ValueMap& map) {
  auto copy = std::make_unique<Op>();
  copy->opcode = op.opcode;
  copy->operands = map(op.operands);
  copy->attributes = op.attributes;
  copy->text = op.text;
  copy->location = op.location;
  for (const Region& region : op.regions) copy->regions.push_back(clone(region, map));
  for (const auto& result : op.results) stand_in(*result, copy->add_result(result->type), map);
  return copy;
}

Region clone(const Region& region, ValueMap& map) {
  Region copy;
  for (const auto& argument : region.arguments) stand_in(*argument, copy.add_argument(argument->type), map);
  for (const auto& op : region.ops) copy.ops.push_back(clone(*op, map));
  copy.yields = map(region.yields);
  return copy;
}

Function clone(const Function& function) {
  ValueMap map;
  return {.name = function.name,
          .location = function.location,
          .files = function.files,
          .parameters = function.parameters,
          .metaparameters = function.metaparameters,
          .num_warps = function.num_warps,
          .warp_size = function.warp_size,
          .num_stages = function.num_stages,
          .grid = clone(function.grid, map),
          .body = clone(function.body, map)};
}

Values inline_region(Builder& builder, const Region& region, const Values& arguments) {
  ValueMap map;
  for (const auto& argument : region.arguments) map.set(argument.get(), arguments[argument->index]);
  for (const auto& op : region.ops) builder.append(clone(*op, map));
  return map(region.yields);
}

void rewrite(Region& region, const RewriteRule& rule) { Rewriter(rule).run(region); }

}  // namespace tilec::ir
