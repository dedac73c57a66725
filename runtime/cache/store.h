#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tilec::cache {

/// Each has its own share of the space, so that compiled kernels never push out what took longer to learn.
enum class Shelf : std::uint8_t { Kernels, Tuning };

/// Text or bytes on disk, by key. Nothing here but `clear` fails: what cannot be read is absent, and what cannot be
/// written is dropped.
///
/// An entry is the file SHELF/D/DIGEST, named by its key's digest and that digest's first digit. Its first line is
/// `tilec-cache 1 CHECKSUM`, and the value follows. Each folder D is bounded alone, so a write looks at only a
/// sixteenth of the files.
class Store {
 public:
  struct Use {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
  };

  /// Holds nothing.
  Store() = default;
  Store(std::filesystem::path directory, std::uint64_t limit_bytes);
  /// The environment gives the limit, and the directory if that is empty.
  static Store open(const std::filesystem::path& directory);

  bool exists() const { return !directory_.empty(); }
  const std::filesystem::path& directory() const { return directory_; }
  std::uint64_t limit_bytes() const { return limit_bytes_; }

  std::optional<std::string> read(Shelf shelf, std::string_view key) const;
  void write(Shelf shelf, std::string_view key, std::string_view value) const;
  /// Writes what `change` makes of the present value, which is empty if there is none. Processes take turns.
  void update(Shelf shelf, std::string_view key, const std::function<std::string(std::string_view)>& change) const;

  Use use(Shelf shelf) const;
  /// Throws support::UserError.
  void clear() const;

 private:
  std::filesystem::path path_of(Shelf shelf, std::string_view key) const;
  std::uint64_t folder_limit(Shelf shelf) const;

  std::filesystem::path directory_;
  std::uint64_t limit_bytes_ = 0;
};

}  // namespace tilec::cache
