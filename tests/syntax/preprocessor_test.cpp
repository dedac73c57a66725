#include "frontend/syntax/preprocessor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/parse.h"

namespace tilec::syntax {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

/// The tokens with a space between each two, or the diagnostics if there are any.
std::string expand(std::string_view source, const ParseOptions& options = {}) {
  Storage storage;
  support::Diagnostics diagnostics(storage.sources);
  Budget budget(diagnostics);
  Includes includes(options, storage.sources, budget, diagnostics);
  Preprocessed result =
      preprocess(includes.add_main_file("k.tl", source), options.macros, includes, storage, budget, diagnostics);
  if (!diagnostics.all().empty()) return diagnostics.render();
  result.tokens.pop_back();
  std::string text;
  for (const Token& token : result.tokens) text += (text.empty() ? "" : " ") + std::string(token.text);
  return text;
}

bool holds(const std::string& condition) {
  const std::string result = expand("#define ONE 1\n#if " + condition + "\nyes\n#else\nno\n#endif\n");
  EXPECT_TRUE(result == "yes" || result == "no") << result;
  return result == "yes";
}

TEST(Lexer, ANumberEndsBeforeARange) {
  EXPECT_EQ(expand("0...N 1.5...2 0x1f...1e+3 1. .5 1e-3f"), "0 ... N 1.5 ... 2 0x1f ... 1e+3 1. .5 1e-3f");
}

TEST(Lexer, TakesTheLongestPunctuator) { EXPECT_EQ(expand("a+++b<<=c->d<:e:>"), "a ++ + b <<= c -> d [ e ]"); }

TEST(Lexer, SplicesLinesAnywhere) {
  EXPECT_EQ(expand("ab\\\ncd /\\\n/ comment \\\n more\n+\\\r\n= __LINE__"), "abcd += 6");
}

TEST(Lexer, CommentsAndOddSpacesSeparateTokens) {
  using std::string_view_literals::operator""sv;
  EXPECT_EQ(expand("a/***\0\xFF**/b\fc\xC2\xA0"
                   "d \"/* e */\" // f"sv),
            "a b c d \"/* e */\"");
}

TEST(Macros, AreRescannedButNeverWithinThemselves) {
  EXPECT_EQ(expand("#define a b + 1\n#define b a * 2\na b"), "a * 2 + 1 b + 1 * 2");
  EXPECT_EQ(expand("#define id(x) x\n#define self self + 1\nid(id(self)) id(id)(1)"), "self + 1 id ( 1 )");
  EXPECT_EQ(expand("#define f(x) x + g\n#define g(x) f(x)\nf(1)(2)(3)"), "1 + 2 + g ( 3 )");
}

TEST(Macros, TakeArgumentsOnlyBeforeAParenthesis) {
  EXPECT_EQ(expand("#define f(x) [x]\n#define g (x)\nf + f\n(1) g f()"), "f + [ 1 ] ( x ) [ ]");
}

TEST(Macros, KeepCommasInsideParenthesesAndSquareBrackets) {
  EXPECT_EQ(expand("#define second(a, b) b\nsecond(x[:, 1], f(1, 2)) second((a[), b)"), "f ( 1 , 2 ) b");
}

TEST(Macros, PasteUnexpandedArgumentsAndEmptyOnes) {
  const std::string macros =
      "#define N 1\n#define xN 7\n#define cat(a, b) a ## b\n#define three(a, b, c) a ## b ## c\n";
  EXPECT_EQ(expand(macros + "cat(x, N) cat(N, ) cat(, ) cat(a b, c d) cat(<, <=)"), "7 1 a bc d <<=");
  EXPECT_EQ(expand(macros + "three(1, , 3) three(, , 3) q three(, 2, ) three(, , )"), "13 3 q 2");
}

TEST(Macros, StringizeAsWritten) {
  const std::string macros = "#define N 4\n#define text(x) #x\n#define value(x) text(x)\n";
  EXPECT_EQ(expand(macros + "text( N  +/**/(1) ) value(-N) text(\"a\\n\" '\"') text()"),
            R"x("N + (1)" "-4" "\"a\\n\" '\"'" "")x");
}

TEST(Macros, TakeAnyNumberOfArguments) {
  EXPECT_EQ(expand("#define f(a, ...) a(__VA_ARGS__) #__VA_ARGS__\nf(g, 1, 2) f(h)"), R"(g ( 1 , 2 ) "1, 2" h ( ) "")");
  EXPECT_EQ(expand("#define f(a, ...) (a, ## __VA_ARGS__)\nf(1) f(1, 2)"), "( 1 ) ( 1 , 2 )");
  EXPECT_EQ(expand("#define f(a, ...) (a __VA_OPT__(, (0),) __VA_ARGS__)\nf(1) f(1, 2)"), "( 1 ) ( 1 , ( 0 ) , 2 )");
}

TEST(Macros, MayBeKeywordsAndComeFromOptions) {
  EXPECT_EQ(expand("#define float half\nfloat A B(2)\n#undef A\nA", {.macros = {{"A"}, {"B(x)", "x\n+ x"}}}),
            "half 1 2 + 2 A");
}

TEST(Macros, GiveTheFileAndLineOfTheirUse) {
  EXPECT_EQ(expand("#define HERE __FILE__ __LINE__\nHERE\n#line 40 \"a\\\\b\"\nHERE\n#line 7\n\nHERE"),
            R"("k.tl" 2 "a\\b" 40 "a\\b" 8)");
}

TEST(Conditions, ComputeAsCDoesIn64Bits) {
  for (const char* condition :
       {"1 + 2 * 3 == 7", "-1 > 0u", "-1 < 0xFFFFFFFF", "-7 / 2 == -3 && -7 % 2 == -1", "-8 >> 1 == -4", "1 << 40 > 0",
        "(1 ? -1 : 0u) > 0", "'a' == 97", "1 || 1 / 0", "0 ? 1 / 0 : 1", "(6 & 3 | 8 ^ 1) == 11", "~0 == -1", "true",
        "2 >= 2 && 2 <= 2 && 1 != 2", "defined ONE && defined(ONE) && !defined TWO && defined __LINE__", "ONE > TWO"}) {
    EXPECT_TRUE(holds(condition)) << condition;
    EXPECT_FALSE(holds(std::string("!(") + condition + ")")) << condition;
  }
}

TEST(Conditions, PickOneGroupAndIgnoreWhatIsInTheOthers) {
  EXPECT_EQ(expand("#if 0\n#if 1/0\na\n#else junk\nb\n#endif\n#bad é '\n#elif 1\nc\n#elif 1/0\nd\n#else\ne\n#endif"),
            "c");
}

TEST(Conditions, RecordTheNamesThatWereNotMacros) {
  const Tree tree = parse("k.tl", "#if __CPU__ && TM > 1\n#elif defined TN\n#endif\n#ifdef TK\n#endif", {});
  std::vector<std::string_view> names;
  for (const Name& name : tree.undefined_in_conditions) names.push_back(name.text);
  EXPECT_THAT(names, ElementsAre("TM", "TN", "TK"));
}

TEST(Pragmas, UnrollGoesOnWithItsCountExpanded) {
  EXPECT_EQ(expand("#define N 4\n#pragma unroll N\nfor"), "#pragma unroll 4 \n for");
  EXPECT_EQ(expand("#define N 4\n_Pragma(\"unroll N\") for"), "#pragma unroll 4 \n for");
}

class IncludesTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = ::testing::TempDir() + "includes-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string write(const std::string& name, std::string_view text) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
    return folder / name;
  }

  std::filesystem::path folder;
};

