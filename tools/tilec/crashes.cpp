#include "tools/tilec/crashes.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <string_view>

#include "tools/tilec/exit_status.h"

namespace tilec::tool {
namespace {

// A signal handler can be told nothing but through globals.
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
/// Null unless a kernel is running.
std::atomic<const OnCrash*> kernels_response = nullptr;
std::atomic_flag is_reported;
std::array<std::byte, 1 << 16> signal_stack;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void say(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void on_crash(int signal) {
  // Several of the kernel's threads may crash together; the first ends the process.
  while (is_reported.test_and_set()) pause();
  const bool is_bad_access = signal == SIGSEGV || signal == SIGBUS;
  if (const OnCrash* response = kernels_response; response != nullptr && is_bad_access) {
    if (*response == OnCrash::TellParent) _exit(kTrialCrashed);
    say("fault: out of bounds or misaligned: the kernel crashed on a memory access\n"
        "note: --device interp finds the line, the program and the element\n");
    _exit(kFault);
  }
  say(is_bad_access ? "tilec: internal error: bad memory access\n"
                    : "tilec: internal error: the process was aborted\n");
  say("note: this is a bug in tilec; please report it with the source and the command line\n");
  _exit(kBug);
}

}  // namespace

void report_crashes() {
  const stack_t stack = {.ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) sigaction(signal, &action, nullptr);
  // A closed pipe and a limit on file size then come back as errors of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

KernelIsRunning::KernelIsRunning(OnCrash response) : response_(response) { kernels_response = &response_; }

KernelIsRunning::~KernelIsRunning() { kernels_response = nullptr; }

}  // namespace tilec::tool
