#include "runtime/cache/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "runtime/cache/shared_file.h"
#include "tests/fixture/temporary_folder.h"

namespace tilec::cache {
namespace {

namespace fs = std::filesystem;
using testing::AnyOf;
using testing::ElementsAre;

class CacheStore : public testing::Test {
 protected:
  test::TemporaryFolder folder;
  Store store{folder.path, std::uint64_t{1} << 30};
};

TEST_F(CacheStore, GivesBackWhatWasWrittenUnderThatKeyAndShelf) {
  const std::string value("a\n\0b", 4);
  store.write(Shelf::Kernels, "key", value);
  EXPECT_EQ(store.read(Shelf::Kernels, "key"), value);
  EXPECT_EQ(store.read(Shelf::Kernels, "other"), std::nullopt);
  EXPECT_EQ(store.read(Shelf::Tuning, "key"), std::nullopt);
}

TEST_F(CacheStore, AnyChangedOrMissingByteIsAMiss) {
  store.write(Shelf::Kernels, "key", "some value");
  const fs::path file = folder.files().at(0);
  const std::string whole = folder.read(file);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, i)}) {
      folder.write(file, damaged);
      EXPECT_EQ(store.read(Shelf::Kernels, "key"), std::nullopt) << i;
    }
  }
}

TEST_F(CacheStore, AnEntryMovedUnderAnotherKeyIsAMiss) {
  store.write(Shelf::Kernels, "a", "1");
  store.write(Shelf::Kernels, "b", "2");
  const std::vector<fs::path> files = folder.files();
  fs::rename(files.at(0), files.at(1));
  EXPECT_EQ(store.read(Shelf::Kernels, "a"), std::nullopt);
  EXPECT_EQ(store.read(Shelf::Kernels, "b"), std::nullopt);
}

TEST_F(CacheStore, APipeInAnEntrysPlaceIsAMissAndIsReplaced) {
  store.write(Shelf::Kernels, "key", "old");
  const fs::path file = folder.files().at(0);
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_EQ(store.read(Shelf::Kernels, "key"), std::nullopt);
  store.write(Shelf::Kernels, "key", "new");
  EXPECT_EQ(store.read(Shelf::Kernels, "key"), "new");
}

TEST_F(CacheStore, StaysWithinItsLimitAndKeepsWhatIsInUse) {
  const Store small(folder.path, 256 << 10);
  const std::string value(2000, 'x');
  small.write(Shelf::Tuning, "learnt", "1");
  small.write(Shelf::Kernels, "in use", value);
  for (int i = 0; i < 400; ++i) {
    // File times are too coarse to order writes this close together.
    if (i % 10 == 0) {
      for (const fs::path& file : folder.files())
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(1));
      ASSERT_EQ(small.read(Shelf::Kernels, "in use"), value) << i;
    }
    small.write(Shelf::Kernels, std::to_string(i), value);
  }
  EXPECT_LE(small.use(Shelf::Kernels).bytes, small.limit_bytes());
  EXPECT_GT(small.use(Shelf::Kernels).bytes, small.limit_bytes() / 2);
  EXPECT_EQ(small.read(Shelf::Kernels, "399"), value);
  EXPECT_EQ(small.read(Shelf::Kernels, "0"), std::nullopt);
  EXPECT_EQ(small.read(Shelf::Tuning, "learnt"), "1");
}

TEST_F(CacheStore, AFileLeftUnfinishedLongAgoIsRemoved) {
  store.write(Shelf::Kernels, "key", "1");
  const fs::path entry = folder.files().at(0);
  const fs::path abandoned = entry.parent_path() / (std::string(kUnfinishedPrefix) + "1-0");
  folder.write(abandoned, "half");
  store.write(Shelf::Kernels, "key", "2");
  EXPECT_TRUE(fs::exists(abandoned));
  fs::last_write_time(abandoned, fs::last_write_time(abandoned) - std::chrono::hours(2));
  store.write(Shelf::Kernels, "key", "3");
  EXPECT_THAT(folder.files(), ElementsAre(entry));
}

TEST_F(CacheStore, ClearingLeavesOtherFilesAlone) {
  store.write(Shelf::Kernels, "key", "1");
  const fs::path notes = folder.files().at(0).parent_path() / "notes.txt";
  folder.write(notes, "mine");
  store.write(Shelf::Tuning, "key", "2");
  store.clear();
  EXPECT_THAT(folder.files(), ElementsAre(notes));
}

TEST_F(CacheStore, AWriterThatIsKilledLeavesAWholeEntry) {
  const std::string first(1 << 18, 'a');
  const std::string second(1 << 17, 'b');
  store.write(Shelf::Kernels, "key", first);
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      for (bool flip = false;; flip = !flip) store.write(Shelf::Kernels, "key", flip ? first : second);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(700 * round));
    EXPECT_THAT(store.read(Shelf::Kernels, "key").value_or("").size(), AnyOf(first.size(), second.size()));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    EXPECT_THAT(store.read(Shelf::Kernels, "key").value_or("").size(), AnyOf(first.size(), second.size()));
  }
}

TEST_F(CacheStore, UpdatesFromSeveralThreadsAreAllKept) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int i = 0; i < 25; ++i)
        store.update(Shelf::Tuning, "key", [](std::string_view old) { return std::string(old) + "x"; });
    });
  }
  threads.clear();
  EXPECT_EQ(store.read(Shelf::Tuning, "key"), std::string(100, 'x'));
}

TEST_F(CacheStore, TheEnvironmentSetsTheLimit) {
  const auto limit_with = [&](const char* size) {
    setenv("TILEC_CACHE_SIZE", size, 1);
    const std::uint64_t limit = Store::open(folder.path).limit_bytes();
    unsetenv("TILEC_CACHE_SIZE");
    return limit;
  };
  EXPECT_EQ(limit_with("1000"), 1000);
  EXPECT_EQ(limit_with("3M"), 3 << 20);
  for (const char* wrong : {"", "M", "3 M", "-1", "99999999999999G"}) EXPECT_EQ(limit_with(wrong), 1 << 30) << wrong;
}

}  // namespace
}  // namespace tilec::cache