TEST_F(IncludesTest, SearchBesideTheIncluderOnlyForQuotes) {
  write("first/b.h", "from_path");
  write("second/a.h", "#include \"b.h\"\n#include <b.h>\n");
  write("second/b.h",
        "\xEF\xBB\xBF"
        "from_beside");
  EXPECT_EQ(expand("#define NAME <a.h>\n#include NAME", {.include_directories = {folder / "first", folder / "second"}}),
            "from_beside from_path");
}

TEST_F(IncludesTest, PragmaOnceKnowsAFileByAnyPath) {
  const std::string header = write("inner/a.h", "#pragma once\nconst int A = 1;");
  const Tree tree = parse(folder / "k.tl", "#include \"inner/a.h\"\n#include \"inner/../inner/a.h\"", {});
  EXPECT_EQ(tree.file.size(), 1U);
  EXPECT_THAT(tree.files_read, ElementsAre(header));
}

TEST_F(IncludesTest, ReadNoFileIfNotAllowed) {
  const std::string source = "#include \"" + write("a.h", "") + "\"";
  EXPECT_TRUE(parse("k.tl", source, {}).complete);
  EXPECT_FALSE(parse("k.tl", source, {.read_files = false}).complete);
}

TEST(Includes, ComeFromMemoryAndFromTheLibrary) {
  const ParseOptions options{.includes = {{"dir/a.h", "a\n#include \"b.h\""}, {"dir/b.h", "b"}},
                             .library_headers = {{"cuda.tl", "c"}}};
  EXPECT_EQ(expand("#include \"dir/a.h\"\n#include <cuda.tl>\n#include <dir/b.h>", options), "a b c b");
}

TEST(Includes, CloseTheirOwnConditions) {
  EXPECT_THAT(expand("#include \"a.h\"\n", {.includes = {{"a.h", "\n#if 1"}}}), StartsWith("a.h:2:2: error"));
}

TEST(Digest, DependsOnTheTokensAlone) {
  const auto digest = [](std::string_view source) { return parse("k.tl", source, {}).token_digest; };
  EXPECT_EQ(digest("const int A = 1;"), digest("#define ONE 1\nconst  int A=ONE; // one"));
  EXPECT_NE(digest("const int A = 1;"), digest("const int A = 2;"));
  EXPECT_NE(digest("int a = + +b;"), digest("int a = ++b;"));
}

}  // namespace
}  // namespace tilec::syntax
