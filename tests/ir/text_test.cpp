#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <random>
#include <string>

#include "ir/builder.h"
#include "ir/printer.h"
#include "ir/reader.h"
#include "support/error.h"

namespace tilec::ir {
namespace {

using testing::HasSubstr;

std::string stored_text() {
  std::ifstream file(TILEC_STORED_IR);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string error_in(const std::string& text) {
  try {
    read_module(text, "k.tir");
  } catch (const support::SourceError& error) {
    return fmt::format("{}:{}:{}: {}", error.file, error.line, error.column, error.what());
  }
  return "no error";
}

std::string in_body(const std::string& lines) { return "tir 1\nkernel k {\nbody (%n: i32) {\n" + lines + "\n}\n}\n"; }

// Users keep such files, so version_1.tir is never edited to suit the reader.
TEST(Text, StoredFileOfVersion1KeepsOpening) {
  const Module module = read_module(stored_text(), "version_1.tir");
  ASSERT_EQ(module.functions.size(), 1U);
  const Function& function = module.functions[0];
  EXPECT_EQ(function.files[1], "größe.h");
  EXPECT_EQ(function.num_threads(), 512);
  EXPECT_THAT(function.metaparameters[0].candidates, testing::ElementsAre(8, 4));
  EXPECT_TRUE(function.parameters[1].pointee->members[0].type.is_unsigned);
  EXPECT_EQ(function.parameters[3].table_bytes, 64);
  EXPECT_EQ(function.body.ops[1]->location.file, 1);
  EXPECT_EQ(function.body.ops[10]->result()->name, "p.value");
  EXPECT_EQ(constant_bits(function.body.ops[11]->result()), 0x3dcccccdU);
}

TEST(Text, PrintsWhatItRead) { EXPECT_EQ(print(read_module(stored_text(), "version_1.tir")), stored_text()); }

TEST(Text, EveryConstantKeepsItsBits) {
  std::mt19937_64 random(1);
  Function function{.name = "k"};
  Builder builder(function.body);
  for (int element = 0; element <= static_cast<int>(Element::Pointer); ++element) {
    for (int k = 0; k < 1000; ++k) {
      builder.constant(static_cast<Element>(element), k < 256 ? k : static_cast<std::int64_t>(random()));
    }
  }
  const Function copy = read_function(print(function));
  for (std::size_t k = 0; k < function.body.ops.size(); ++k) {
    ASSERT_EQ(copy.body.ops[k]->attributes, function.body.ops[k]->attributes);
  }
}

TEST(Text, LayoutsReadBackButNotFromUsers) {
  const std::string line = "%0 = range : i32[64]<registers=[1], lanes=[2, 4, 8, 16, 32], warps=[0, 0]>";
  EXPECT_THAT(print(read_function(in_body(line))), HasSubstr(line));
  EXPECT_THAT(error_in(in_body(line)), HasSubstr("stable"));
}

TEST(Text, ParametersDefaultToTheArgumentsOfTheBody) {
  const Function function = read_function("tir 1\nkernel k { body (%X: ptr, %n: i32) {} }");
  ASSERT_EQ(function.parameters.size(), 2U);
  EXPECT_EQ(function.parameters[0].pointee->spelling, "void");
  EXPECT_EQ(function.parameters[1].name, "n");
}

TEST(Text, ErrorsGiveTheirPlace) {
  EXPECT_THAT(error_in("kernel void k() {}"), HasSubstr("k.tir:1:1: expected IR text"));
  EXPECT_THAT(error_in("tir 2"), HasSubstr("k.tir:1:5: this is version 2"));
  EXPECT_THAT(error_in(in_body("%a = add %n, %m : i32")), HasSubstr("k.tir:4:14: '%m' is not defined"));
  EXPECT_THAT(error_in(in_body("%n = program_id : i32")), HasSubstr("k.tir:4:1: '%n' is defined twice"));
  EXPECT_THAT(error_in(in_body("%a = fadd %n, %n : i32")), HasSubstr("k.tir:4:6: 'fadd': it does not take"));
  EXPECT_THAT(error_in(in_body("%a = constant 256 : i8")), HasSubstr("k.tir:4:15: '256' is not a value"));
  EXPECT_THAT(error_in(in_body("%a = program_id axes=1 : i32")), HasSubstr("has no attribute 'axes'"));
  EXPECT_THAT(error_in(in_body("print \"open")), HasSubstr("k.tir:4:7: this string has no closing quote"));
  EXPECT_THAT(error_in(in_body("") + "kernel k { body {} }"), HasSubstr("two kernels named 'k'"));
}

TEST(Text, NestingIsBounded) {
  std::string lines;
  for (int depth = 0; depth < 100000; ++depth) lines += "while {";
  EXPECT_THAT(error_in(in_body(lines)), HasSubstr("nested past the limit"));
}

TEST(Text, DamagedTextIsRefusedOrReadsBack) {
  const std::string original = stored_text();
  std::mt19937 random(2);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = original;
    text.replace(random() % text.size(), random() % 4, original.substr(random() % original.size(), random() % 4));
    if (error_in(text) != "no error") continue;
    ++accepted;
    const std::string printed = print(read_module(text, "k.tir"));
    ASSERT_EQ(print(read_module(printed, "k.tir")), printed);
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace tilec::ir
