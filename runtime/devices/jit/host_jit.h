#pragma once
#include <memory>
#include <string_view>

namespace tilec::devices::jit {

/// Loads code into this process, where it stays until the HostJit is destroyed.
///
/// The code can call whatever LLVM's code generator may call: libm, memcpy and its kin, and
/// the compiler's routines for half and bfloat16. Nothing else in the process is visible, so a static executable
/// behaves as any other. Failures throw support::InternalError.
class HostJit {
 public:
  HostJit();
  HostJit(HostJit&&) noexcept;
  HostJit& operator=(HostJit&&) noexcept;
  ~HostJit();

  /// A relocatable object file for this machine.
  void add_object(std::string_view object);

  /// Links what was added, if need be, and returns the address of `name`.
  void* lookup(std::string_view name);
  template <typename Pointer>
  Pointer lookup_as(std::string_view name) {
    return reinterpret_cast<Pointer>(lookup(name));
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilec::devices::jit
