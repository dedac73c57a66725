#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/fixture/on_every_device.h"
#include "tests/fixture/temporary_folder.h"
#include "tilec/tilec.h"

namespace tilec::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> outcomes(const TuneResult& result) {
  std::vector<std::string> lines;
  for (const Trial& trial : result.trials)
    lines.push_back(to_string(trial.configuration) + " " + std::string(name_of(trial.status)));
  return lines;
}

class WithOwnCache {
 protected:
  Module module(const std::string& source, ModuleOptions options = {}) const {
    options.cache_directory = folder.path / "cache";
    return Module::from_source(source, options, "k.tl");
  }

  /// They count the candidates that run.
  TuneOptions counting(TuneOptions options = {}) {
    options.on_progress = [this](const TuneProgress& progress) { runs += progress.running != nullptr ? 1 : 0; };
    return options;
  }

  TemporaryFolder folder;
  int runs = 0;
};

class TunedOnEveryDevice : public OnEveryDevice, protected WithOwnCache {};
INSTANTIATE_TEST_SUITE_P(Devices, TunedOnEveryDevice, testing::ValuesIn(device_names()), test_name);

TEST_P(TunedOnEveryDevice, EachLaunchHasTheEffectOfOneRun) {
  const TunedKernel kernel = module(R"(
    tunable int TILE = {32, 64};
    kernel void k(int* X, int* Count, int* Log, int N) grid(cdiv(N, TILE)) {
      int i[TILE] = get_program_id(0) * TILE + 0 ... TILE;
      @(i < N) X[i] += 1;
      if (get_program_id(0) == 0) {
        int place = atomic_add(Count, 1);
        assert(place < 2);
        Log[place] = N;
        printf("%d;", N);
      }
    })")
                                 .autotune("k", device, {}, counting());
  const Buffer<int> x = device.allocate<int>(100);
  const Buffer<int> count = device.allocate<int>(1);
  const Buffer<int> log = device.allocate<int>(2);
  kernel(x, count, log, 100);
  kernel(x, count, log, 99);
  EXPECT_EQ(runs, 2);
  EXPECT_THAT(outcomes(kernel.tune(x, count, log, 100)), ElementsAre("TILE=32 ok", "TILE=64 ok"));
  std::vector<int> expected(100, 2);
  expected.back() = 1;
  EXPECT_EQ(x.download(), expected);
  EXPECT_THAT(log.download(), ElementsAre(100, 99));
  EXPECT_EQ(printed, "100;99;");
}

TEST_P(TunedOnEveryDevice, EachWayOfLosingHasItsStatusAndLeavesNoTrace) {
  const TunedKernel kernel = module(R"(
    tunable int WAY = {0, 1, 2, 3, 4};
    static_assert(WAY != 0, "never 0");
    kernel void k(int* X, int* Y) grid(WAY == 4 ? -1 : 1) {
      *X += 1;
      if (WAY != 2) *Y = 7;
      assert(WAY != 1, "not 1");
    })")
                                 .autotune("k", device);
  const Buffer<int> x = device.allocate<int>(1);
  const Buffer<int> y = device.allocate<int>(1);
  const TuneResult result = kernel.tune(x, y);
  ASSERT_THAT(outcomes(result),
              ElementsAre("WAY=0 skipped", "WAY=1 failed", "WAY=2 ok", "WAY=3 wrong", "WAY=4 skipped"));
  EXPECT_THAT(result.trials[0].reason, AllOf(HasSubstr("k.tl:3"), HasSubstr("never 0")));
  EXPECT_THAT(result.trials[1].reason, HasSubstr("not 1"));
  EXPECT_EQ(result.trials[3].reason, "Y[0] is 7, not 0 as with WAY=2");
  EXPECT_EQ(kernel.value("WAY"), 2);
  EXPECT_THAT(x.download(), ElementsAre(0));
  EXPECT_THAT(y.download(), ElementsAre(0));
}

class Tuned : public testing::Test, protected WithOwnCache {
 protected:
  static constexpr const char* kIncrement = R"(
    tunable int WAY = {1, 2, 3};
    kernel void k(int* X, int* By, int N) grid(1) { *X += *By + WAY * 0; })";

  Device device = Device::open("cpu");
  Buffer<int> x = device.allocate<int>(1);
  Buffer<int> one = device.upload(std::vector{1});
};

