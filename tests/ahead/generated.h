#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include "tilec/launchers.h"

namespace tilec::test {

inline constexpr int kBrokenPromise = -1;
inline constexpr int kBadGrid = -2;
inline constexpr int kNoDevice = -3;
inline constexpr int kOutOfRange = -4;

Launchers launchers_for(const std::string& source, const std::vector<std::string>& targets);

/// Launchers built into a library with the C library alone, as C99 and as C++, with no warning allowed.
class Generated {
 public:
  Generated(const std::string& source, const std::vector<std::string>& targets);
  Generated(const Generated&) = delete;
  Generated& operator=(const Generated&) = delete;
  ~Generated();

  /// Loads it afresh, as a new process would.
  void restart();

  /// The arguments must have exactly the parameters' types.
  template <typename Result = int, typename... Arguments>
  Result call(const std::string& name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(symbol(name))(arguments...);
  }

 private:
  void* symbol(const std::string& name) const;

  std::filesystem::path folder_;
  void* library_ = nullptr;
};

}  // namespace tilec::test
