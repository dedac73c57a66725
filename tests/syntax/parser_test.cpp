#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "frontend/syntax/parse.h"

namespace tilec::syntax {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Writes an expression with every group in parentheses.
struct Printer {
  std::string print(const Expression* node) const { return node == nullptr ? "" : std::visit(*this, node->node); }

  std::string operator()(const auto&) const { return "?"; }
  std::string operator()(const Identifier& node) const { return std::string(node.name); }
  std::string operator()(const IntegerLiteral& node) const { return std::to_string(node.value); }
  std::string operator()(const Cast& node) const { return "cast(" + print(node.operand) + ")"; }
  std::string operator()(const Sizeof& node) const { return "sizeof(" + print(node.operand) + ")"; }
  std::string operator()(const Member& node) const {
    return fmt::format("{}.{}", print(node.operand), node.member.text);
  }
  std::string operator()(const Unary& node) const {
    const bool is_postfix = node.op == UnaryOperator::PostIncrement || node.op == UnaryOperator::PostDecrement;
    return is_postfix ? fmt::format("({}{})", print(node.operand), spelling(node.op))
                      : fmt::format("({}{})", spelling(node.op), print(node.operand));
  }
  std::string operator()(const Chain& node) const {
    std::string text = print(node.first);
    for (const Chain::Link& link : node.links) text += fmt::format(" {} {}", spelling(link.op), print(link.operand));
    return "(" + text + ")";
  }
  std::string operator()(const Range& node) const {
    return fmt::format("({} ... {})", print(node.begin), print(node.end));
  }
  std::string operator()(const Assignment& node) const {
    return fmt::format("({} {}= {})", print(node.target), node.op ? spelling(*node.op) : "", print(node.value));
  }
  std::string operator()(const Conditional& node) const {
    return fmt::format("({} ? {} : {})", print(node.condition), print(node.if_true), print(node.if_false));
  }
  std::string operator()(const MaskedDereference& node) const {
    return fmt::format("(*?{} {})", print(node.mask), print(node.pointer));
  }
  std::string operator()(const Call& node) const {
    std::vector<std::string> arguments;
    for (const Expression* argument : node.arguments) arguments.push_back(print(argument));
    return fmt::format("{}({})", print(node.callee), fmt::join(arguments, ", "));
  }
  std::string operator()(const Subscript& node) const {
    std::vector<std::string> entries;
    for (const SubscriptEntry& entry : node.entries) {
      const std::string slice = fmt::format("{}:{}:{}", print(entry.start), print(entry.stop), print(entry.step));
      entries.push_back(
          std::vector<std::string>{print(entry.index), slice, "newaxis", "+"}[static_cast<int>(entry.kind)]);
    }
    return fmt::format("{}[{}]", print(node.operand), fmt::join(entries, ", "));
  }
};

class ParserTest : public ::testing::Test {
 protected:
  const Tree& parse_file(const std::string& source) {
    return trees_.emplace_back(parse("k.tl", source, {.predeclared_types = {"half"}}));
  }
  const Function& function(const std::string& source) {
    const Tree& tree = parse_file(source);
    EXPECT_EQ(tree.diagnostics.render(), "");
    return *std::get<const Function*>(tree.file.at(tree.file.size() - 1)->node);
  }
  const std::vector<const Statement*>& statements(const std::string& text) {
    return std::get<Block>(function("void f() {\n" + text + "\n}").body->node).statements;
  }
  const Expression& last_expression(const std::string& text) {
    return *std::get<ExpressionStatement>(statements(text + ";").back()->node).expression;
  }
  std::string grouped(const std::string& text) { return Printer().print(&last_expression(text)); }
  const Declaration& declaration(const std::string& text) {
    return *std::get<const Declaration*>(statements(text).back()->node);
  }

