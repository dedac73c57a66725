#include "tests/ahead/generated.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace tilec::test {

Launchers launchers_for(const std::string& source, const std::vector<std::string>& targets) {
  const Module module = Module::from_source(source, {.cache = false});
  std::vector<TargetIr> texts;
  for (const std::string& target : targets) {
    texts.push_back({target, module.compile({.target = target, .emit = Emit::Ir}).code});
  }
  return make_launchers(texts, "tl_", {.cache = false});
}

Generated::Generated(const std::string& source, const std::vector<std::string>& targets)
    : folder_(std::filesystem::path(SCRATCH) / testing::UnitTest::GetInstance()->current_test_info()->name()) {
  const Launchers launchers = launchers_for(source, targets);
  std::filesystem::create_directories(folder_);
  std::ofstream(folder_ / "k.c") << launchers.source;
  std::ofstream(folder_ / "k.o") << launchers.object;
  const std::string strict = " -Wall -Wextra -Wpedantic -Wshadow -Werror ";
  const std::string command = "cd '" + folder_.string() +
                              "' && '" CXX_COMPILER "' -x c++ -std=c++11 -fsyntax-only k.c" + strict +
                              "&& '" C_COMPILER "' -std=c99 -fPIC -shared -Wl,-z,defs -o k.so k.c" + strict +
                              (launchers.object.empty() ? "" : "k.o ") + "-lm -lpthread -ldl";
  // NOLINTNEXTLINE(bugprone-command-processor): the line is the test's own
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
  restart();
}

Generated::~Generated() { dlclose(library_); }

void Generated::restart() {
  if (library_ != nullptr) dlclose(library_);
  library_ = dlopen((folder_ / "k.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library_ == nullptr) throw std::runtime_error(dlerror());
}

void* Generated::symbol(const std::string& name) const {
  void* address = dlsym(library_, name.c_str());
  if (address == nullptr) throw std::runtime_error("there is no function " + name);
  return address;
}

}  // namespace tilec::test
