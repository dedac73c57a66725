#pragma once
#include <string>
#include <string_view>

#include "ir/function.h"
#include "ir/verifier.h"

namespace tilec::ir {

/// Reads and verifies IR text, which may be anything at all. A mistake throws support::SourceError with its place
/// in the text, which is called `file`.
Module read_module(std::string_view text, const std::string& file, Dialect dialect = Dialect::Stable);

/// The one function of a text that may hold what passes add: for tests of passes.
Function read_function(std::string_view text);

}  // namespace tilec::ir
