#pragma once
#include "driver/pipeline.h"
#include "runtime/cache/store.h"

namespace tilec::cache {

/// driver::build, unless the store already has its result.
///
/// The key holds the IR itself, so the front end runs every time. No change to a source, an included file, a macro or a
/// metaparameter can then be missed, and diagnostics are the same cached or not.
driver::Build build(const Store& store, ir::Module module, const driver::Target& target,
                    const driver::BuildOptions& options);

}  // namespace tilec::cache
