#pragma once
#include <cstdint>

#include "runtime/tuning/candidate.h"
#include "runtime/tuning/records.h"
#include "runtime/tuning/space.h"

namespace tilec::tuning {

/// What a sweep with a budget does where an earlier one used up its own.
enum class AfterBudget : std::uint8_t { GoOn, TakeItsWinner };

/// Tries configurations, going on from those that the cache holds for the same sweep and adding each to them. The
/// buffers are left as they were. Throws tilec::Error if none is Ok.
TuneResult sweep(const Subject& subject, const Space& space, const Call& call, const Key& key,
                 AfterBudget after_budget);

}  // namespace tilec::tuning
