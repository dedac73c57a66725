#pragma once
#include <span>
#include <string>

namespace tilec::devices {

/// A GPU's driver. It is never unloaded: drivers start threads and register exit handlers that would outlive it.
class SharedLibrary {
 public:
  /// Takes the first of `names` that the process has loaded already, so as to share its state, or else the first that
  /// loads. Throws support::UserError.
  explicit SharedLibrary(std::span<const std::string> names);

  /// Null if there is no such symbol.
  template <typename Function>
  void bind_optional(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(find(symbol));
  }

  template <typename Function>
  void bind(Function*& function, const char* symbol) const {
    bind_optional(function, symbol);
    if (function == nullptr) fail_on_missing(symbol);
  }

 private:
  void* find(const char* symbol) const;
  [[noreturn]] void fail_on_missing(const char* symbol) const;

  void* handle_ = nullptr;
  std::string name_;
};

}  // namespace tilec::devices
