#include "runtime/devices/checking/program_order.h"

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace tilec::devices::checking {
namespace {

template <typename T>
std::uint32_t append(std::vector<T>& table, const T& entry) {
  if (table.size() == std::numeric_limits<std::uint32_t>::max()) {
    throw support::UserError("this launch is too long to check for races; use a smaller grid");
  }
  table.push_back(entry);
  return static_cast<std::uint32_t>(table.size() - 1);
}

}  // namespace

ProgramOrder::Node ProgramOrder::add_node(Node first, Node second) { return append(nodes_, {first, second}); }

ProgramOrder::Segment ProgramOrder::add_segment(std::uint32_t program) { return append(segments_, {program}); }

ProgramOrder::Node ProgramOrder::join(Node first, Node second) {
  const auto [older, newer] = std::minmax(first, second);
  const bool is_included = older == 0 || older == newer || nodes_[newer][0] == older || nodes_[newer][1] == older;
  return is_included ? newer : add_node(older, newer);
}

ProgramOrder::Program ProgramOrder::start(const ProgramId& id) {
  Program program;
  program.number_ = append(programs_, {id});
  program.segment_ = add_segment(program.number_);
  return program;
}

void ProgramOrder::fence(Program& program) {
  if (program.pending_ != 0 && program.known_.insert(program.pending_).second) {
    program.unexplored_.push(program.pending_);
  }
  segments_[program.segment_].node = add_node(segments_[program.fenced_].node, program.pending_);
  program.pending_ = 0;
  program.fenced_ = program.segment_;
  program.segment_ = add_segment(program.number_);
}

void ProgramOrder::finish(const Program& program) { programs_[program.number_].is_finished = true; }

void ProgramOrder::observe(Program& program, Node node) { program.pending_ = join(program.pending_, node); }

ProgramOrder::Node ProgramOrder::publish(const Program& program, Node node) {
  programs_[program.number_].published = program.fenced_;
  return join(node, segments_[program.fenced_].node);
}

bool ProgramOrder::precedes(Segment segment, Program& program) const {
  const SegmentRecord& record = segments_[segment];
  if (record.program == program.number_) return true;
  if (segment > programs_[record.program].published) return false;
  // Only a node with a higher number can lead to this one.
  while (!program.unexplored_.empty() && program.unexplored_.top() > record.node) {
    const Node node = program.unexplored_.top();
    program.unexplored_.pop();
    for (const Node earlier : nodes_[node]) {
      if (earlier != 0 && program.known_.insert(earlier).second) program.unexplored_.push(earlier);
    }
  }
  return program.known_.contains(record.node);
}

bool ProgramOrder::precedes_nothing(Segment segment) const {
  const ProgramRecord& program = programs_[segments_[segment].program];
  return program.is_finished && segment > program.published;
}

}  // namespace tilec::devices::checking
