#pragma once
// Files that several processes use at once, any of which may be killed at any moment.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace tilec::cache {

/// How the name of a file that is still being written begins.
inline constexpr std::string_view kUnfinishedPrefix = ".tilec-unfinished-";

/// Nothing unless it is a regular file, readable, of at most `limit` bytes.
std::optional<std::string> read_regular_file(const std::filesystem::path& path, std::size_t limit);

/// A reader sees the old contents or the new, and on failure the old remain.
std::error_code replace_file(const std::filesystem::path& path, std::string_view contents);

/// Takes turns with others who read, change and replace a file in a folder. It gives up on a file system without locks,
/// and on a holder that has stopped: one change may then be lost, but no file is damaged.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace tilec::cache
