#pragma once
#include "support/diagnostics.h"

namespace tilec::syntax::diagnostic {

#define TILEC_DIAGNOSTIC TILEC_DECLARE_DIAGNOSTIC
#include "frontend/syntax/diagnostics.def"
#undef TILEC_DIAGNOSTIC

}  // namespace tilec::syntax::diagnostic
