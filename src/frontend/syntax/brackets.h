#pragma once
#include <cstdint>
#include <vector>

#include "frontend/syntax/storage.h"
#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// If braces do not pair up, reports it and adds or drops some, guided by indentation, so that they do.
/// One forgotten brace would otherwise spoil the rest of the file.
void balance_braces(std::vector<Token>& tokens, Storage& storage, support::Diagnostics& diagnostics);

inline constexpr uint32_t kNoPartner = UINT32_MAX;

/// For each bracket the number of its partner, and for every other token `kNoPartner`. Braces are already balanced.
/// Halts if brackets nest past the limit.
std::vector<uint32_t> pair_brackets(const std::vector<Token>& tokens, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
