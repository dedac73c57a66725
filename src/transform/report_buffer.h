#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/opcode.h"
#include "ir/type.h"

namespace tilec::transform {

/// An `assert` or a `print` of the source. Plain data, to be kept with the compiled kernel.
struct ReportSite {
  bool is_print = false;
  ir::AssertKind kind = ir::AssertKind::Assertion;
  /// An assertion's message, or a print's format.
  std::string text;
  std::string file;
  int line = 0;
  /// Of the tile that an assertion checks.
  ir::Shape shape;
  int argument_count = 0;
};

/// How the buffer that a kernel reports into begins. Records of prints follow, in 64-bit words: a site's number, then
/// its arguments. Sites count from 1.
struct ReportHeader {
  /// The words that prints have asked for. A record that would end past kReportWords is left out.
  std::uint64_t cursor;
  /// Of the first assertion to fail; 0 if none has.
  std::uint32_t fault_site;
  /// Counted row by row.
  std::uint32_t fault_element;
  std::array<std::uint32_t, 4> fault_program;
};

/// The room for the records of one launch.
inline constexpr std::int64_t kReportWords = std::int64_t{1} << 21;

/// The size of the buffer that a kernel with these sites needs. Before each launch its header must be zero, and
/// so must the bytes that the last launch used.
std::size_t report_bytes(std::span<const ReportSite> sites);

/// How much of the buffer a launch used, given at least its header: only that need be fetched and zeroed again.
std::size_t used_report_bytes(std::span<const std::byte> buffer);

struct ReportedFault {
  ir::AssertKind kind = ir::AssertKind::Assertion;
  std::string file;
  int line = 0;
  std::array<std::int64_t, 3> program{};
  /// The position in its tile of the first element to fail, along each axis. Empty for a scalar.
  std::vector<std::int64_t> element;
  std::string message;
};

struct Report {
  std::string printed;
  /// Some prints did not fit the buffer.
  bool is_truncated = false;
  std::optional<ReportedFault> fault;
};

/// Reads the used part of the buffer after a launch. Throws support::UserError if the kernel wrote over it.
Report decode_report(std::span<const std::byte> buffer, std::span<const ReportSite> sites);

}  // namespace tilec::transform
