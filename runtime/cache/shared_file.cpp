#include "runtime/cache/shared_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

namespace tilec::cache {
namespace {

constexpr std::chrono::seconds kLongestWait{5};
constexpr std::chrono::milliseconds kPause{2};

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_all(int descriptor, std::string_view contents) {
  // A write past this limit would end the process with a signal.
  rlimit limit = {};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && contents.size() > limit.rlim_cur) {
    return std::make_error_code(std::errc::file_too_large);
  }
  while (!contents.empty()) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return last_error();
    if (written > 0) contents.remove_prefix(written);
  }
  return {};
}

std::optional<std::string> read_all(int descriptor, std::size_t limit) {
  struct stat status = {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || std::cmp_greater(status.st_size, limit)) {
    return std::nullopt;
  }
  std::string bytes(status.st_size, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(descriptor, &bytes[done], bytes.size() - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) done += count;
  }
  return bytes;
}

}  // namespace

std::optional<std::string> read_regular_file(const std::filesystem::path& path, std::size_t limit) {
  // Opening a pipe would otherwise wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return std::nullopt;
  std::optional<std::string> bytes = read_all(descriptor, limit);
  close(descriptor);
  return bytes;
}

std::error_code replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::filesystem::path unfinished;
  int descriptor = -1;
  for (int attempt = 0; descriptor < 0; ++attempt) {
    unfinished = path.parent_path() / fmt::format("{}{}-{}", kUnfinishedPrefix, getpid(), attempt);
    descriptor = open(unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST) return last_error();
  }
  struct stat replaced = {};
  if (stat(path.c_str(), &replaced) == 0 && (replaced.st_mode & S_IRUSR) != 0) {
    fchmod(descriptor, replaced.st_mode & 0777);
  }
  std::error_code error = write_all(descriptor, contents);
  if (close(descriptor) != 0 && !error) error = last_error();
  if (!error) std::filesystem::rename(unfinished, path, error);
  if (error) unlink(unfinished.c_str());
  return error;
}

FolderLock::FolderLock(const std::filesystem::path& folder)
    : descriptor_(open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kPause);
  }
}

FolderLock::~FolderLock() {
  if (descriptor_ < 0) return;
  // Closing is not enough where another thread has forked meanwhile.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

}  // namespace tilec::cache
