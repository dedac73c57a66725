#include "support/large_stack.h"

#include <pthread.h>

#include <csignal>
#include <cstddef>
#include <exception>
#include <vector>

#include "support/error.h"

namespace tilec::support {
namespace {

/// Only the pages that are touched cost memory.
constexpr std::size_t kStackBytes = std::size_t{512} << 20;
/// Accepted where the address space is limited: about 10 KiB for each level that the front end's checker may nest.
constexpr std::size_t kLeastStackBytes = std::size_t{128} << 20;
constexpr std::size_t kSignalStackBytes = std::size_t{64} << 10;

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure;
  /// With this, the program's handler can report an overflow even of the large stack.
  std::vector<std::byte> signal_stack = std::vector<std::byte>(kSignalStackBytes);
};

bool& is_on_large_stack() {
  thread_local bool is_on = false;
  return is_on;
}

void* run_job(void* argument) {
  is_on_large_stack() = true;
  Job& job = *static_cast<Job*>(argument);
  const stack_t ours = {.ss_sp = job.signal_stack.data(), .ss_flags = 0, .ss_size = job.signal_stack.size()};
  stack_t earlier = {};
  sigaltstack(&ours, &earlier);
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
  sigaltstack(&earlier, nullptr);
  return nullptr;
}

/// False if no thread could be started.
bool run_on_thread(Job& job) {
  for (std::size_t bytes = kStackBytes; bytes >= kLeastStackBytes; bytes /= 4) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_t thread = {};
    const int error = pthread_create(&thread, &attributes, run_job, &job);
    pthread_attr_destroy(&attributes);
    if (error == 0) return pthread_join(thread, nullptr) == 0;
  }
  return false;
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  if (is_on_large_stack()) return work();
  Job job{work};
  if (!run_on_thread(job)) throw UserError("cannot start a thread: the process is out of memory or threads");
  if (job.failure) std::rethrow_exception(job.failure);
}

void destroy_on_large_stack(const std::function<void()>& destroy) noexcept {
  Job job{.work = destroy, .signal_stack = {}};
  if (is_on_large_stack() || !run_on_thread(job)) destroy();
}

}  // namespace tilec::support
