#include "runtime/devices/sim/registers.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

namespace tilec::devices::sim {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};

/// The steps between which a register holds a value.
struct Lifetime {
  std::uint32_t first = kNone;
  std::uint32_t last = 0;
};

std::span<Register> operands_of(Code& code, std::uint32_t at) {
  const Step& step = code.steps[at];
  return std::span(code.operands).subspan(step.first_operand, step.inputs + step.outputs);
}

std::vector<Lifetime> find_lifetimes(Code& code, std::span<const BackEdge> back_edges) {
  std::vector<Lifetime> lifetimes(code.registers);
  for (std::uint32_t at = 0; at < code.steps.size(); ++at) {
    for (const Register operand : operands_of(code, at))
      lifetimes[operand] = {std::min(lifetimes[operand].first, at), at};
  }
  // What is live on entering a loop is live all through it.
  for (const BackEdge& edge : back_edges) {
    for (Lifetime& lifetime : lifetimes) {
      if (lifetime.first < edge.to && lifetime.last >= edge.to) lifetime.last = std::max(lifetime.last, edge.from);
    }
  }
  return lifetimes;
}

}  // namespace

void allocate_registers(Code& code, std::span<const std::pair<Register, Bits>> constants,
                        std::span<const BackEdge> back_edges) {
  const std::vector<Lifetime> lifetimes = find_lifetimes(code, back_edges);
  std::vector<Register> assigned(code.registers, kNone);
  Register count = 0;
  for (; count < code.parameter_masks.size(); ++count) assigned[count] = count;
  for (const auto& [constant, bits] : constants) {
    if (lifetimes[constant].first == kNone) continue;
    assigned[constant] = count++;
    code.constants.push_back(bits);
  }

  using Lease = std::pair<std::uint32_t, Register>;
  std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
  std::vector<Register> free;
  for (std::uint32_t at = 0; at < code.steps.size(); ++at) {
    for (; !leases.empty() && leases.top().first < at; leases.pop()) free.push_back(leases.top().second);
    for (Register& operand : operands_of(code, at)) {
      if (assigned[operand] == kNone) {
        if (free.empty()) free.push_back(count++);
        assigned[operand] = free.back();
        free.pop_back();
        leases.emplace(lifetimes[operand].last, assigned[operand]);
      }
      operand = assigned[operand];
    }
  }
  code.registers = count;
}

}  // namespace tilec::devices::sim
