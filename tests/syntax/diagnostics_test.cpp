#include "frontend/syntax/diagnostics.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/parse.h"

namespace tilec::syntax {
namespace {

constexpr std::string_view kCaret = "¦";

/// A source with one mistake. It must draw one diagnostic, at the caret: these kinds, as the message and its notes.
struct Case {
  std::vector<std::string_view> kinds;
  std::string source;
  std::string_view mentions;
};

std::string body(std::string_view statements) {
  return "struct Pair { int a, b; };\nkernel void k(int* X, int n) {\n  " + std::string(statements) +
         "\n  X[0] = n;\n}\nkernel void other(int* X) {}\n";
}

std::string repeat(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

std::vector<Case> character_cases() {
  return {
      {{"kBinaryFile"}, std::string("i¦\0n\0t\0", 8)},
      {{"kNotUtf8"},
       body("int gr¦\xF6\xDF"
            "e = 1;"),
       "0xF6"},
      {{"kNonAscii"}, body("X[¦α] = 1;"), "U+03B1"},
      {{"kNonAscii"}, "#define UNUSED ¦é\n"},
      {{"kNonAscii", "kLookAlike"}, body("n = n ¦− 1;"), "minus"},
      {{"kNonAscii", "kLookAlike"}, body("printf(¦“go”);")},
      {{"kNonAscii", "kInvisible"}, body("n¦\u200B = 1;")},
      {{"kControlCharacter"}, body("n = ¦\x1B 1;")},
      {{"kOpenComment"}, body("n = ¦/* to do")},
      {{"kOpenComment"}, "#if 1\n¦/* to do\n#endif\n"},
      {{"kOpenQuote"}, body("printf(¦\"%d, n);")},
      {{"kBadNumber"}, body("n = ¦12px;")},
      {{"kBadNumber"}, body("n = ¦0x1.8;")},
      {{"kBadNumber"}, body("n = ¦1e+;")},
      {{"kBadNumber", "kAdvice"}, body("X[¦0..n] = 1;"), "three periods"},
      {{"kBadNumber", "kDidYouMean"}, body("n = ¦2f;"), "2.0f"},
      {{"kOctalDigit"}, body("n = ¦089;")},
      {{"kIntegerTooLarge"}, body("n = ¦18446744073709551616;")},
      {{"kIntegerIsUnsigned"}, body("n = ¦9223372036854775808;")},
      {{"kFloatOutOfRange"}, body("n = ¦1e39f;"), "infinity"},
      {{"kFloatOutOfRange"}, body("n = ¦1e-999;"), "zero"},
      {{"kBadCharacterLiteral"}, body("printf(¦'text');")},
      {{"kBadEscape"}, body("printf(¦\"\\x100\");")},
      {{"kUnknownEscape"}, body("printf(¦\"\\d\");")},
  };
}

std::vector<Case> directive_cases() {
  return {
      {{"kUnknownDirective", "kDidYouMean"}, "#¦defne A 1\n", "#define"},
      {{"kUnknownDirective", "kAdvice"}, "# ¦what's this for\n"},
      {{"kErrorDirective"}, "#¦error pick   one, don't guess\n", "pick one, don't guess"},
      {{"kWarningDirective"}, "#¦warning größe\n", "größe"},
      {{"kExtraTokens"}, "#if 1\n#endif ¦GUARD\n"},
      {{"kUnknownPragma"}, "#pragma ¦omp parallel\n"},
      {{"kUnrollWithoutLoop"}, body("#pragma ¦unroll 4")},
      {{"kBadPragmaOperator"}, "¦_Pragma(unroll)"},
      {{"kBadLineDirective"}, "#¦line 0x10\n"},
      {{"kWithoutIf"}, "#¦endif\n"},
      {{"kAfterElse"}, "#if 0\n#else\n#¦elif 1\n#endif\n"},
      {{"kMissingEndif"}, "#¦ifndef GUARD\n" + body("")},
      {{"kMissingEndif"}, body("#¦if 0")},
      {{"kBadCondition"}, "#if 1 ¦2\n#endif\n"},
      {{"kBadCondition"}, "#if (1¦\n#endif\n"},
      {{"kBadCondition"}, "#if ¦1.5\n#endif\n"},
      {{"kBadCondition"}, "#if defined¦\n#endif\n"},
      {{"kConditionCall"}, "#if ¦sizeof(int) == 4\n#endif\n"},
      {{"kConditionUndefined"}, "#if 1 ¦/ 0\n#endif\n"},
      {{"kConditionUndefined"}, "#if 1 ¦<< 64\n#endif\n"},
      {{"kBadInclude"}, "#¦include sizes.h\n"},
      {{"kIncludeNotFound"}, "#include ¦\"nowhere.h\"\nSIZE x;", "nowhere.h"},
      {{"kIncludeNotFound"}, "#include ¦\"/\"\n"},
      {{"kIncludeNotFound", "kNoHeaderNeeded"}, "#include ¦<math.h>\n"},
      {{"kIncludeNotFound", "kCudaHeader"}, "#include ¦<cuda_runtime.h>\n"},
      // A file of sysfs is shorter than its size says, so even root cannot read it whole.
      {{"kIncludeUnreadable"}, "#include ¦\"/sys/devices/system/cpu/online\"\n"},
      {{"kMacroNameExpected"}, "#define ¦1 2\n"},
      {{"kMacroNameExpected"}, "#¦ifdef\n#endif\n"},
      {{"kReservedMacroName"}, "#undef ¦__LINE__\n"},
      {{"kBadMacroParameters"}, "#define F(a ¦b) a\n" + body("n = F(1, 2);")},
      {{"kRepeatedMacroParameter"}, "#define F(a, ¦a) a\n"},
      {{"kStringizeNeedsParameter"}, "#define F(a) ¦#b\n"},
      {{"kPasteAtEnd"}, "#define F(a) a ¦##\n"},
      {{"kNotVariadic"}, "#define F(a) ¦__VA_ARGS__\n"},
      {{"kBadVariadicOption"}, "#define F(...) ¦__VA_OPT__ x\n"},
      {{"kMacroRedefined", "kMacroDefinedHere"}, "#define A 1\n#define A  1\n#define ¦A 2\n"},
      {{"kOpenMacroCall"}, "#define F(a) a\n" + body("n = ¦F(1;")},
      {{"kMacroArgumentCount", "kMacroDefinedHere"}, "#define F(a, b) int a\n" + body("¦F(x) = 1;")},
      {{"kBadPaste"}, "#define F(a, b) a ## b\n" + body("n = ¦F(1, +);")},
      {{"kDefinesMetaparameter"}, "const tunable int ¦FROM_OPTION = {1, 2};\n", "--set"},
  };
}

std::vector<Case> grammar_cases() {
  return {
      {{"kExpected"}, body("n = n + ¦;"), "an expression"},
      {{"kExpected"}, body("n = n ¦n;"), "';'"},
      {{"kExpected"}, body("n = n ? 1 ¦;"), "':'"},
      {{"kExpected"}, body("int ¦3;"), "a name"},
      {{"kExpected"}, body("if (n > ¦) { n = 1; } else { n = 2; }")},
      {{"kExpected"}, body("if (n) n = ¦; else n = 2;")},
      {{"kExpected"}, body("for (int i = 0; i < n¦) { X[i] = 0; }"), "';'"},
      {{"kExpected"}, body("int w[2] = {1 ¦2};"), "'}'"},
      {{"kExpected"}, "struct S { int a ¦b; int c; };\n"},
      {{"kExpected", "kToMatch"}, body("n = (n + 1 * 2¦;"), "')'"},
      {{"kExpected", "kToMatch"}, body("X[min(n, 1) = 2¦;"), "']'"},
      {{"kExpected", "kToMatch"}, body("if (n > 1 ¦{ n = 1; }")},
      {{"kExpected", "kToMatch"}, "kernel void k(int* X ¦int n) grid(n) { X[0] = n; }\n"},
      {{"kExpected", "kToMatch"}, "kernel void k(int* X, int n ¦{ X[0] = n; }\n"},
      {{"kExpectedAfter"}, body("n = n * 2¦"), "';'"},
      {{"kExpectedAfter"}, body("if (n) { n = 1¦ }")},
      {{"kExpectedAfter"}, body("if (n) n = 1¦\n  else n = 2;")},
      {{"kExpectedAfter"}, "const int A = 1¦\nconst int B = 2;\n"},
      {{"kExpectedAfter"}, "struct S { int a¦ };\n"},
      {{"kExpectedAfter"}, "struct S { int a; }¦\nkernel void k(S* P) {}\n"},
      {{"kExpectedAfter"}, "struct S { int a; }¦\nS make() { return S(1); }\n"},
      {{"kExpectedAfter"}, "struct S { int a; }¦\n"},
      {{"kUnexpected"}, body("n = n + 1¦);")},
      {{"kUnexpected"}, body("n = ¦$n;")},
      {{"kUnexpected", "kAdvice"}, body("n = 1; ¦# set it\n  ;"), "'//'"},
      {{"kUnexpected", "kAdvice"}, body("n = 1 ¦if n else 2;"), "c ? a : b"},
      {{"kUnexpected", "kAdvice"}, body("if ¦n > 1: n = 2;"), "parentheses"},
      {{"kUnexpected", "kAdvice"}, body("int w[2] = ¦[1, 2];"), "braces"},
      {{"kUnexpected", "kAdvice"}, body("int w[2] = {¦};"), "empty"},
      {{"kUnexpected", "kAdvice"}, body("int¦& r = n;"), "reference"},
      {{"kUnexpected", "kAdvice"}, body("X[0 ... 2 ¦... 4] = 0;")},
      {{"kUnexpected", "kAdvice"}, "void f(int X[¦]) {}\n", "pointer"},
      {{"kUnclosedBrace"}, "kernel void k(int* X) ¦{\n  *X = 1;\n"},
      {{"kUnclosedBrace", "kBraceBelongsHere"}, body("if (n) ¦{\n    n = 1;\n}\nvoid f() {")},
      {{"kUnclosedBrace", "kBraceBelongsHere"}, body("int w[2] = ¦{1, 2;")},
      {{"kUnclosedBrace", "kBraceBelongsHere"}, "void f(int* X,\n       int n) ¦{\n  *X = n;\nvoid g() {\n}\n"},
      {{"kUnopenedBrace"}, body("if (n)\n    n = 1;\n  ¦}")},
      {{"kUnopenedBrace"}, "void f() {}¦}\n"},
      {{"kUnopenedBrace"}, body("n = n ¦} + 1;")},
      {{"kUnopenedBrace"}, body("@n n = 1; n = 2; ¦}")},
      {{"kUnexpected"}, body("n = n ¦{ + 1;")},
      {{"kExpectedAfter"}, "kernel void k(int* X)¦\n  *X = 1;\n}\n", "'{'"},
      {{"kExpected", "kToMatch"}, "kernel void k(int* X¦; int n) { *X = n; }\n"},
      {{"kExpected", "kToMatch"}, body("n = min(n¦; 1);")},
      {{"kExpected"}, body("int half = n / ¦; half *= 2;")},
      {{"kExpected"}, body("X[¦] = 1;"), "an expression"},
      {{"kElseWithoutIf"}, body("if (n); n = 1; ¦else n = 2;")},
      {{"kReservedWord"}, body("int ¦newaxis = n;")},
      {{"kReservedWord"}, body("int ¦kernel = n;")},
      {{"kReservedWord"}, body("int ¦align = n;")},
      {{"kReservedWord"}, body("int ¦bool = n;")},
      {{"kBadTypeWords"}, body("¦long double x;"), "long double"},
      {{"kUnknownCastType", "kDidYouMean"}, body("n = (¦flaot)n;"), "'float'"},
      {{"kUnknownCastType", "kDidYouMean"}, body("n = *(¦hlaf*)X;"), "'half'"},
      {{"kTypeAsValue", "kAdvice"}, body("n = n.to(¦half);"), "(half)x"},
      {{"kTypeAsValue", "kAdvice"}, body("n = ¦float(n);"), "(float)x"},
      {{"kMissingType"}, "const ¦SIZE = 4;\n"},
      {{"kOutsideFunction"}, "¦for (int i = 0; i < 4; i++) { }\n"},
      {{"kOutsideFunction"}, "¦SIZE = 4;\n"},
      {{"kNestedFunction"}, body("int ¦twice(int v) { return v + v; }")},
      {{"kDeclarationNeedsBlock"}, body("if (n) ¦int m = n;")},
      {{"kBadMaskedStatement"}, body("@(n > 0) ¦if (n) n = 1;")},
      {{"kBadMask"}, body("@¦!n X[0] = 1;")},
      {{"kNotGrid"}, "kernel void k() ¦gird(1) {}\n"},
      {{"kRepeatedGrid"}, "kernel void k() grid(1) ¦grid(2) {}\n"},
      {{"kGridAxes"}, "kernel void k() grid(1, 1, 1, ¦1) {}\n"},
  };
}

std::vector<Case> habit_cases() {
  const std::vector<std::string_view> left_out = {"kLeftOut", "kAdvice"};
  const std::vector<std::string_view> foreign = {"kForeign", "kAdvice"};
  return {
      {left_out, "struct Flags { int live ¦: 1; };\n", "bit-fields"},
      {left_out, body("done¦: n = 1;"), "labels"},
      {left_out, body("int ¦(m) = n;"), "parenthesised"},
      {left_out, body("Pair p = (Pair)¦{1, 2};"), "compound"},
      {left_out, body("Pair p = {¦.a = 1, .b = 2};"), "designated"},
      {foreign, "¦enum Axis { ROWS, COLUMNS };\nint f(Axis a) { return (Axis)a; }\n"},
      {foreign, "typedef ¦union { float f; int n; } Bits;\nint f(Bits* b) { return *(Bits*)b; }\n"},
      {foreign, "¦extern \"C\" __global__ void k(int* X) {}\n"},
      {foreign, body("¦volatile int m = n;")},
      {foreign, body("¦goto done;")},
      {foreign, body("¦switch (n) { case 1: n = 2; break; default: n = 3; }")},
      {foreign, body("¦__shared__ half staged[16];"), "shared memory"},
      {foreign, body("¦extern __shared__ float staged[];")},
      {foreign, "¦__device__ __forceinline__ int f(int v) { return v; }\n"},
      {foreign, "kernel void k(int* ¦__restrict__ X) {}\n", "'restrict'"},
      {foreign, body("other¦<<<4, 128>>>(X);")},
      {foreign, body("n = std¦::max(n, 1);")},
      {foreign, body("n = ¦static_cast<int>(n);")},
      {foreign, "¦template <typename T>\nT twice(T v) { return v + v; }\n"},
      {foreign, body("n = n ¦** 2;"), "pow"},
      {foreign, body("if (n ¦and X) n = 1;"), "&&"},
      {foreign, body("if (¦not n) n = 1;")},
      {foreign, body("for i ¦in range(n): X[i] = 0;")},
      {foreign, body("if (n) { n = 1; } ¦elif (X) { n = 2; }")},
      {foreign, "¦import triton\n"},
      {foreign, "@¦triton.jit\ndef add(x_ptr, n):\n    pid = tl.program_id(0)\n", "kernel void"},
  };
}

std::vector<Case> limit_cases() {
  std::string doublings = "#define M0 + 1\n";
  for (int level = 1; level <= 40; ++level)
    doublings += fmt::format("#define M{} M{} M{}\n", level, level - 1, level - 1);
  return {
      {{"kSourceTooLarge"}, "¦" + std::string((16 << 20) + 1, ' '), "16 MiB"},
      {{"kTooManyTokens"}, doublings + "¦M40", "4 million"},
      {{"kNestingTooDeep"}, repeat("(", 256) + "¦(", "256"},
  };
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& group : {character_cases(), directive_cases(), grammar_cases(), habit_cases(), limit_cases()}) {
    cases.insert(cases.end(), group.begin(), group.end());
  }
  return cases;
}

void check(const Case& example) {
  std::string source = example.source;
  const size_t caret = source.find(kCaret);
  source.erase(caret, kCaret.size());
  const Tree tree = parse("k.tl", source, {.macros = {{"FROM_OPTION", "64"}}, .predeclared_types = {"half"}});
  const std::string report = tree.diagnostics.render();
  ASSERT_EQ(tree.diagnostics.all().size(), 1U) << source.substr(0, 300) << "\n" << report;

  const support::Diagnostic& found = tree.diagnostics.all()[0];
  std::vector<std::string_view> kinds = {found.kind};
  for (const support::Message& note : found.notes) kinds.push_back(note.kind);
  EXPECT_EQ(kinds, example.kinds) << report;
  const support::SourceLocation place = tree.sources().outside_macros(found.range.begin);
  EXPECT_EQ(place.offset - tree.sources().file(place).start, caret) << report;
  EXPECT_THAT(report, ::testing::HasSubstr(std::string(example.mentions)));
}

TEST(SyntaxDiagnostics, EachMistakeDrawsOneDiagnosticAtItsPlace) {
  for (const Case& example : all_cases()) check(example);
}

TEST(SyntaxDiagnostics, EveryDiagnosticHasACase) {
  std::set<std::string_view> tested;
  for (const Case& example : all_cases()) tested.insert(example.kinds.begin(), example.kinds.end());
#define TILEC_DIAGNOSTIC(name, severity, format) EXPECT_TRUE(tested.contains(#name)) << #name " has no case";
#include "frontend/syntax/diagnostics.def"
#undef TILEC_DIAGNOSTIC
}

}  // namespace
}  // namespace tilec::syntax
