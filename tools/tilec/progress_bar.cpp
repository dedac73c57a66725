#include "tools/tilec/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>

#include "tools/tilec/messages.h"
#include "tools/tilec/numbers.h"

namespace tilec::tool {
namespace {

constexpr std::size_t kBarWidth = 20;
constexpr std::size_t kUsualColumns = 80;
constexpr std::string_view kEraseToEnd = "\033[K";

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t columns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualColumns;
}

std::string format_duration(double seconds) {
  if (seconds < 100) return fmt::format("{} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void ProgressBar::show(const TuneProgress& progress) {
  if (!can_redraw()) return;
  // A budget may end the sweep long before the space does.
  double share = static_cast<double>(progress.tried) / static_cast<double>(progress.configurations);
  if (progress.seconds_left && progress.seconds > 0) {
    share = std::max(share, progress.seconds / (progress.seconds + *progress.seconds_left));
  }
  std::string line = fmt::format("[{:<{}}] {}/{}", std::string(static_cast<std::size_t>(share * kBarWidth), '#'),
                                 kBarWidth, progress.tried, progress.configurations);
  if (progress.seconds_left) line += fmt::format(", {} left", format_duration(*progress.seconds_left));
  if (progress.best != nullptr) {
    line +=
        fmt::format(", best {}: {}", format_time(progress.best->median_us), to_string(progress.best->configuration));
  }
  // A number that is cut short would read as another.
  if (line.size() >= columns()) line.resize(std::min(line.rfind(' ', columns() - 1), columns() - 1));
  // The cursor waits at the start, so that a warning or a crash's report does not begin in mid-line.
  write_standard_error(fmt::format("{}{}\r", line, kEraseToEnd));
  is_shown_ = true;
}

void ProgressBar::clear() {
  if (is_shown_) write_standard_error(kEraseToEnd);
  is_shown_ = false;
}

}  // namespace tilec::tool
