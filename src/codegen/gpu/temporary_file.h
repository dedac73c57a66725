#pragma once
#include <string>
#include <string_view>

namespace tilec::codegen::gpu {

/// A file for a tool that takes only paths. Throws support::UserError if it cannot be made or read.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view content = {});
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::string& path() const { return path_; }
  std::string read() const;

 private:
  std::string path_;
};

}  // namespace tilec::codegen::gpu
