#pragma once
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::tool {

// These throw tilec::Error, naming the file.

std::string read_file(const std::string& path);
/// Stops soon after `limit` bytes.
std::string read_standard_input(std::size_t limit);
void write_standard_output(std::string_view text);

/// Files that change all together or not at all: each is written beside its place, and moved there by `commit`.
class OutputFiles {
 public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// Refuses, before any long work, a path that plainly cannot be written. It changes nothing.
  static void check(const std::string& path);

  /// From here on `add` refuses these files, under any name. A source of `-` is no file.
  void protect_inputs(const std::string& source, const std::vector<std::string>& included);
  void add(const std::string& path, std::string contents);
  void commit();

 private:
  struct File {
    std::string path;
    /// Where symbolic links lead.
    std::string destination;
    /// Empty for a pipe or a device, which cannot be replaced and is written at the commit.
    std::string temporary;
    std::string contents;
  };

  std::vector<std::string> inputs_;
  std::vector<File> files_;
};

}  // namespace tilec::tool
