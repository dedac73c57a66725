#include "transform/reports.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/error.h"
#include "tests/analysis/kernel_text.h"
#include "tests/transform/interpreted.h"
#include "transform/pad_to_power_of_two.h"
#include "transform/simplify.h"

namespace tilec::transform {
namespace {

using testing::ElementsAre;
using tests::count_operations;
using tests::Words;

// assert(reshape(0 ... 15, 3, 5) < n - program * 10); Y[program] = 10;
constexpr const char* kAssertion = R"(file "k.tl"
  body (%Y: ptr, %n: i32) {
    %program = program_id : i32
    %ten = constant 10 : i32
    %base = mul %program, %ten : i32
    %room = sub %n, %base : i32
    %0 = range : i32[15]
    %1 = reshape %0 : i32[3, 5]
    %2 = broadcast %room : i32[3, 5]
    %holds = slt %1, %2 : bool[3, 5]
    assert %holds kind=out_of_bounds "too big" @7:1
    %true = constant true : bool
    %place = offset %Y, %program scale=8 : ptr
    store %place, %ten, %true
  })";

// Each x in 0 ... 3 prints, asserts that it is not n, runs two loops that would not end if it were, and prints.
constexpr const char* kMap = R"(file "k.tl"
  body (%n: i32) {
    %true = constant true : bool
    %mask = broadcast %true : bool[3]
    %xs = range : i32[3]
    map %mask, %xs (%x: i32) {
      %wide = sext %x : i64
      print %true, %wide "<%d"
      %zero = constant 0 : i32
      %step = xor %n, %x : i32
      %moves = ne %step, %zero : bool
      if %true {
        assert %moves "stuck" @9:1
        assert %moves "again" @10:1
      } {
      }
      for %zero, %n, %step test=sle (%i: i32) {
      }
      while () {
        %stuck = eq %step, %zero : bool
        yield %stuck
      } () {
      }
      print %true ">"
    }
  })";

constexpr const char* kPrints = R"(body (%n: i32) {
    %true = constant true : bool
    %half = constant 0.5 : f64
    print %true, %half "%g:"
    %i = range : i32[3]
    %0 = broadcast %n : i32[3]
    %mask = ne %i, %0 : bool[3]
    %wide = sext %i : i64[3]
    print %mask, %wide " %d"
  })";

class Reports : public testing::Test {
 protected:
  void lower(const char* text) {
    function = tests::read_kernel(text);
    sites = lower_reports(function);
    pad_to_power_of_two(function);
    simplify(function);
    EXPECT_EQ(count_operations(function, ir::Opcode::Assert) + count_operations(function, ir::Opcode::Print), 0);
    buffer.resize(report_bytes(sites) / sizeof(std::int64_t));
  }

  Report run(std::vector<Words*> buffers, std::int64_t n, std::uint32_t programs = 1) {
    buffers.push_back(&buffer);
    tests::interpret(function, buffers, {n}, programs);
    return decode_report(std::as_bytes(std::span(buffer)), sites);
  }

  ir::Function function;
  std::vector<ReportSite> sites;
  Words buffer;
};

TEST_F(Reports, AFailedAssertionNamesItsFirstElementAndEndsOnlyItsProgram) {
  lower(kAssertion);
  Words output(2);
  const Report report = run({&output}, 17, 2);
  ASSERT_TRUE(report.fault);
  EXPECT_EQ(report.fault->kind, ir::AssertKind::OutOfBounds);
  EXPECT_EQ(report.fault->file + ":" + std::to_string(report.fault->line) + ": " + report.fault->message,
            "k.tl:7: too big");
  EXPECT_THAT(report.fault->program, ElementsAre(1, 0, 0));
  EXPECT_THAT(report.fault->element, ElementsAre(1, 2));
  EXPECT_THAT(output, ElementsAre(10, 0));
}

TEST_F(Reports, PaddingFailsNoAssertion) {
  lower(kAssertion);
  Words output(1);
  EXPECT_FALSE(run({&output}, 15).fault);
}

TEST_F(Reports, WithoutABufferAFailedProgramStillEnds) {
  lower(kAssertion);
  Words output(1);
  Words none;
  tests::interpret(function, {&output, &none}, {0});
  EXPECT_THAT(output, ElementsAre(0));
}

TEST_F(Reports, AnElementThatFailsInAMapStartsNoLoopAndPrintsNoMore) {
  lower(kMap);
  const Report report = run({}, 1);
  EXPECT_EQ(report.printed, "<0><1<2>");
  ASSERT_TRUE(report.fault);
  EXPECT_EQ(report.fault->message, "stuck");
  EXPECT_THAT(report.fault->element, ElementsAre(1));
}

TEST_F(Reports, EachActiveElementPrintsOnce) {
  lower(kPrints);
  const Report report = run({}, 1);
  EXPECT_EQ(report.printed, "0.5: 0 2");
  EXPECT_FALSE(report.is_truncated);
}

TEST_F(Reports, RecordsPastTheEndAreLeftOutAndNoticed) {
  lower(kPrints);
  buffer[0] = kReportWords - 3;
  EXPECT_TRUE(run({}, 1).is_truncated);
  EXPECT_THAT(std::span(buffer).last(3), ElementsAre(1, testing::Ne(0), 0));
}

TEST_F(Reports, ADamagedBufferIsRefused) {
  lower(kAssertion);
  buffer[1] = 99;
  EXPECT_THROW(decode_report(std::as_bytes(std::span(buffer)), sites), support::UserError);
}

TEST_F(Reports, AKernelWithNothingToReportGainsNoParameter) {
  function = tests::read_kernel(kAssertion);
  drop_asserts(function);
  EXPECT_TRUE(lower_reports(function).empty());
  EXPECT_EQ(function.parameters.size(), 2);
}

}  // namespace
}  // namespace tilec::transform
