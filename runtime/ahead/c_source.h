#pragma once
#include <string>

#include "runtime/ahead/bundle.h"
#include "runtime/ahead/c_interface.h"

namespace tilec::ahead {

/// The whole C file: the bundle as data, among those pieces of the folder `c` that its targets need.
std::string write_source(const Bundle& bundle, const Interface& interface);

}  // namespace tilec::ahead
