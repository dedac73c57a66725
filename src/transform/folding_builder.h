#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/builder.h"
#include "transform/affine.h"

namespace tilec::transform {

/// What is known of a value from the way that it was made.
struct Origin {
  /// Which of the open regions defines it, outermost first.
  int depth = 0;
  /// An i32 add, sub or mul that may have wrapped, perhaps reshaped: an `offset` of it would claim that it did not.
  bool takes_licence = false;
  /// How many operations make this tile from ranges and scalars by index arithmetic alone. 0 if too many, or others do.
  int index_cost = 0;
  /// Such a tile, whose ranges all run row by row, so that a reshape can be applied to them instead.
  bool is_flat = false;
  std::optional<Affine> affine;
};

enum class Scope : std::uint8_t {
  Branch,
  Loop,
  /// Of a reduce, scan or map.
  PerElement,
};

/// Builds pure operations in their simplest form: each goes through the rules, is shared with an equal one, and is put
/// outside the loops that it does not depend on. Operands come from this builder too, so a rule never looks far.
class FoldingBuilder {
 public:
  ir::Location location;

  /// What follows goes into `region`, whose owner is to be appended after `leave`.
  void enter(ir::Region& region, Scope scope);
  void leave();
  bool is_per_element() const { return frames_.back().is_per_element; }

  /// Appends an operation as it is.
  void append(std::unique_ptr<ir::Op> op);
  /// The value of a pure operation with one result and no region. Takes `op` only if it is needed.
  ir::Value* fold(std::unique_ptr<ir::Op>& op);
  ir::Value* make(ir::Opcode opcode, ir::Values operands, ir::Type type, ir::Builder::Attributes attributes = {});

  ir::Value* constant(const ir::Type& type, std::uint64_t bits);
  /// For operations whose result has `a`'s type.
  ir::Value* binary(ir::Opcode opcode, ir::Value* a, ir::Value* b) { return make(opcode, {a, b}, a->type); }
  ir::Value* select(ir::Value* condition, ir::Value* a, ir::Value* b);
  ir::Value* broadcast(ir::Value* a, const ir::Shape& shape);
  ir::Value* reshape(ir::Value* a, const ir::Shape& shape);

  /// Tiles of one shape, without the stretching along each axis that all of them stretch. Nothing if there is none.
  std::optional<ir::Values> unstretched(ir::Values tiles);

  /// `value`, made fit to replace something that the licence of `offset` did not pass through.
  ir::Value* without_licence(ir::Value* value);

  const Origin& origin(const ir::Value* value) const { return origins_.at(value); }

 private:
  struct Frame {
    ir::Region* region;
    /// The depth of the innermost branch, out of which nothing but constants is moved.
    int floor;
    bool is_per_element;
    std::vector<const ir::Op*> shared;
  };
  struct Hash {
    std::size_t operator()(const ir::Op* op) const;
  };
  struct Equal {
    bool operator()(const ir::Op* a, const ir::Op* b) const;
  };

  int depth() const { return static_cast<int>(frames_.size()) - 1; }
  int depth_for(const ir::Op& op) const;

  std::vector<Frame> frames_;
  std::unordered_set<const ir::Op*, Hash, Equal> shared_;
  std::unordered_map<const ir::Value*, Origin> origins_;
};

/// The rules. Each returns what replaces the operation's result, or null, and may reorder its operands.
ir::Value* fold_elementwise(FoldingBuilder& builder, ir::Op& op);
ir::Value* fold_movement(FoldingBuilder& builder, const ir::Op& op);

/// All but the depth.
Origin origin_of(const FoldingBuilder& builder, const ir::Op& op);

}  // namespace tilec::transform
