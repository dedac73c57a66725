#include "tools/tilec/depfile.h"

#include <set>
#include <string_view>

namespace tilec::tool {
namespace {

std::string escape(std::string_view path) {
  std::string text;
  for (const char c : path) {
    if (c == ' ' || c == '\t' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

std::string make_rule(const std::vector<std::string>& outputs, const std::string& source,
                      const std::vector<std::string>& included) {
  std::string rule;
  for (const std::string& output : outputs) rule += (rule.empty() ? "" : " ") + escape(output);
  rule += ':';
  if (source != "-") rule += " " + escape(source);
  for (const std::string& file : std::set(included.begin(), included.end())) {
    if (file != source) rule += " \\\n  " + escape(file);
  }
  return rule + '\n';
}

}  // namespace tilec::tool
