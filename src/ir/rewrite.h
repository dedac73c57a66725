#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "ir/builder.h"
#include "ir/function.h"

namespace tilec::ir {

/// What stands for each value. One with no entry stands for itself.
class ValueMap {
 public:
  void set(const Value* from, Value* to) { map_[from] = to; }
  Value* operator()(Value* value) const;
  Values operator()(Values values) const;

 private:
  std::unordered_map<const Value*, Value*> map_;
};

/// A copy that uses operands through `map`, which learns the copy's results.
std::unique_ptr<Op> clone(const Op& op, ValueMap& map);
Region clone(const Region& region, ValueMap& map);
Function clone(const Function& function);

/// Appends a copy of the region's operations, run on `arguments`, and returns what they yield.
Values inline_region(Builder& builder, const Region& region, const Values& arguments);

/// Given an operation, may add others before it and change it in place. Returns the values that replace its
/// results, which removes it, or nothing to keep it.
using RewriteRule = std::function<std::optional<Values>(Builder&, Op&)>;

/// Applies `rule` to each operation in order, after those in its regions, with its operands already replaced.
/// Operations that the rule adds are not visited.
void rewrite(Region& region, const RewriteRule& rule);

}  // namespace tilec::ir
