#include "runtime/exceptions.h"

#include <exception>
#include <new>

#include "runtime/devices/fault.h"
#include "support/error.h"
#include "tilec/error.h"

namespace tilec::runtime {
namespace {

FaultKind public_kind(devices::FaultKind kind) {
  switch (kind) {
    case devices::FaultKind::OutOfBounds:
      return FaultKind::OutOfBounds;
    case devices::FaultKind::Misaligned:
      return FaultKind::Misaligned;
    case devices::FaultKind::Race:
      return FaultKind::Race;
    case devices::FaultKind::Assertion:
      return FaultKind::Assertion;
    case devices::FaultKind::MultipleOf:
      return FaultKind::MultipleOf;
    case devices::FaultKind::Align:
      return FaultKind::Align;
    case devices::FaultKind::Deadlock:
      return FaultKind::Deadlock;
  }
  throw InternalError("unknown kind of fault");
}

}  // namespace

void rethrow_as_public() {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const devices::Fault& fault) {
    throw FaultError(to_string(fault), {public_kind(fault.kind), fault.file, fault.line, fault.program, fault.element,
                                        fault.thread, fault.detail});
  } catch (const support::UserError& error) {
    throw Error(error.what());
  } catch (const std::bad_alloc&) {
    throw Error("out of memory");
  } catch (const std::exception& error) {
    throw InternalError(error.what());
  }
}

}  // namespace tilec::runtime
