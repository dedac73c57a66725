#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/lower/access_promises.h"
#include "frontend/lower/emitter.h"
#include "frontend/lower/masks.h"
#include "frontend/lower/slots.h"
#include "frontend/typed/reporter.h"
#include "frontend/typed/tree.h"
#include "ir/function.h"

namespace tilec::lower {

using typed::Expression;
using typed::Statement;
using Kind = Expression::Kind;

/// Fills one top-level region of a function from typed trees. An expression gives one value for each leaf of its type,
/// broadcast late (see Emitter).
class Lowerer {
 public:
  /// Adds a parameter to `function` for each of `tables` that is used.
  Lowerer(ir::Function& function, ir::Region& root, std::span<const ir::Parameter> tables, typed::Reporter& reporter);

  /// Gives the region an argument for each leaf of the function's parameters. Comes first.
  void enter(const typed::Function& source);
  void run(const Statement& body) { statement(body); }
  Values expression(const Expression& root);

  const std::vector<Access>& accesses() const { return accesses_; }

 private:
  /// The slots that say how the present iteration of a loop ended.
  struct LoopExits {
    std::size_t stopped;
    std::size_t returned;
  };

  /// One inlined call.
  struct Frame {
    /// The slot of each variable, by its number.
    std::vector<std::size_t> variables;
    std::size_t result = 0;
    /// True after a `break`, `continue` or `return`, until the place that it leads to.
    std::size_t skipping = 0;
    std::vector<LoopExits> loops;
    /// The names of the library's variables would mean nothing in a message.
    bool is_library = false;
  };

  /// An assignment's target, evaluated.
  struct Place {
    /// From the variable or load outward to the target itself.
    std::vector<const Expression*> path;
    /// For each Index in the path.
    std::map<const Expression*, Value*> indices;
    Value* pointer = nullptr;
    Value* own_mask = nullptr;
  };

  /// A loop whose counter steps by a fixed amount towards a fixed limit.
  struct Counter {
    std::size_t slot;
    ir::LoopTest test;
    const Expression* limit;
    const Expression* step;
    bool steps_down;
  };

  /// A region, and what the code in it gave and wrote.
  struct Arm {
    ir::Region region;
    Values result;
    Slots::Changes changes;
  };

  /// While a compound assignment computes what it assigns.
  struct Update {
    Values old_value;
    Values right_side;
  };

  using Action = std::function<Values()>;

  // lowerer.cpp
  void locate(support::SourceRange range);
  void count_work(std::size_t amount, support::SourceRange range);
  /// Emits into `region` what `action` emits. Regions are filled before their operation is added, so code can always
  /// be hoisted to the end of the top-level one.
  Values within(ir::Region& region, const Action& action);
  Value* truth(bool value);
  Values read(std::size_t slot);
  /// Writes, and names the values after the slot.
  void bind(std::size_t index, Values value);
  /// Also checks and assumes the slot's promise.
  void store(std::size_t index, Values value);
  Value* assume(const Slot& slot, Value* value);
  void check(Value* condition, const Shape& shape, ir::AssertKind kind, std::string text);
  std::size_t declare(const typed::Variable& variable);
  Frame new_frame(const typed::Function& function);
  /// `sources` are the arguments' expressions, for those passed by reference.
  Values inline_call(const typed::Function& function, std::vector<Values> arguments,
                     std::span<const Expression* const> sources, support::SourceRange call);
  Values call_on_scalars(const typed::Function& function, const Values& leaves, support::SourceRange call);
  Values global(const Expression& node);
  Value* table(const Expression& node);

  // expressions.cpp
  Values finish(const Expression& node, Values first);
  Values operate(const Expression& node, std::vector<Values>& operands);
  Value* elementwise(const Expression& node, Values operands);
  Value* fuse(const Expression& node, const Values& operands);
  Values under_mask(Value* condition, bool is_negated, const Expression& mask, const Expression& covered);
  Values conditional(const Expression& node, Value* condition);
  Value* logical(const Expression& node, Value* left);
  Values pack(const Expression& node, const std::vector<Values>& operands);

  // shapes.cpp
  Value* rearrange(const Expression& node, Value* tile, Value* other);
  Value* checked_index(const Expression& node, Value* index);
  Value* pick(const Expression& node, Value* tile, Value* index);
  /// `whole` with the part that the Slice or Index `node` names replaced.
  Value* insert(const Expression& node, Value* whole, Value* part, Value* index);