TEST_F(Tuned, OnlyWhatMustBeRestoredNeedsItsSize) {
  const TunedKernel kernel = module(kIncrement).autotune("k", device);
  int sum = 0;
  const int by = 5;
  EXPECT_THAT([&] { kernel(&sum, &by, 3); }, ThrowsMessage<LaunchError>(AllOf(HasSubstr("'X'"), HasSubstr("Span"))));
  kernel(Span{&sum, 1}, &by, 3);
  kernel(&sum, &by, 3);
  EXPECT_EQ(sum, 10);
}

TEST_F(Tuned, WrongArgumentsAreRefusedAsByAKernel) {
  const TunedKernel kernel = module(kIncrement).autotune("k", device);
  EXPECT_THAT([&] { kernel(x, one); }, ThrowsMessage<LaunchError>(HasSubstr("takes 3 arguments")));
  EXPECT_THAT([&] { kernel(x, 1, 3); }, ThrowsMessage<LaunchError>(HasSubstr("By")));
  kernel(x, one, 3);
  EXPECT_THAT(x.download(), ElementsAre(1));
}

TEST_F(Tuned, MistakesOfTheSourceAndOfNamesAreThrownAtOnce) {
  EXPECT_THROW(module("tunable int T = {1, 2}; kernel void k(int* X) { *X = T + y; }").autotune("k", device),
               CompileError);
  EXPECT_THAT([&] { module(kIncrement).autotune("j", device); }, ThrowsMessage<Error>(HasSubstr("no kernel 'j'")));
  EXPECT_THAT([&] { module(kIncrement).autotune("k", device, {{"WAX", 1}}); }, ThrowsMessage<Error>(HasSubstr("WAX")));
  EXPECT_THAT([&] { module(kIncrement).autotune("k", device, {}, {.sweeps = {{"WAY", {"x"}}}}); },
              ThrowsMessage<Error>(HasSubstr("integers")));
}

TEST_F(Tuned, MemoryReachedThroughMemoryMustBeListed) {
  const Module source = module("tunable int WAY = {1, 2}; kernel void k(int** P) grid(1) { **P += 1 + WAY * 0; }");
  const Buffer<int*> pointers = device.upload(std::vector{x.data()});
  EXPECT_THAT([&] { source.autotune("k", device)(pointers); }, ThrowsMessage<LaunchError>(HasSubstr("other_memory")));
  source.autotune("k", device, {}, {.other_memory = {{x.data(), sizeof(int)}}})(pointers);
  EXPECT_THAT(x.download(), ElementsAre(1));
}

TEST_F(Tuned, OverlappingArgumentsAreRestoredAsOne) {
  std::vector<int> host = {1, 2, 3};
  module("tunable int WAY = {1, 2}; kernel void k(int* A, int* B) grid(1) { A[0] += WAY * 0 + 1; B[1] += A[1]; }")
      .autotune("k", device)(Span{host.data(), 2}, Span{&host[1], 2});
  EXPECT_THAT(host, ElementsAre(2, 2, 5));
}

TEST_F(Tuned, AnotherProgramTakesTheWinnerWithoutRunningAnything) {
  const Kernel first = module(kIncrement).autotune("k", device, {}, counting()).prepare(x, one, 3);
  EXPECT_EQ(std::exchange(runs, 0), 3);
  const TunedKernel second = module(kIncrement).autotune("k", device, {}, counting());
  EXPECT_EQ(second.prepare(x, one, 4).value("WAY"), first.value("WAY"));
  EXPECT_EQ(runs, 0);
  second.prepare(x, one, 5);
  EXPECT_EQ(runs, 3);
  EXPECT_THAT(x.download(), ElementsAre(0));
}

TEST_F(Tuned, ASweepThatTheCallerEndsResumesAndStillChecksAgainstTheFirst) {
  const std::string source = "tunable int WAY = {1, 2, 3, 4}; kernel void k(int* X) grid(1) { *X += 1 + (WAY == 3); }";
  const TuneOptions stopping{.on_progress = [](const TuneProgress& progress) {
    if (progress.tried == 2) throw std::out_of_range("enough");
  }};
  EXPECT_THROW(module(source).autotune("k", device, {}, stopping).tune(x), std::out_of_range);
  EXPECT_THAT(x.download(), ElementsAre(0));
  const TuneResult result = module(source).autotune("k", device).tune(one);
  EXPECT_THAT(outcomes(result), ElementsAre("WAY=1 ok", "WAY=2 ok", "WAY=3 wrong", "WAY=4 ok"));
  EXPECT_EQ(result.measured, 1);
}

