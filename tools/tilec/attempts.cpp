#include "tools/tilec/attempts.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <iomanip>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tilec/error.h"
#include "tools/tilec/exit_status.h"

namespace tilec::tool {
namespace {

constexpr const char* kCrashed =
    "out of bounds or misaligned: it crashed on a memory access, which --device interp can locate";
constexpr int kSignalledStatus = 128;

struct Message {
  /// If so, the trial is how it ends should nothing more be heard.
  bool is_running = false;
  double seconds = 0;
  Trial trial;
};

[[noreturn]] void fail() {
  throw Error(fmt::format("cannot run the sweep's process: {}", std::generic_category().message(errno)));
}

void send(int descriptor, const Message& message) {
  const Configuration& configuration = message.trial.configuration;
  std::ostringstream out;
  out << fmt::format("{:d} {} {} {} {} {} ", message.is_running, message.seconds,
                     static_cast<int>(message.trial.status), message.trial.median_us, configuration.picks.size(),
                     configuration.macros.size())
      << std::quoted(message.trial.reason);
  for (const auto& [name, value] : configuration.picks) out << ' ' << std::quoted(name) << ' ' << value;
  for (const auto& [name, text] : configuration.macros) out << ' ' << std::quoted(name) << ' ' << std::quoted(text);
  out << '\n';
  for (std::string_view rest = out.view(); !rest.empty();) {
    const ssize_t written = write(descriptor, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) rest.remove_prefix(written);
  }
}

std::optional<Message> receive(std::istream& in) {
  Message message;
  int status = 0;
  int picks = 0;
  int macros = 0;
  in >> message.is_running >> message.seconds >> status >> message.trial.median_us >> picks >> macros >>
      std::quoted(message.trial.reason);
  message.trial.status = static_cast<TrialStatus>(status);
  std::string name;
  while (picks-- > 0 && in >> std::quoted(name)) in >> message.trial.configuration.picks[name];
  while (macros-- > 0 && in >> std::quoted(name)) in >> std::quoted(message.trial.configuration.macros[name]);
  return in ? std::optional(std::move(message)) : std::nullopt;
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t count = 0; (count = read(descriptor, block.data(), block.size())) != 0;) {
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) text.append(block.data(), count);
  }
  return text;
}

int exit_status_of_child(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail();
  }
  return WIFSIGNALED(status) ? kSignalledStatus + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

std::optional<int> Attempts::continue_in_child() {
  // If the caller left it ignored, there would be no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  while (true) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail();
    const pid_t child = fork();
    if (child < 0) fail();
    if (child == 0) {
      // Whatever ends the command must end its sweep.
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(kError);
      close(ends[0]);
      to_parent_ = ends[1];
      return std::nullopt;
    }
    close(ends[1]);
    take_messages(ends[0]);
    close(ends[0]);
    if (const int status = exit_status_of_child(child); status != kTrialCrashed) return status;
  }
}

void Attempts::take_messages(int descriptor) {
  std::istringstream in(read_to_end(descriptor));
  std::optional<Trial> running;
  while (std::optional<Message> message = receive(in)) {
    so_far_.seconds = message->seconds;
    if (message->is_running) {
      running = std::move(message->trial);
    } else {
      so_far_.trials.push_back(std::move(message->trial));
    }
  }
  if (running) so_far_.trials.push_back(std::move(*running));
}

void Attempts::note(const TuneProgress& progress) {
  if (to_parent_ < 0) return;
  running_.reset();
  if (progress.latest != nullptr && progress.latest->configuration != last_told_) {
    last_told_ = progress.latest->configuration;
    send(to_parent_, {false, progress.seconds, *progress.latest});
  }
  if (progress.running == nullptr) return;
  send(to_parent_, {true, progress.seconds, {*progress.running, TrialStatus::Failed, 0, kCrashed}});
  running_.emplace(OnCrash::TellParent);
}

}  // namespace tilec::tool
