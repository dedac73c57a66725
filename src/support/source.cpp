#include "support/source.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "support/error.h"
#include "support/unicode.h"

namespace tilec::support {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10 == 0xD800 >> 10 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0xDC00 >> 10) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(text, code);
  }
  if (bytes.size() % 2 != 0) append_utf8(text, kReplacementCharacter);
  return text;
}

std::string with_plain_line_ends(std::string text) {
  if (text.find('\r') == std::string::npos) return text;
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_return = text[at] == '\r';
    if (is_return && text[at + 1] == '\n') continue;
    text[kept++] = is_return ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

/// How many of the sorted offsets are at or before `offset`.
int count_up_to(const std::vector<uint32_t>& offsets, uint32_t offset) {
  return static_cast<int>(std::ranges::upper_bound(offsets, offset) - offsets.begin());
}

}  // namespace

std::string decode_source(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return with_plain_line_ends(from_utf16(bytes.substr(2), false));
  if (bytes.starts_with("\xFE\xFF")) return with_plain_line_ends(from_utf16(bytes.substr(2), true));
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return with_plain_line_ends(std::string(bytes));
}

const Sources::File& Sources::add_file(std::string name, std::string text, bool is_library) {
  require(text.size() < std::numeric_limits<uint32_t>::max() - next_offset_, "source offsets overflow");
  Entry& entry = entries_.emplace_back();
  entry.line_starts.push_back(next_offset_);
  for (uint32_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') entry.line_starts.push_back(next_offset_ + at + 1);
    if (is_continuation_byte(text[at])) entry.continuation_bytes.push_back(next_offset_ + at);
  }
  entry.file = {std::move(name), std::move(text), next_offset_, is_library};
  // The place just past the text's end belongs to the file too.
  next_offset_ += static_cast<uint32_t>(entry.file.text.size()) + 1;
  return entry.file;
}

uint32_t Sources::add_expansion(MacroExpansion expansion) {
  expansion.outermost = outside_macros(expansion.use);
  expansions_.push_back(expansion);
  return static_cast<uint32_t>(expansions_.size());
}

void Sources::renumber(SourceLocation directive, int line, std::string_view file) {
  Entry& entry = entries_[entry_index(directive.offset)];
  const int physical_line = count_up_to(entry.line_starts, directive.offset) + 1;
  // A file that is included again keeps the numbers of its first inclusion.
  if (!entry.renumberings.empty() && entry.renumberings.back().physical_line >= physical_line) return;
  entry.renumberings.push_back({physical_line, line, file});
}

SourceLocation Sources::outside_macros(SourceLocation location) const {
  return location.expansion == 0 ? location : expansion(location).outermost.begin;
}

SourceRange Sources::outside_macros(SourceRange range) const {
  return {outside_macros(range.begin), range.end.expansion == 0 ? range.end : expansion(range.end).outermost.end};
}

SourcePosition Sources::position(SourceLocation location) const {
  if (!location.valid()) return {};
  const uint32_t offset = outside_macros(location).offset;
  const Entry& found = entry(offset);
  const int line = count_up_to(found.line_starts, offset);
  const uint32_t line_start = found.line_starts[line - 1];
  const int continuations =
      count_up_to(found.continuation_bytes, offset - 1) - count_up_to(found.continuation_bytes, line_start - 1);
  const int column = static_cast<int>(offset - line_start) - continuations + 1;

  const auto after = std::ranges::upper_bound(found.renumberings, line, {}, &Renumbering::physical_line);
  if (after == found.renumberings.begin()) return {found.file.name, line, column};
  const Renumbering& last = *std::prev(after);
  const int64_t renumbered = int64_t{last.line} + (line - last.physical_line);
  return {last.file, static_cast<int>(std::min<int64_t>(renumbered, std::numeric_limits<int>::max())), column};
}

bool Sources::is_library(SourceLocation location) const {
  return location.valid() && file(outside_macros(location)).is_library;
}

std::string_view Sources::text(SourceRange range) const {
  range = outside_macros(range);
  if (!range.begin.valid() || range.end.offset < range.begin.offset) return {};
  const File& found = file(range.begin);
  if (range.end.offset - found.start > found.text.size()) return {};
  return std::string_view(found.text).substr(range.begin.offset - found.start, range.end.offset - range.begin.offset);
}

SourceRange Sources::line_around(SourceLocation location) const {
  const Entry& found = entry(location.offset);
  const size_t line = count_up_to(found.line_starts, location.offset);
  const auto file_end = static_cast<uint32_t>(found.file.start + found.file.text.size());
  return {{found.line_starts[line - 1]}, {line < found.line_starts.size() ? found.line_starts[line] - 1 : file_end}};
}

size_t Sources::entry_index(uint32_t offset) const {
  const auto after =
      std::ranges::upper_bound(entries_, offset, {}, [](const Entry& entry) { return entry.file.start; });
  require(after != entries_.begin(), "a source location is in no file");
  return after - entries_.begin() - 1;
}

}  // namespace tilec::support
