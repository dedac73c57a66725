// The files beside this one were written by version 1 of each format. They must never change.

#include "runtime/tuning/records.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "driver/source.h"
#include "tilec/tilec.h"

namespace tilec::tuning {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string stored(const std::string& name) { return driver::read_file(TUNING_FOLDER "/" + name, 1 << 20); }

TEST(Records, TrialsOfVersion1AreReadAndWrittenAlike) {
  const std::string text = stored("trials_version_1.json");
  const Journal journal = read_journal(text);
  EXPECT_THAT(journal.trials,
              ElementsAre(Field(&Trial::median_us, 12.5), Field(&Trial::status, TrialStatus::Skipped),
                          Field(&Trial::status, TrialStatus::Wrong), Field(&Trial::reason, "assertion")));
  const Key key{"k",           "0123456789abcdef0123456789abcdef",
                "sm_80",       "NVIDIA A100, compute capability 8.0",
                {"fast-math"}, {{"HEAD", 64}},
                {{"N", 1024}}};
  EXPECT_EQ(write_journal(key, journal), text);
}

TEST(Records, WinnersOfVersion1AreReadAndWrittenAlike) {
  const std::string text = stored("winners_version_1.json");
  EXPECT_EQ(write_winners(read_winners(text)), text);
}

/// This also holds the digest of a source to what it was when the file was shipped.
TEST(Records, AShippedFileOfVersion1StillPicksItsNearestWinner) {
  const Device device = Device::open("interp");
  const TunedKernel kernel = Module::from_file(TUNING_FOLDER "/shipped.tl")
                                 .autotune("k", device, {}, {.tuning_file = TUNING_FOLDER "/winners_version_1.json"});
  const Buffer<int> out = device.allocate<int>(1);
  for (const auto& [n, expected] :
       {std::pair(1, 110), std::pair(200, 110), std::pair(5000, 220), std::pair(1 << 30, 220)}) {
    kernel(out, n);
    EXPECT_THAT(out.download(), ElementsAre(expected)) << n;
  }
}

TEST(Records, WhatIsNotUnderstoodIsRefusedWithTheReason) {
  const std::string good = stored("winners_version_1.json");
  const auto with = [&](const std::string& from, const std::string& to) {
    return std::string(good).replace(good.find(from), from.size(), to);
  };
  EXPECT_EQ(read_winners(with("\"version\"", "\"note\": [1], \"version\"")).size(), 2);
  for (const auto& [text, reason] :
       std::vector<std::pair<std::string, std::string>>{{with("\"version\": 1", "\"version\": 2"), "version 2"},
                                                        {with("\"WAY\":10", "\"WAY\":1.5"), "WAY"},
                                                        {with("\"macros\"", "\"other\""), "macros"},
                                                        {good.substr(0, 100), "line 5"},
                                                        {"[]", "format"},
                                                        {std::string(100000, '['), "nested"}}) {
    EXPECT_THAT([&text = text] { read_winners(text); }, ThrowsMessage<FormatError>(HasSubstr(reason)));
  }
}

}  // namespace
}  // namespace tilec::tuning
