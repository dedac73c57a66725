#pragma once
#include <span>
#include <string>

#include "runtime/ahead/bundle.h"

namespace tilec::ahead {

/// Those that a caller passes.
std::span<const ir::Parameter> declared_parameters(const ir::Function& kernel);

/// The functions that a program calls.
struct Interface {
  std::string header;
  /// They need what the rest of the C file defines.
  std::string definitions;
};

/// Throws support::UserError if two functions would have one name.
Interface write_interface(const Bundle& bundle);

}  // namespace tilec::ahead
