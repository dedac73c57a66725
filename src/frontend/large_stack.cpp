#include "frontend/large_stack.h"

#include <pthread.h>

#include <cstddef>
#include <exception>
#include <system_error>

#include "support/error.h"

namespace tilec::frontend {

namespace {

// About 10 KiB for each of check::kMaxDepth levels, which leaves room for sanitizers. Only the pages used are backed.
constexpr std::size_t kStackBytes = std::size_t{128} << 20;

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

void* run_job(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  Job job{work, nullptr};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const int status = pthread_create(&thread, &attributes, run_job, &job);
  pthread_attr_destroy(&attributes);
  if (status != 0) {
    throw support::UserError("cannot start a thread to compile on: " + std::generic_category().message(status));
  }
  pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace tilec::frontend
