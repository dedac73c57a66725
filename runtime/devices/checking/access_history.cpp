#include "runtime/devices/checking/access_history.h"

#include <limits>

#include "support/error.h"

namespace tilec::devices::checking {
namespace {

constexpr std::size_t kCachedSteps = 1 << 12;
/// How far to look for a record that makes a new one needless, when programs take turns.
constexpr int kRecentRecords = 8;

constexpr std::array kKinds = {AccessKind::Store, AccessKind::AtomicWrite, AccessKind::Load, AccessKind::AtomicLoad};

bool writes(AccessKind kind) { return kind == AccessKind::Store || kind == AccessKind::AtomicWrite; }
bool is_atomic(AccessKind kind) { return kind == AccessKind::AtomicLoad || kind == AccessKind::AtomicWrite; }

bool conflict(AccessKind earlier, AccessKind later, bool keeps_value) {
  if (is_atomic(earlier) && is_atomic(later)) return false;
  if (earlier == AccessKind::Store && keeps_value) return false;
  return writes(earlier) || writes(later);
}

}  // namespace

AccessHistories::AccessHistories(const ProgramOrder& order) : order_(order), cache_(kCachedSteps) {}

const AccessHistories::Record* AccessHistories::extend(History& history, ProgramOrder::Program& program,
                                                       const Access& access, bool keeps_value) {
  const Step step{history, program.segment(), access.site, access.kind, keeps_value};
  const std::size_t hash = history * 2 + (keeps_value ? 1 : 0) + step.segment * 1237 + step.site * 389;
  CachedStep& cached = cache_[hash % kCachedSteps];
  if (cached.step != step) {
    if (const Record* race = find_race(step, program)) return race;
    cached = {step, take(step, program)};
  }
  history = cached.to;
  return nullptr;
}

const AccessHistories::Record* AccessHistories::find_race(const Step& step, ProgramOrder::Program& program) const {
  for (const AccessKind kind : kKinds) {
    if (!conflict(kind, step.kind, step.keeps_value)) continue;
    for (std::uint32_t at = histories_[step.from][static_cast<int>(kind)]; at != 0; at = records_[at].earlier) {
      if (!order_.precedes(records_[at].segment, program)) return &records_[at];
    }
  }
  return nullptr;
}

AccessHistories::History AccessHistories::take(const Step& step, ProgramOrder::Program& program) {
  const auto segment = step.kind == AccessKind::AtomicWrite ? program.atomic_segment() : program.segment();
  Lists lists = histories_[step.from];
  std::uint32_t& latest = lists[static_cast<int>(step.kind)];

  // Whatever would race with the new access races with one of these too.
  for (std::uint32_t at = latest, seen = 0; at != 0 && seen < kRecentRecords; at = records_[at].earlier, ++seen) {
    if (records_[at].segment == segment || order_.precedes_nothing(records_[at].segment)) return step.from;
  }
  // And the reverse: the new access stands for those that it comes after.
  while (latest != 0 && order_.precedes(records_[latest].segment, program)) latest = records_[latest].earlier;

  if (records_.size() == std::numeric_limits<std::uint32_t>::max()) {
    throw support::UserError("this launch is too long to check for races; use a smaller grid");
  }
  records_.push_back({segment, step.site, step.kind, latest});
  latest = static_cast<std::uint32_t>(records_.size() - 1);
  histories_.push_back(lists);
  return static_cast<History>(histories_.size() - 1);
}

}  // namespace tilec::devices::checking
