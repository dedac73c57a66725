#pragma once

namespace tilec::runtime {

/// Call it in a handler. Throws the API's exception for the one being handled.
[[noreturn]] void rethrow_as_public();

/// Stands at each way into the library, so that only tilec::Error and its kin come out.
template <typename Work>
decltype(auto) with_public_errors(const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_as_public();
  }
}

}  // namespace tilec::runtime