TEST_F(Tuned, AfterABudgetTuneGoesOnAndALaunchDoesNot) {
  const auto kernel = [&] { return module(kIncrement).autotune("k", device, {}, counting({.budget_seconds = 0})); };
  EXPECT_THAT(outcomes(kernel().tune(x, one, 3)), ElementsAre("WAY=1 ok"));
  EXPECT_THAT(outcomes(kernel().tune(x, one, 3)), ElementsAre("WAY=1 ok", "WAY=2 ok"));
  runs = 0;
  kernel()(x, one, 3);
  EXPECT_EQ(runs, 0);
}

TEST_F(Tuned, AVastSpaceNeedsABudget) {
  std::string source;
  std::string sum;
  for (int i = 0; i < 40; ++i) {
    source += "tunable int T" + std::to_string(i) + " = {0, 1, 2, 3};\n";
    sum += " + T" + std::to_string(i);
  }
  const Module vast = module(source + "kernel void k(int* X) grid(1) { *X = 0 * (0" + sum + "); }");
  EXPECT_THAT([&] { vast.autotune("k", device)(x); }, ThrowsMessage<Error>(HasSubstr("budget")));
  EXPECT_EQ(vast.autotune("k", device, {}, {.budget_seconds = 0}).tune(x).measured, 1);
}

TEST_F(Tuned, SweptMacrosMayChangeTheListsAndSetTheGrid) {
  const Module source = module(R"(
    #if SIZE == 2
    tunable int STEP = {1, 2};
    #else
    const int STEP = 1;
    #endif
    kernel void k(int* X) { int i[SIZE] = get_program_id(0) * SIZE + 0 ... SIZE; X[i] = OP(5, STEP); })");
  TuneOptions options{.grid = [](const Picks& values, auto) { return Grid(8 / values.at("SIZE")); }};
  options.sweeps = {{"SIZE", {"4", "2", "4"}}, {"OP", {"max", "min"}}};
  const Buffer<int> out = device.allocate<int>(8);
  EXPECT_THAT(outcomes(source.autotune("k", device, {}, options).tune(out)),
              ElementsAre("OP=max SIZE=4 ok", "OP=max SIZE=2 STEP=1 ok", "OP=max SIZE=2 STEP=2 ok",
                          "OP=min SIZE=4 wrong", "OP=min SIZE=2 STEP=1 wrong", "OP=min SIZE=2 STEP=2 wrong"));
  source.autotune("k", device, {}, {.stored_only = true, .grid = options.grid})(out);
  EXPECT_THAT(out.download(), Each(5));
}

TEST_F(Tuned, AnEditThatOnlyTheSweptMacroRevealsDropsTheWinner) {
  const auto source = [&](const std::string& value) {
    return module("kernel void k(int* X) grid(1) {\n#ifdef WAY\n*X = " + value + ";\n#endif\n}");
  };
  const TuneOptions options{.sweeps = {{"WAY", {"1"}}}};
  source("1").autotune("k", device, {}, options).tune(x);
  EXPECT_THAT([&] { source("2").autotune("k", device, {}, {.stored_only = true}); },
              ThrowsMessage<Error>(HasSubstr("tune")));
  EXPECT_FALSE(source("2").autotune("k", device, {}, options).tune(x).from_cache);
}

TEST_F(Tuned, TablesReachEveryConfiguration) {
  const TunedKernel kernel = module(R"(
    __constant__ int* table = alloc_const int[2];
    tunable int WAY = {0, 1};
    kernel void k(int* X) grid(1) { assert(table[WAY] == 9); *X = table[WAY]; })")
                                 .autotune("k", device);
  kernel.fill("table", std::vector{8, 9});
  kernel(x);
  EXPECT_THAT(x.download(), ElementsAre(9));
  kernel.fill("table", std::vector{3, 4});
  kernel(x);
  EXPECT_THAT(x.download(), ElementsAre(4));
}

TEST_F(Tuned, TheWinnersWarningsComeOnceCachedOrNot) {
  const std::string source = std::string("#warning mind\n") + kIncrement;
  int reports = 0;
  for (const int expected : {1, 2}) {
    module(source, {.on_warnings = [&](auto, auto) { ++reports; }}).autotune("k", device)(x, one, 3);
    EXPECT_EQ(reports, expected);
  }
  EXPECT_THROW(module(source, {.warnings_are_errors = true}).autotune("k", device), CompileError);
}

