#pragma once

namespace tilec::tool {

inline constexpr int kDone = 0;
/// In the source, an argument or a file; or a refused launch.
inline constexpr int kError = 1;
inline constexpr int kWrongCommandLine = 2;
inline constexpr int kFault = 3;
inline constexpr int kBug = 70;

}  // namespace tilec::tool
