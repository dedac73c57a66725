#pragma once
#include <vector>

#include "ir/function.h"
#include "transform/report_buffer.h"

namespace tilec::transform {

/// Removes every `assert`, for a build without checks. Follow it with `simplify`.
void drop_asserts(ir::Function& function);

/// Turns each `assert` and `print` into plain operations on a buffer, so that back ends see neither. A program whose
/// assertion fails records that and exits.
///
/// Returns the sites, which `decode_report` needs. If there are any, the function gains a last parameter of kind
/// Report: `report_bytes(sites)` zeroed bytes of device memory, aligned to 16, or null to report nothing.
std::vector<ReportSite> lower_reports(ir::Function& function);

}  // namespace tilec::transform