TEST_F(Tuned, WithATuningFileOnlyTuneSweeps) {
  const TuneOptions options = counting({.tuning_file = folder.path / "winners.json"});
  const TunedKernel kernel = module(kIncrement).autotune("k", device, {}, options);
  EXPECT_THAT([&] { kernel(x, one, 3); }, ThrowsMessage<Error>(HasSubstr("winners.json")));
  const TuneResult result = kernel.tune(x, one, 3);
  runs = 0;
  const TunedKernel shipped = module(kIncrement, {.cache = false}).autotune("k", device, {}, options);
  EXPECT_EQ(shipped.prepare(x, one, 30000).value("WAY"), result.best.configuration.picks.at("WAY"));
  EXPECT_EQ(runs, 0);

  folder.write("winners.json", "my notes");
  EXPECT_THAT([&] { kernel.tune(x, one, 3); }, ThrowsMessage<Error>(HasSubstr("winners.json")));
  EXPECT_EQ(folder.read("winners.json"), "my notes");
}

TEST_F(Tuned, ThreadsThatMeetAtANewKeyShareOneSweep) {
  const TunedKernel kernel = module(kIncrement).autotune("k", device, {}, counting());
  std::vector<int> sums(4);
  const int by = 1;
  std::vector<std::jthread> threads;
  for (int& sum : sums) {
    threads.emplace_back([&] {
      for (int launch = 0; launch < 100; ++launch) kernel(Span{&sum, 1}, &by, 3);
    });
  }
  threads.clear();
  EXPECT_THAT(sums, Each(100));
  EXPECT_EQ(runs, 3);
}

TEST_F(Tuned, MemoryReachedThroughAnIntegerMustBeListed) {
  const Module source = module("kernel void k(long P) grid(1) { *(int*)P += 1; }");
  EXPECT_THAT([&] { source.autotune("k", device)(std::bit_cast<std::int64_t>(x.data())); },
              ThrowsMessage<LaunchError>(HasSubstr("other_memory")));
  EXPECT_THAT(x.download(), ElementsAre(0));
}

TEST_F(Tuned, WritesInFrontOfAPointerAreCompared) {
  std::vector<int> host(4);
  const TuneResult result =
      module("tunable int WAY = {1, 2}; kernel void k(int* A, int* B) grid(1) { B[-1] = WAY + *A; }")
          .autotune("k", device)
          .tune(Span{host.data(), 4}, Span{&host[2], 2});
  EXPECT_EQ(result.trials.at(1).reason, "(B - 2)[1] is 2, not 1 as with WAY=1");
}

TEST_F(Tuned, AShippedWinnerBringsThePicksOfItsSweep) {
  const TuneOptions options{.tuning_file = folder.path / "winners.json"};
  module(kIncrement).autotune("k", device, {{"WAY", 2}}, options).tune(x, one, 3);
  EXPECT_EQ(module(kIncrement).autotune("k", device, {}, options).prepare(x, one, 3).value("WAY"), 2);
  EXPECT_EQ(module(kIncrement).autotune("k", device, {{"WAY", 3}}, options).prepare(x, one, 3).value("WAY"), 3);
}

TEST_F(Tuned, SweepsThatOverlapKeepEachOthersTrials) {
  const TuneOptions overtaken{
      .budget_seconds = 0, .on_progress = [&](const TuneProgress& progress) {
        if (progress.running == nullptr) return;
        const Device other = Device::open("cpu");
        module(kIncrement).autotune("k", other).tune(other.allocate<int>(1), other.allocate<int>(1), 3);
      }};
  EXPECT_EQ(module(kIncrement).autotune("k", device, {}, overtaken).tune(x, one, 3).trials.size(), 3);
  EXPECT_TRUE(module(kIncrement).autotune("k", device).tune(x, one, 3).from_cache);
}

TEST_F(Tuned, AFaultBeforeAnyIsOkIsKeptOnlyUntilTheSweepEnds) {
  const Module source = module("tunable int WAY = {1, 2}; kernel void k(int* X) grid(1) { assert(*X * WAY > 0); }");
  const TuneOptions stopping{.on_progress = [](const TuneProgress& progress) {
    if (progress.tried == 1) throw std::out_of_range("enough");
  }};
  EXPECT_THROW(source.autotune("k", device, {}, stopping).tune(x), std::out_of_range);
  EXPECT_THROW(source.autotune("k", device, {}, counting()).tune(x), Error);
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(source.autotune("k", device).tune(one).measured, 2);
}

}  // namespace
}  // namespace tilec::test
