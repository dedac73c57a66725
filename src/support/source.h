#pragma once
#include <compare>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::support {

/// Where a token is spelled, and which macro expansion, if any, brought it into the program.
struct SourceLocation {
  /// Into the texts of a `Sources`, laid end to end. Zero is nowhere.
  uint32_t offset = 0;
  /// Zero for text that the user wrote in place, which includes a macro's arguments.
  uint32_t expansion = 0;

  bool valid() const { return offset != 0; }
  auto operator<=>(const SourceLocation&) const = default;
};

/// From `begin` up to, but not including, `end`.
struct SourceRange {
  SourceLocation begin;
  SourceLocation end;
};

inline SourceRange join(SourceRange first, SourceRange last) { return {first.begin, last.end}; }

/// A place as people name it, after `#line`. Lines and columns count from 1; columns count characters.
struct SourcePosition {
  std::string_view file;
  int line = 0;
  int column = 0;
};

struct MacroExpansion {
  std::string_view macro;
  /// The macro's name and arguments, which may themselves come from an expansion.
  SourceRange use;
  /// `Sources::outside_macros(use)`, which `add_expansion` fills in.
  SourceRange outermost;
};

/// UTF-8 with `\n` line ends, from the bytes of a file: UTF-8 or marked UTF-16, with any line ends.
std::string decode_source(std::string_view bytes);

/// Every text of one compilation. The views that it hands out live as long as it does.
/// Its const members may be called from several threads.
class Sources {
 public:
  struct File {
    std::string name;
    std::string text;
    /// The offset of the text's first byte.
    uint32_t start = 0;
    /// Shipped inside tilec, as the library and <cuda.tl> are.
    bool is_library = false;
  };

  /// `text` is already decoded.
  const File& add_file(std::string name, std::string text, bool is_library = false);
  /// Gives the number for `SourceLocation::expansion`.
  uint32_t add_expansion(MacroExpansion expansion);
  /// `#line`: the line after the one that holds `directive` is `line` of `file`, a name that outlives this.
  void renumber(SourceLocation directive, int line, std::string_view file);

  const MacroExpansion& expansion(SourceLocation location) const { return expansions_[location.expansion - 1]; }
  /// The place in plain text that stands for this one: itself, or the outermost macro use that it comes from.
  SourceLocation outside_macros(SourceLocation location) const;
  SourceRange outside_macros(SourceRange range) const;

  /// The position of `outside_macros(location)`; empty for an invalid location. Takes logarithmic time.
  SourcePosition position(SourceLocation location) const;
  /// The file in which a valid location is spelled.
  const File& file(SourceLocation location) const { return entry(location.offset).file; }
  /// Whether `outside_macros(location)` is in a library file.
  bool is_library(SourceLocation location) const;
  /// What the user wrote for the range, to quote in a message; empty if it is not one stretch of one file.
  std::string_view text(SourceRange range) const;
  /// The line in which a valid location is spelled, without its line end.
  SourceRange line_around(SourceLocation location) const;

 private:
  struct Renumbering {
    int physical_line;
    int line;
    std::string_view file;
  };
  struct Entry {
    File file;
    std::vector<uint32_t> line_starts;
    /// Of the bytes that continue a UTF-8 character, so that a column needs no scan of a long line.
    std::vector<uint32_t> continuation_bytes;
    std::vector<Renumbering> renumberings;
  };

  size_t entry_index(uint32_t offset) const;
  const Entry& entry(uint32_t offset) const { return entries_[entry_index(offset)]; }

  std::deque<Entry> entries_;
  std::deque<MacroExpansion> expansions_;
  uint32_t next_offset_ = 1;
};

}  // namespace tilec::support