 private:
  std::deque<Tree> trees_;
};

TEST_F(ParserTest, GroupsByPrecedence) {
  EXPECT_EQ(grouped("a || b && c | d ^ e & f == g < h << i + j * k @ l ... m"),
            "(a || (b && (c | (d ^ (e & (f == (g < (h << (i + (j * (k @ (l ... m))))))))))))");
  EXPECT_EQ(grouped("-a ... (int)b / 2"), "(((-a) ... cast(b)) / 2)");
  EXPECT_EQ(grouped("a = b <<= c ? d, e : f ? g : h"), "(a = (b <<= (c ? (d , e) : (f ? g : h))))");
  EXPECT_EQ(grouped("^*p++ @ ^b.c ^ d"), "(((^(*(p++))) @ (^b.c)) ^ d)");
  EXPECT_EQ(grouped("*?(m)p = a * *?(m)(q + 1)"), "((*?m p) = (a * (*?m (q + 1))))");
  EXPECT_EQ(grouped("sizeof(int) * sizeof a + sizeof(a)[0]"), "((sizeof() * sizeof(a)) + sizeof(a[0]))");
}

TEST_F(ParserTest, KeepsOperatorsOfOnePrecedenceInOneChain) {
  EXPECT_EQ(grouped("a - b * c / d + e - (f + g)"), "(a - (b * c / d) + e - (f + g))");
  EXPECT_EQ(grouped("(a + b) + c"), "((a + b) + c)");
}

TEST_F(ParserTest, ReadsEveryKindOfSubscriptEntry) {
  EXPECT_EQ(grouped("x[:, newaxis, +, +1, max, ^0, 1:, :2, ::3, a ? b : c : d]"),
            "x[::, newaxis, +, (+1), max, (^0), 1::, :2:, ::3, (a ? b : c):d:]");
  EXPECT_EQ(grouped("get_global_range[T](0)"), "get_global_range[T](0)");
}

TEST_F(ParserTest, TellsTypesFromValuesByScope) {
  EXPECT_EQ(grouped("(half)-1"), "cast((-1))");
  EXPECT_EQ(grouped("int half = (half)-1; (half)-1"), "(half - 1)");
  EXPECT_EQ(grouped("{ int half; } half* p; (half)-1"), "cast((-1))");
  EXPECT_EQ(grouped("for (int half = 0;;) if (half) half++; half* p; (half)-1"), "cast((-1))");
  EXPECT_EQ(grouped("typedef int A, B; struct S { S* next; }; (B)(S*)S(1, 2)"), "cast(cast(S(1, 2)))");
}

TEST_F(ParserTest, TakesNoForeignWordForReserved) {
  EXPECT_EQ(grouped("int in, and, class, constexpr const = 1, grid; @in and = class; in + grid"), "(in + grid)");
}

TEST_F(ParserTest, TakesAnUndeclaredNameForATypeWhereItMustBeOne) {
  for (const char* text : {"flaot x;", "flaot* x[4] = 0;", "const flaot* x;"}) {
    EXPECT_EQ(std::get<NamedType>(declaration(text).base.type).name.text, "flaot");
  }
}

TEST_F(ParserTest, GivesIntegerLiteralsTheTypesOfC) {
  const std::pair<const char*, IntegerLiteral> cases[] = {{"2147483647", {INT32_MAX, BasicType::Int}},
                                                          {"2147483648", {1UL << 31, BasicType::Long}},
                                                          {"0x80000000", {1UL << 31, BasicType::UInt}},
                                                          {"0x100000000", {1UL << 32, BasicType::Long}},
                                                          {"4294967296u", {1UL << 32, BasicType::ULong}},
                                                          {"0xFFFFFFFFFFFFFFFF", {UINT64_MAX, BasicType::ULong}},
                                                          {"017LLu", {15, BasicType::ULong}},
                                                          {"0b101l", {5, BasicType::Long}},
                                                          {"'\\377'", {UINT64_MAX, BasicType::Int}},
                                                          {"0", {0, BasicType::Int}}};
  for (const auto& [text, expected] : cases) {
    const auto& literal = std::get<IntegerLiteral>(last_expression(text).node);
    EXPECT_EQ(literal.value, expected.value) << text;
    EXPECT_EQ(literal.type, expected.type) << text;
  }
}

TEST_F(ParserTest, RoundsFloatingLiteralsOnce) {
  const auto value = [&](const char* text) { return std::get<FloatLiteral>(last_expression(text).node).value; };
  EXPECT_EQ(value("0.1"), 0.1);
  EXPECT_EQ(value("0x1.8p-1f"), 0.75);
  EXPECT_EQ(value("4.9e-324"), 4.9e-324);
  // Just above a tie between two floats; through a double it would become the tie, and round down.
  EXPECT_EQ(value("1.00000005960464477539062500001f"), 0x1.000002p0);
}

TEST_F(ParserTest, JoinsAndDecodesStrings) {
  EXPECT_EQ(std::get<StringLiteral>(last_expression(R"("a\tb\x41" "1\1011\u00e9\"")").node).value, "a\tbA1A1é\"");
}

TEST_F(ParserTest, ReadsTypeWordsAndSpecifiersInAnyOrder) {
  EXPECT_EQ(std::get<BasicType>(declaration("long const unsigned long int x;").base.type), BasicType::ULong);
  EXPECT_EQ(std::get<BasicType>(declaration("unsigned align(sizeof(long)) char* x;").base.type), BasicType::UChar);
  const Declaration& found = declaration("const half read_only * restrict * p[2, 3][4] __aligned(16) = 0, q;");
  const Declarator& first = found.declarators.at(0).declarator;
  EXPECT_EQ(found.base.specifiers.size(), 2U);
  EXPECT_EQ(first.pointers.at(0).specifiers.at(0).kind, Specifier::Kind::Restrict);
  EXPECT_EQ(first.shape.size(), 3U);
  EXPECT_EQ(first.trailing.at(0).kind, Specifier::Kind::Align);
  EXPECT_TRUE(found.declarators.at(1).declarator.pointers.empty());
}

TEST_F(ParserTest, ReadsParametersAndTheGrid) {
  EXPECT_TRUE(function("int f(void);").parameters.empty());
  const Function& found = function("kernel void k(void*, half half, auto& a[2], int n = 4) grid(n, 2) {}");
  ASSERT_EQ(found.parameters.size(), 4U);
  EXPECT_EQ(found.parameters[1].declarator.name.text, "half");
  EXPECT_TRUE(found.parameters[2].declarator.is_reference);
  EXPECT_NE(found.parameters[3].default_value, nullptr);
  EXPECT_EQ(found.grid->extents.size(), 2U);
}

TEST_F(ParserTest, FlattensElseIfAndGivesElseToTheNearestIf) {
  const If& outer = std::get<If>(statements("if (a) x; else if (b) y; else if (c) if (d) z; else w;").at(0)->node);
  ASSERT_EQ(outer.arms.size(), 3U);
  EXPECT_EQ(outer.otherwise, nullptr);
  EXPECT_NE(std::get<If>(outer.arms[2].body->node).otherwise, nullptr);
}

TEST_F(ParserTest, AttachesAnUnrollHintToItsLoop) {
  const Loop& loop = std::get<Loop>(statements("#pragma unroll 2 * 2\nstatic for (;;) {}").at(0)->node);
  EXPECT_EQ(loop.kind, Loop::Kind::StaticFor);
  EXPECT_EQ(Printer().print(loop.unroll->count), "(2 * 2)");
}

TEST_F(ParserTest, GoesOnAfterErrorsAndKeepsTheNamesThatItSkipped) {
  const Tree& tree =
      parse_file("void f() {\n int a = ;\n a = 1;\n if (a +) { a = * ; }\n}\nvoid g(int +) { 1 1; }\nint h();");
  std::vector<int> lines;
  for (const auto& found : tree.diagnostics.all()) lines.push_back(tree.sources().position(found.range.begin).line);
  EXPECT_THAT(lines, ElementsAre(2, 4, 4, 6, 6));
  ASSERT_EQ(tree.file.size(), 3U);
  const auto& body = std::get<Block>(std::get<const Function*>(tree.file[0]->node)->body->node).statements;
  ASSERT_EQ(body.size(), 3U);
  EXPECT_THAT(std::get<Invalid>(body[0]->node).names, Contains("a"));
  EXPECT_THAT(std::get<Invalid>(tree.file[1]->node).names, ElementsAre("g"));
}

TEST(Library, SharesItsTypesButNotItsMacros) {
  const ParseOptions options{.macros = {{"x", "+"}}, .library = {{"library.tl", "#define M +\nstruct S { int x; };"}}};
  const Tree tree = parse("k.tl", "int M = (S*)0;", options);
  EXPECT_EQ(tree.diagnostics.render(), "");
  EXPECT_TRUE(tree.sources().is_library(tree.library.at(0)->range.begin));
  EXPECT_FALSE(tree.sources().is_library(tree.file.at(0)->range.begin));
}

std::string repeat(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

std::string report_for(const std::string& source, const ParseOptions& options = {}) {
  return parse("k.tl", source, options).diagnostics.render();
}

TEST(Limits, NestingGoesTo256AndNoFurther) {
  struct Nest {
    std::string_view before, open, inside, close, after;
  };
  const Nest nests[] = {
      {"void f() {", "(", "1", ")", "; }"},
      {"void f() {", "g(", "1", ")", "; }"},
      {"void f() {", "x[", "1", "]", "; }"},
      {"void f() {", "{", "", "}", "}"},
      {"void f() {", "if (1) ", ";", "", "}"},
      {"void f() {", "while (1) {", "", "}", "}"},
      {"void f() {", "!", "1", "", "; }"},
      {"void f() {", "1 ? 2 : ", "3", "", "; }"},
      {"#define F(x) x\nint a = ", "F(", "1", ")", ";"},
      {"#if ", "(", "1", ")", "\n#endif"},
  };
  for (const Nest& nest : nests) {
    const auto source = [&](int depth) {
      return fmt::format("{}{}{}{}{}", nest.before, repeat(nest.open, depth), nest.inside, repeat(nest.close, depth),
                         nest.after);
    };
    EXPECT_EQ(report_for(source(256)), "") << nest.open;
    EXPECT_THAT(report_for(source(257)), HasSubstr("limit of 256")) << nest.open;
  }
}

TEST(Limits, OperatorsInsideTypesCountTowardsNesting) {
  const std::string level = repeat("!", 100) + "sizeof(int[";
  EXPECT_THAT(report_for("int a = " + repeat(level, 3) + "1" + repeat("])", 3) + ";"), HasSubstr("limit of 256"));
}

TEST(Limits, FlatChainsAreNotNesting) {
  EXPECT_EQ(report_for("void f() { x = 1" + repeat(" + 2 * 3, 4", 50000) + "; if (x) ;" +
                       repeat("else if (x) ;", 50000) + "}"),
            "");
}

TEST(Limits, AFileThatIncludesItselfIsStopped) {
  EXPECT_THAT(report_for("#include \"a\"", {.includes = {{"a", "#include \"a\"\n#include \"a\""}}}),
              HasSubstr("includes nest deeper than the limit of 256"));
}

TEST(Limits, WorkThatLeavesNoTokensIsBoundedToo) {
  const std::string paste = "#define JOIN(a, b) a ## b\n#define TWICE(a) JOIN(a, a)\n";
  EXPECT_THAT(report_for(paste + repeat("TWICE(", 40) + "x" + repeat(")", 40)), HasSubstr("16 MiB"));

  ParseOptions options{.includes = {{"0", ""}}};
  for (int level = 1; level <= 40; ++level) {
    options.includes[std::to_string(level)] = repeat(fmt::format("#include \"{}\"\n", level - 1), 2);
  }
  EXPECT_THAT(report_for("#include \"40\"", options), HasSubstr("16 MiB"));
}

}  // namespace
}  // namespace tilec::syntax
