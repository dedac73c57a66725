#include "runtime/cache/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

#include "codegen/digest.h"
#include "runtime/cache/shared_file.h"
#include "support/error.h"

namespace tilec::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789abcdef";
constexpr std::uint64_t kDefaultLimit = std::uint64_t{1} << 30;
/// Tuning results have one part in this many of the space.
constexpr std::uint64_t kTuningParts = 8;
/// A file still unfinished after this long was left by a process that was killed.
constexpr std::chrono::hours kAbandonedAfter{1};

std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

fs::path default_directory() {
  if (const std::string_view own = environment("TILEC_CACHE_DIR"); !own.empty()) return own;
  // The XDG specification has a relative path ignored.
  if (const fs::path all = environment("XDG_CACHE_HOME"); all.is_absolute()) return all / "tilec";
  const fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache" / "tilec";
}

/// A number of bytes, or of `K`, `M` or `G`.
std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  if (error != std::errc()) return std::nullopt;
  if (end == text.end()) return size;
  const std::size_t unit = std::string_view("KMG").find(*end);
  if (unit == std::string_view::npos || end + 1 != text.end()) return std::nullopt;
  if (__builtin_mul_overflow(size, std::uint64_t{1024} << (10 * unit), &size)) return std::nullopt;
  return size;
}

std::string_view name_of(Shelf shelf) { return shelf == Shelf::Kernels ? "kernels" : "tuning"; }

/// The checksum covers the file's name too, so an entry is good only under its own key.
std::string heading(const fs::path& path, std::string_view value) {
  return fmt::format("tilec-cache 1 {}\n", codegen::digest(path.filename().string() + codegen::digest(value)));
}

struct File {
  fs::path path;
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point last_use;
  bool is_unfinished = false;
};

/// Only those that a Store made: the directory may be one that holds other things.
std::vector<File> files_in(const fs::path& folder) {
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
    const std::string name = at->path().filename().string();
    const bool is_entry = name.size() == codegen::kDigestDigits && name.find_first_not_of(kDigits) == std::string::npos;
    struct stat status = {};
    if (!is_entry && !name.starts_with(kUnfinishedPrefix)) continue;
    if (lstat(at->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const auto since_epoch =
        std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    files.push_back({at->path(), static_cast<std::uint64_t>(status.st_size),
                     std::chrono::system_clock::time_point(since_epoch), !is_entry});
  }
  return files;
}

/// Keeps `newest`, and of the rest those used most lately.
void trim(const fs::path& newest, std::uint64_t limit) {
  std::vector<File> files = files_in(newest.parent_path());
  std::ranges::sort(files, std::greater(),
                    [&](const File& file) { return std::pair(file.path == newest, file.last_use); });
  const auto abandoned = std::chrono::system_clock::now() - kAbandonedAfter;
  std::uint64_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    std::error_code ignored;
    if (total > limit || (file.is_unfinished && file.last_use < abandoned)) fs::remove(file.path, ignored);
  }
}

}  // namespace

Store::Store(fs::path directory, std::uint64_t limit_bytes)
    : directory_(std::move(directory)), limit_bytes_(limit_bytes) {}

Store Store::open(const fs::path& directory) {
  // The process may change its working directory later.
  std::error_code ignored;
  return {fs::absolute(directory.empty() ? default_directory() : directory, ignored),
          parse_size(environment("TILEC_CACHE_SIZE")).value_or(kDefaultLimit)};
}

fs::path Store::path_of(Shelf shelf, std::string_view key) const {
  const std::string name = codegen::digest(key);
  return directory_ / name_of(shelf) / name.substr(0, 1) / name;
}

std::uint64_t Store::folder_limit(Shelf shelf) const {
  return limit_bytes_ / kTuningParts * (shelf == Shelf::Tuning ? 1 : kTuningParts - 1) / kDigits.size();
}

std::optional<std::string> Store::read(Shelf shelf, std::string_view key) const {
  if (!exists()) return std::nullopt;
  const fs::path path = path_of(shelf, key);
  std::optional<std::string> contents = read_regular_file(path, folder_limit(shelf));
  if (!contents) return std::nullopt;
  const std::string_view text = *contents;
  const std::size_t start = text.find('\n') + 1;
  if (text.substr(0, start) != heading(path, text.substr(start))) return std::nullopt;
  // The time of the last change stands for that of the last use, which many file systems do not keep.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  contents->erase(0, start);
  return contents;
}

void Store::write(Shelf shelf, std::string_view key, std::string_view value) const {
  if (!exists()) return;
  const fs::path path = path_of(shelf, key);
  const std::string contents = heading(path, value).append(value);
  if (contents.size() > folder_limit(shelf)) return;
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  if (!replace_file(path, contents)) trim(path, folder_limit(shelf));
}

void Store::update(Shelf shelf, std::string_view key,
                   const std::function<std::string(std::string_view)>& change) const {
  if (!exists()) return;
  const fs::path folder = path_of(shelf, key).parent_path();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  const FolderLock lock(folder);
  write(shelf, key, change(read(shelf, key).value_or("")));
}

Store::Use Store::use(Shelf shelf) const {
  Use use;
  if (!exists()) return use;
  for (const char digit : kDigits) {
    for (const File& file : files_in(directory_ / name_of(shelf) / std::string(1, digit))) {
      use.entries += file.is_unfinished ? 0 : 1;
      use.bytes += file.bytes;
    }
  }
  return use;
}

void Store::clear() const {
  if (!exists()) return;
  for (const Shelf shelf : {Shelf::Kernels, Shelf::Tuning}) {
    for (const char digit : kDigits) {
      for (const File& file : files_in(directory_ / name_of(shelf) / std::string(1, digit))) {
        std::error_code error;
        fs::remove(file.path, error);
        if (error) throw support::UserError(fmt::format("cannot remove '{}': {}", file.path.string(), error.message()));
      }
    }
  }
}

}  // namespace tilec::cache
