#pragma once
#include <array>
#include <cstdint>
#include <queue>
#include <unordered_set>
#include <vector>

namespace tilec::devices::checking {

/// Which work of other programs a program has come to be ordered after.
///
/// Fences cut each program into segments. The segments form a graph: one comes after the one before it, and after
/// those that its program learnt of through atomics. Vector clocks would grow with the grid, so the graph is kept
/// instead, and searched only as far back as a question needs.
class ProgramOrder {
 public:
  /// A segment that has ended, or the union of two nodes. Each is numbered after all that it comes after; 0 is none.
  using Node = std::uint32_t;
  /// From 1.
  using Segment = std::uint32_t;
  using ProgramId = std::array<std::int64_t, 3>;

  /// The state of a program while it runs.
  class Program {
   public:
    /// The one that it is in.
    Segment segment() const { return segment_; }
    /// The one that an atomic write belongs to: whoever sees the write learns of the last fence.
    Segment atomic_segment() const { return fenced_ != 0 ? fenced_ : segment_; }

   private:
    friend class ProgramOrder;
    std::uint32_t number_ = 0;
    Segment segment_ = 0;
    Segment fenced_ = 0;
    /// What atomics have seen since the last fence.
    Node pending_ = 0;
    std::priority_queue<Node> unexplored_;
    std::unordered_set<Node> known_;
  };

  Program start(const ProgramId& id);
  void fence(Program& program);
  void finish(const Program& program);

  /// An atomic has read a location that carries `node`. It counts from the next fence.
  void observe(Program& program, Node node);
  /// An atomic writes a location that carries `node`. Returns what it carries afterwards.
  Node publish(const Program& program, Node node);

  /// Whether `segment` is the program's own, or ordered before where it now is.
  bool precedes(Segment segment, Program& program) const;
  /// Whether `segment` is of a program that finished and let no other learn of it.
  bool precedes_nothing(Segment segment) const;
  const ProgramId& program_of(Segment segment) const { return programs_[segments_[segment].program].id; }

 private:
  struct SegmentRecord {
    std::uint32_t program = 0;
    /// 0 until a fence ends it.
    Node node = 0;
  };
  struct ProgramRecord {
    ProgramId id = {};
    /// The last that an atomic carried away.
    Segment published = 0;
    bool is_finished = false;
  };

  Node add_node(Node first, Node second);
  Node join(Node first, Node second);
  Segment add_segment(std::uint32_t program);

  /// What each node comes directly after.
  std::vector<std::array<Node, 2>> nodes_ = {{0, 0}};
  std::vector<SegmentRecord> segments_ = {{}};
  std::vector<ProgramRecord> programs_;
};

}  // namespace tilec::devices::checking
