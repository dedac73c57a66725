#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/fixture/temporary_folder.h"
#include "tilec/tilec.h"

namespace tilec::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class CachedBuild : public testing::Test {
 protected:
  Module module(const std::string& source, ModuleOptions options = {}) const {
    options.cache_directory = folder.path;
    return Module::from_source(source, options, "k.tl");
  }

  int run(const Module& module, int n = 3, const Picks& picks = {}) const {
    const Buffer<int> out = device.allocate<int>(1);
    module.kernel("k", device, picks)(out, n);
    return out.download()[0];
  }

  /// A miss replaces its file, and a hit does not.
  std::map<std::filesystem::path, ino_t> inodes() const {
    std::map<std::filesystem::path, ino_t> numbers;
    for (const std::filesystem::path& file : folder.files()) {
      struct stat status = {};
      stat(file.c_str(), &status);
      numbers[file] = status.st_ino;
    }
    return numbers;
  }

  TemporaryFolder folder;
  std::string printed;
  Device device = Device::open("cpu", {.print = [this](std::string_view text) { printed += text; }});
};

TEST_F(CachedBuild, AHitStillPrintsAndReportsItsAssertions) {
  const std::string source =
      "kernel void k(int* X, int N) grid(1) {\n printf(\"%d;\", N);\n assert(N < 5, \"small\"); *X = N; }";
  EXPECT_EQ(run(module(source, {.checked = true})), 3);
  const auto before = inodes();
  ASSERT_EQ(before.size(), 1);
  EXPECT_THAT([&] { run(module(source, {.checked = true}), 7); },
              ThrowsMessage<FaultError>(AllOf(HasSubstr("k.tl:3"), HasSubstr("small"))));
  EXPECT_EQ(printed, "3;7;");
  EXPECT_EQ(inodes(), before);
  EXPECT_EQ(run(module(source), 7), 7);
}

TEST_F(CachedBuild, WhateverChangesTheCodeChangesTheKey) {
  const std::string source =
      "#include \"h\"\ntunable int T = {100};\nkernel void k(int* X, int N) grid(1) { *X = N + T + D + H; }";
  const auto with = [&](const char* define, const char* header) {
    return module(source, {.defines = {{"D", define}}, .includes = {{"h", std::string("#define H ") + header}}});
  };
  EXPECT_EQ(run(with("0", "0"), 1), 101);
  EXPECT_EQ(run(with("0", "0"), 3), 103);
  EXPECT_EQ(run(with("10", "0"), 3), 113);
  EXPECT_EQ(run(with("10", "20"), 3), 133);
  EXPECT_EQ(run(with("10", "20"), 3, {{"T", 200}}), 233);
}

TEST_F(CachedBuild, EachTargetStageAndOptionGetsItsOwnOutput) {
  const std::string source = "kernel void k(float* X) { int i[256] = 0 ... 256; X[i] = exp(X[i]) / sum(X[i]); }";
  for (const bool fast_math : {false, true}) {
    for (const CompileOptions& options :
         std::vector<CompileOptions>{{"sm_80"}, {"sm_90"}, {"sm_80", Emit::Llvm}, {"x86-64-v3"}}) {
      const Compiled fresh = module(source, {.fast_math = fast_math, .cache = false}).compile(options);
      for (const char* round : {"miss", "hit"}) {
        const Compiled cached = module(source, {.fast_math = fast_math}).compile(options);
        EXPECT_EQ(cached.code, fresh.code) << options.target << round;
        EXPECT_EQ(cached.kernels.at(0).threads, fresh.kernels.at(0).threads);
        EXPECT_EQ(cached.kernels.at(0).shared_bytes, fresh.kernels.at(0).shared_bytes);
      }
    }
  }
  EXPECT_EQ(describe_cache(folder.path).kernels.entries, 8);
  clear_cache(folder.path);
  EXPECT_THAT(folder.files(), IsEmpty());
}

TEST_F(CachedBuild, WarningsAreTheSameOnAHit) {
  const std::string source = "#warning mind\nkernel void k(int* X, int N) grid(1) { *X = N; }";
  std::vector<std::string> reports;
  const ModuleOptions options{.on_warnings = [&](std::string_view report, auto) { reports.emplace_back(report); }};
  run(module(source, options));
  run(module(source, options));
  EXPECT_THAT(reports, ElementsAre(HasSubstr("mind"), HasSubstr("mind")));
  EXPECT_THROW(run(module(source, {.warnings_are_errors = true})), CompileError);
}

TEST_F(CachedBuild, TurnedOffItWritesNothing) {
  EXPECT_EQ(run(module("kernel void k(int* X, int N) grid(1) { *X = N; }", {.cache = false})), 3);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
}

}  // namespace
}  // namespace tilec::test
