#include "tools/tilec/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <memory>
#include <system_error>
#include <utility>

#include "tilec/error.h"

namespace tilec::tool {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

[[noreturn]] void fail(std::string_view verb, std::string_view path, int error = errno) {
  throw Error(fmt::format("cannot {} '{}': {}", verb, path, std::generic_category().message(error)));
}

std::string read_stream(std::FILE* stream, std::string_view path, std::size_t limit) {
  std::string bytes;
  struct stat status = {};
  if (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) && std::cmp_less(status.st_size, limit)) {
    bytes.reserve(status.st_size);
  }
  std::array<char, 1 << 16> block;
  while (bytes.size() <= limit && std::feof(stream) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stream));
    if (std::ferror(stream) != 0) fail("read", path);
  }
  return bytes;
}

/// Closes the descriptor.
void write_all(int descriptor, std::string_view contents, std::string_view path) {
  if (descriptor < 0) fail("write", path);
  while (!contents.empty()) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) {
      const int error = errno;
      close(descriptor);
      fail("write", path, error);
    }
    if (written > 0) contents.remove_prefix(written);
  }
  if (close(descriptor) != 0) fail("write", path);
}

/// Also where the last link leads to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

/// /dev/stdout may lead to a regular file, but one that the shell holds open.
bool is_written_in_place(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 &&
         (!S_ISREG(status.st_mode) || path == "/dev/stdout" || path.starts_with("/dev/fd/"));
}

}  // namespace

std::string read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail("read", path);
  std::error_code error;
  if (fs::is_character_file(path, error))
    throw Error(fmt::format("cannot read '{}': it is a device, not a file", path));
  return read_stream(file.get(), path, std::numeric_limits<std::size_t>::max());
}

std::string read_standard_input(std::size_t limit) { return read_stream(stdin, "<stdin>", limit); }

void write_standard_output(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail("write", "<stdout>");
}

OutputFiles::~OutputFiles() {
  for (const File& file : files_) {
    if (!file.temporary.empty()) unlink(file.temporary.c_str());
  }
}

void OutputFiles::check(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) fail("write", path, EISDIR);
    if (access(path.c_str(), W_OK) != 0) fail("write", path);
  } else if (errno != ENOENT || path.empty()) {
    fail("write", path);
  }
  if (is_written_in_place(path)) return;
  if (access((follow_links(path).parent_path() / ".").c_str(), W_OK | X_OK) != 0) fail("write", path);
}

void OutputFiles::protect_inputs(const std::string& source, const std::vector<std::string>& included) {
  inputs_ = included;
  if (source != "-") inputs_.push_back(source);
}

void OutputFiles::add(const std::string& path, std::string contents) {
  check(path);
  for (const std::string& input : inputs_) {
    std::error_code ignored;
    if (fs::is_regular_file(input, ignored) && fs::equivalent(path, input, ignored)) {
      throw Error(fmt::format("cannot write '{}': it is the input '{}'; name another output", path, input));
    }
  }
  if (is_written_in_place(path)) {
    files_.push_back({.path = path, .contents = std::move(contents)});
    return;
  }
  const fs::path destination = follow_links(path);
  for (std::size_t attempt = files_.size();; ++attempt) {
    const fs::path temporary = destination.parent_path() / fmt::format(".tilec-{}-{}", getpid(), attempt);
    const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) fail("write", path);
    files_.push_back({.path = path, .destination = destination.string(), .temporary = temporary.string()});
    struct stat replaced = {};
    if (stat(destination.c_str(), &replaced) == 0) fchmod(descriptor, replaced.st_mode & 0777);
    write_all(descriptor, contents, path);
    return;
  }
}

void OutputFiles::commit() {
  // These can still fail, so they come before any file is replaced.
  for (const File& file : files_) {
    if (file.temporary.empty())
      write_all(open(file.path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), file.contents, file.path);
  }
  for (File& file : files_) {
    if (!file.temporary.empty() && rename(file.temporary.c_str(), file.destination.c_str()) != 0)
      fail("write", file.path);
    file.temporary.clear();
  }
  files_.clear();
}

}  // namespace tilec::tool
