// The examples of docs/language.md.
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "ir/verifier.h"

namespace tilec {
namespace {

struct Example {
  /// Led by a `#line`, so that a diagnostic gives its place on the page.
  std::string source;
  std::string without_mistakes;
  std::vector<int> error_lines;
};

std::vector<Example> examples() {
  std::ifstream page(TILEC_SOURCE_DIR "/docs/language.md");
  std::vector<Example> found;
  bool inside = false;
  int number = 0;
  for (std::string line; std::getline(page, line);) {
    ++number;
    if (line.starts_with("```")) {
      inside = line == "```c";
      const std::string start = "#line " + std::to_string(number + 1) + "\n";
      if (inside) found.push_back({start, start});
    } else if (inside) {
      const bool is_mistake = line.ends_with("// error");
      found.back().source += line + "\n";
      found.back().without_mistakes += is_mistake ? "\n" : line + "\n";
      if (is_mistake) found.back().error_lines.push_back(number);
    }
  }
  EXPECT_GE(found.size(), 10U);
  return found;
}

TEST(Reference, EachExampleGivesAKernelAndNoDiagnostic) {
  for (const Example& example : examples()) {
    const frontend::Program program("language.md", example.without_mistakes, {});
    const frontend::Compilation compilation = program.instantiate_all({});
    EXPECT_EQ(compilation.diagnostics.render(), "");
    EXPECT_FALSE(compilation.functions.empty()) << example.source;
    for (const ir::Function& function : compilation.functions) ir::verify(function, ir::Dialect::Stable);
  }
}

TEST(Reference, JustTheMarkedLinesAreErrors) {
  for (const Example& example : examples()) {
    const frontend::Program program("language.md", example.source, {});
    const support::Diagnostics diagnostics = program.check({}).diagnostics;
    std::vector<int> lines;
    for (const support::Diagnostic& diagnostic : diagnostics.all()) {
      lines.push_back(diagnostics.sources().position(diagnostic.range.begin).line);
    }
    EXPECT_EQ(lines, example.error_lines) << diagnostics.render();
  }
}

}  // namespace
}  // namespace tilec
