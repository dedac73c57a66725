#pragma once
#include "runtime/devices/interp/frame.h"

namespace tilec::devices::interp {

/// Runs any elementwise operation but `offset`.
void run_elementwise(const Step& step, const Frame& frame);

void run_dot(const Step& step, const Frame& frame);

/// What an atomic leaves in memory.
Word updated(ir::AtomicKind kind, const Codec& codec, Word old, Word value);

}  // namespace tilec::devices::interp
