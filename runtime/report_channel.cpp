#include "runtime/report_channel.h"

#include <algorithm>
#include <cstddef>
#include <exception>
#include <utility>

#include "runtime/devices/fault.h"
#include "support/error.h"

namespace tilec::runtime {
namespace {

devices::FaultKind fault_kind(ir::AssertKind kind) {
  switch (kind) {
    case ir::AssertKind::Assertion:
      return devices::FaultKind::Assertion;
    case ir::AssertKind::MultipleOf:
      return devices::FaultKind::MultipleOf;
    case ir::AssertKind::Align:
      return devices::FaultKind::Align;
    case ir::AssertKind::OutOfBounds:
      return devices::FaultKind::OutOfBounds;
  }
  support::internal_error("unknown kind of assertion");
}

devices::Fault as_fault(const transform::ReportedFault& reported) {
  devices::Fault fault;
  fault.kind = fault_kind(reported.kind);
  fault.file = reported.file;
  fault.line = reported.line;
  fault.program = reported.program;
  fault.element = reported.element;
  fault.detail = reported.message;
  return fault;
}

}  // namespace

ReportChannel::ReportChannel(const std::shared_ptr<DeviceState>& device, std::vector<transform::ReportSite> sites)
    : sites_(std::move(sites)), buffer_(device, transform::report_bytes(sites_)) {}

transform::Report ReportChannel::collect(devices::Stream stream) {
  devices::Device& device = buffer_.device().device();
  std::vector<std::byte> bytes(sizeof(transform::ReportHeader));
  device.read(bytes, address(), stream);
  if (std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{0}; })) return {};
  bytes.resize(std::min(transform::used_report_bytes(bytes), buffer_.bytes()));
  device.read(bytes, address(), stream);
  device.write(address(), std::vector<std::byte>(bytes.size()), stream);
  return transform::decode_report(bytes, sites_);
}

void ReportChannel::run(const std::function<void()>& launch, devices::Stream stream, Printing printing) {
  std::unique_lock lock(mutex_);
  // What was printed before a simulator's fault still counts, and a failed assertion may be that fault's cause.
  std::exception_ptr device_fault;
  try {
    launch();
  } catch (const devices::Fault&) {
    device_fault = std::current_exception();
  }
  const transform::Report report = collect(stream);
  lock.unlock();

  if (printing == Printing::Shown) {
    buffer_.device().print(report.printed);
    if (report.is_truncated) buffer_.device().print("[the rest of this launch's output did not fit, and is lost]\n");
  }
  if (report.fault) throw as_fault(*report.fault);
  if (device_fault) std::rethrow_exception(device_fault);
}

}  // namespace tilec::runtime
