#pragma once
#include <vector>

#include "frontend/frontend.h"
#include "ir/function.h"
#include "tilec/kernel.h"
#include "tilec/scalar.h"

namespace tilec::runtime {

// What the compiler knows of a kernel, in the API's terms.

ScalarType public_type(ir::HostScalar type);
Table public_table(const ir::Parameter& table);
std::vector<Tunable> public_tunables(const std::vector<frontend::Tunable>& tunables);
Signature public_signature(const ir::Function& function, const frontend::KernelSummary& summary);

}  // namespace tilec::runtime
