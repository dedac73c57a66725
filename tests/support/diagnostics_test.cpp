#include "support/diagnostics.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/render.h"
#include "support/spelling.h"

namespace tilec::support {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TILEC_DECLARE_DIAGNOSTIC(kWrong, Error, "cannot use {}")
TILEC_DECLARE_DIAGNOSTIC(kDoubtful, Warning, "doubtful")
TILEC_DECLARE_DIAGNOSTIC(kHint, Note, "try {{{}}}")

class DiagnosticsTest : public ::testing::Test {
 protected:
  void load(std::string_view bytes) { file = &sources.add_file("k.tl", decode_source(bytes)); }
  SourceRange at(std::string_view text, uint32_t expansion = 0) const {
    const auto offset = static_cast<uint32_t>(file->start + file->text.find(text));
    return {{offset, expansion}, {static_cast<uint32_t>(offset + text.size()), expansion}};
  }

  Sources sources;
  Diagnostics diagnostics{sources};
  const Sources::File* file = nullptr;
};

TEST_F(DiagnosticsTest, ShowsTheLineWithCaretUnderlinesAndNotes) {
  load("\n  bool m = ka < K && rows < M;\n");
  diagnostics.report(kWrong, at("&&"), "this").underline(at("ka < K")).underline(at("rows < M")).note(kHint, 1);
  EXPECT_EQ(diagnostics.render(),
            "k.tl:2:19: error: cannot use this\n"
            "    2 |   bool m = ka < K && rows < M;\n"
            "      |            ~~~~~~ ^~ ~~~~~~~~\n"
            "note: try {1}\n");
}

TEST_F(DiagnosticsTest, ColumnsCountCharactersAndControlsAreNotShown) {
  load("/* größe \033 */\tx");
  diagnostics.report(kWrong, at("x"), "\033");
  EXPECT_EQ(diagnostics.render(),
            "k.tl:1:15: error: cannot use ?\n"
            "    1 | /* größe ? */ x\n"
            "      |               ^\n");
}

TEST_F(DiagnosticsTest, CutsALongLineAroundTheCaret) {
  load(std::string(5000, 'a') + " x " + std::string(5000, 'b'));
  diagnostics.report(kWrong, at("x"), std::string(5000, 'c'));
  const std::string text = diagnostics.render();
  EXPECT_LT(text.size(), 500U);
  const size_t line = text.find("    1 | ...a");
  const size_t marks = text.find("      | ");
  EXPECT_EQ(text.find(" x ") + 1 - line, text.find('^') - marks);
  EXPECT_THAT(text, HasSubstr("b...\n"));
}

TEST_F(DiagnosticsTest, PointsAtAMacrosUseAndThenIntoItsDefinition) {
  load("#define WRAP(v) v % 16\nWRAP(x)\n");
  diagnostics.report(kWrong, at("%", sources.add_expansion({"WRAP", at("WRAP(x)")})), "%");
  EXPECT_THAT(diagnostics.render(), StartsWith("k.tl:2:1: error"));
  EXPECT_THAT(diagnostics.render(), HasSubstr("k.tl:1:19: note: in expansion of macro 'WRAP'"));
}

TEST_F(DiagnosticsTest, GivesEachOnceInSourceOrder) {
  load("a\nb\n");
  for (const char* name : {"b", "a", "b"}) diagnostics.report(kWrong, at(name), name);
  EXPECT_EQ(diagnostics.error_count(), 2);
  EXPECT_THAT(diagnostics.render(), StartsWith("k.tl:1:1"));
}

TEST_F(DiagnosticsTest, HaltsAtTheErrorAfterTheHundredth) {
  load("a");
  for (int count = 0; count < 100; ++count) diagnostics.report(kWrong, at("a"), count);
  EXPECT_THROW(diagnostics.report(kWrong, at("a"), "more"), Halt);
  EXPECT_EQ(diagnostics.error_count(), 100);
  EXPECT_THAT(diagnostics.render(), EndsWith("note: stopped after 100 errors\n"));
}

TEST_F(DiagnosticsTest, WarningsFailAndHaveColorOnlyOnRequest) {
  load("a");
  diagnostics.report(kDoubtful, at("a"));
  EXPECT_FALSE(diagnostics.failed(false));
  EXPECT_TRUE(diagnostics.failed(true));
  EXPECT_THAT(diagnostics.render(), StartsWith("k.tl:1:1: warning: doubtful\n"));
  EXPECT_THAT(diagnostics.render({.warnings_are_errors = true}), StartsWith("k.tl:1:1: error: doubtful [-Werror]\n"));
  EXPECT_THAT(diagnostics.render(), Not(HasSubstr("\033")));
  EXPECT_THAT(diagnostics.render({.color = true}), HasSubstr("\033[1;35mwarning: "));
}

TEST(SourceError, IsShownWithItsLineIfTheSourceHasIt) {
  const SourceError error("k.tl", 2, 3, "too large");
  EXPECT_EQ(render(error, "a\r\né b\r\n"), "k.tl:2:3: error: too large\n    2 | é b\n      |   ^\n");
  EXPECT_EQ(render(error, "a\n"), "k.tl:2:3: error: too large\n");
}

TEST(DecodeSource, GivesUtf8WithPlainLineEnds) {
  using std::string_view_literals::operator""sv;
  EXPECT_EQ(decode_source("\xEF\xBB\xBFx\r\ny\rz\n\r"), "x\ny\nz\n\n");
  EXPECT_EQ(decode_source("\xFF\xFEx\0\r\0\n\0\x0A\x01\x3D\xD8\x80\xDE"sv), "x\n\u010A\U0001F680");
  EXPECT_EQ(decode_source("\xFE\xFF\0x\xD8\x3D\0y\0"sv), "x\uFFFDy\uFFFD");
}

TEST(SuggestSpelling, PicksTheNearestNameIfOneIsNear) {
  const std::vector<std::string_view> names = {"x", "float", "get_num_programs", "get_program_id", "BLOCK_SIZE"};
  EXPECT_EQ(suggest_spelling("get_progam_id", names), "get_program_id");
  EXPECT_EQ(suggest_spelling("flaot", names), "float");
  EXPECT_EQ(suggest_spelling("block_size", names), "BLOCK_SIZE");
  EXPECT_EQ(suggest_spelling("y", names), std::nullopt);
  EXPECT_EQ(suggest_spelling("unheard_of", names), std::nullopt);
}

}  // namespace
}  // namespace tilec::support
