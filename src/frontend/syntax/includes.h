#pragma once
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "frontend/syntax/budget.h"
#include "frontend/syntax/parse.h"
#include "support/diagnostics.h"
#include "support/source.h"

namespace tilec::syntax {

/// Finds and reads the files of a compilation. A file is read once, by however many paths it is reached.
class Includes {
 public:
  using File = support::Sources::File;

  Includes(const ParseOptions& options, support::Sources& sources, Budget& budget, support::Diagnostics& diagnostics)
      : options_(options), sources_(sources), budget_(budget), diagnostics_(diagnostics) {}

  const File& add_main_file(std::string name, std::string_view bytes);

  /// Halts if there is no such file, since whatever it declares would be reported missing too.
  const File& find(const std::string& name, bool is_quoted, const File& includer, support::SourceRange place);

  const std::vector<std::string>& files_read() const { return files_read_; }

 private:
  const File* search(const std::string& name, bool is_quoted, const File& includer, support::SourceRange place);
  const File* from_memory(const std::filesystem::path& path, support::SourceRange place);
  const File* from_disk(const std::filesystem::path& path, support::SourceRange place);
  const File* from_library(const std::string& name);

  const ParseOptions& options_;
  support::Sources& sources_;
  Budget& budget_;
  support::Diagnostics& diagnostics_;
  std::map<std::tuple<const File*, bool, std::string>, const File*> answers_;
  std::map<std::string, const File*> in_memory_;
  std::map<std::string, const File*> in_library_;
  /// By canonical path.
  std::map<std::string, const File*> on_disk_;
  std::vector<std::string> files_read_;
};

}  // namespace tilec::syntax