  // collectives.cpp
  ir::Region combining_region(const Expression& node, bool has_validity);
  Values combine(const Expression& node, const Values& left, const Values& right);
  /// A `reduce` or `scan` with results of `shape`. A tile past the element's leaves says which elements count.
  Values fold(const Expression& node, Opcode opcode, const Values& tiles, const Values& start, const Shape& shape,
              ir::Builder::Attributes attributes);
  Values collective(const Expression& node, Values tiles, Values start);
  Values warp_fold(const Expression& node, Values tiles, Values start);
  Values shuffle(const Expression& node, const Values& tiles, Value* amount);
  Value* ballot(const Expression& node, Value* predicate);
  Values map(const Expression& node, const std::vector<Values>& arguments);

  // memory.cpp
  Values load(const Expression& node, Value* own_mask, Value* pointer);
  Values load_leaves(const Expression& node, Value* pointer, Value* mask);
  void store_leaves(const Expression& node, Value* pointer, const Values& value, Value* mask);
  Values atomic(const Expression& node, Values operands);
  void report(const Expression& node, Values operands);

  // assignments.cpp
  Values assign(const Expression& node, Values right);
  Place evaluate_target(const Expression& target);
  /// The values of the first `count` steps of the path.
  std::vector<Values> read_parts(const Place& place, std::size_t count);
  /// The variable's value, once the target in it is `value`.
  Values replace_part(const Place& place, std::vector<Values> parts, Values value);
  Values updated(const Expression& node, const Values& old_value, Values right);

  // statements.cpp
  void statement(const Statement& node);
  void statements(std::span<const Statement* const> list);
  Arm arm(const Action& action, bool keeps_new_slots = false);
  /// An `if` that merges what its arms write, and gives what they give in `shape`.
  Values branch(Value* condition, const Shape& shape, const Action& then_action, const Action& else_action,
                bool keeps_new_slots = false);
  Values merge(Value* condition, std::span<Arm, 2> arms, const std::vector<Shape>& shapes);
  void if_chain(const Statement& node, std::size_t first);
  void long_if_chain(const Statement& node, std::size_t first);
  void search_arms(const Statement& node, Value* taken, std::size_t first, std::size_t limit);
  void leave(const Statement& node);
  void set_flag(std::size_t slot, bool value) { slots_.write(slot, {truth(value)}); }
  /// What `action` gives where the flag is false; else false, without running it.
  Value* unless(std::size_t flag, const Action& action);

  // loops.cpp
  void loop(const Statement& node);
  std::optional<Counter> find_counter(const Statement& node, const std::vector<std::size_t>& carried);
  /// How many of the loop's assignments go to `slot`.
  int count_assignments(const Statement& node, std::size_t slot);
  bool is_invariant(const Expression& root, const std::vector<std::size_t>& carried);
  void iterate(const Statement& node);
  void counted_loop(const Statement& node, const Counter& counter, const std::vector<std::size_t>& carried);
  void general_loop(const Statement& node, std::vector<std::size_t> carried);
  Values carried_values(const std::vector<std::size_t>& carried);
  void set_carried(const std::vector<std::size_t>& carried, std::span<Value* const> values);
  /// A region that takes the carried values, after any counter, and yields what `action` gives and then them.
  ir::Region loop_region(const std::vector<std::size_t>& carried, const std::vector<ir::Type>& types,
                         const Action& action, std::optional<std::size_t> counter = {});

  ir::Function& function_;
  ir::Region& root_;
  std::span<const ir::Parameter> tables_;
  typed::Reporter& reporter_;
  Emitter emit_;
  Masks masks_;
  Slots slots_;

  Frame outermost_;
  Frame* frame_ = &outermost_;
  const Update* update_ = nullptr;
  std::map<const Expression*, Values> globals_;
  std::map<std::uint64_t, Value*> table_pointers_;
  std::map<std::string_view, int> file_numbers_;
  Value* truths_[2] = {};
  std::vector<Access> accesses_;
  /// The last place in the user's source that was lowered.
  support::SourceRange range_;
  int region_depth_ = 0;
  /// Inside a reduction's operator, whose region can hold no `assert` or `print`.
  bool is_silent_ = false;
  std::int64_t work_ = 0;
};

}  // namespace tilec::lower
