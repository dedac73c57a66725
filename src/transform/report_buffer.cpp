#include "transform/report_buffer.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "support/print_format.h"

namespace tilec::transform {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

ReportHeader header_of(std::span<const std::byte> buffer) {
  support::require(buffer.size() >= sizeof(ReportHeader), "a report buffer has a header");
  ReportHeader header{};
  std::memcpy(&header, buffer.data(), sizeof(header));
  return header;
}

[[noreturn]] void fail_overwritten() {
  throw support::UserError("the kernel wrote over its report buffer; run it on 'interp' to find the stray store");
}

const ReportSite& site_numbered(std::uint64_t number, std::span<const ReportSite> sites, bool is_print) {
  if (number == 0 || number > sites.size() || sites[number - 1].is_print != is_print) fail_overwritten();
  return sites[number - 1];
}

ReportedFault decode_fault(const ReportHeader& header, std::span<const ReportSite> sites) {
  const ReportSite& site = site_numbered(header.fault_site, sites, false);
  ReportedFault fault{
      .kind = site.kind, .file = site.file, .line = site.line, .element = site.shape, .message = site.text};
  std::copy_n(header.fault_program.begin(), fault.program.size(), fault.program.begin());
  std::int64_t rest = header.fault_element;
  for (std::size_t axis = site.shape.size(); axis-- > 0; rest /= site.shape[axis]) {
    fault.element[axis] = rest % site.shape[axis];
  }
  return fault;
}

std::string decode_prints(std::span<const std::uint64_t> words, std::span<const ReportSite> sites) {
  std::string printed;
  // The first record that did not fit leaves its place zero.
  while (!words.empty() && words[0] != 0) {
    const ReportSite& site = site_numbered(words[0], sites, true);
    const auto count = static_cast<std::size_t>(site.argument_count);
    if (count >= words.size()) fail_overwritten();
    printed += support::format_print(site.text, words.subspan(1, count));
    words = words.subspan(1 + count);
  }
  return printed;
}

}  // namespace

std::size_t report_bytes(std::span<const ReportSite> sites) {
  return sizeof(ReportHeader) + (std::ranges::any_of(sites, &ReportSite::is_print) ? kReportWords * kWordBytes : 0);
}

std::size_t used_report_bytes(std::span<const std::byte> buffer) {
  return sizeof(ReportHeader) + std::min<std::uint64_t>(header_of(buffer).cursor, kReportWords) * kWordBytes;
}

Report decode_report(std::span<const std::byte> buffer, std::span<const ReportSite> sites) {
  const ReportHeader header = header_of(buffer);
  const std::size_t used = used_report_bytes(buffer);
  if (used > buffer.size()) fail_overwritten();
  std::vector<std::uint64_t> words((used - sizeof(ReportHeader)) / kWordBytes);
  std::ranges::copy(buffer.first(used).subspan(sizeof(ReportHeader)), std::as_writable_bytes(std::span(words)).begin());

  Report report{.printed = decode_prints(words, sites), .is_truncated = header.cursor > kReportWords};
  if (header.fault_site != 0) report.fault = decode_fault(header, sites);
  return report;
}

}  // namespace tilec::transform
