#pragma once
#include <optional>

#include "tilec/tuned_kernel.h"
#include "tools/tilec/crashes.h"

namespace tilec::tool {

/// Lets a sweep on `cpu` outlive a configuration that crashes. The sweep runs in a child process, which tells its
/// parent of each trial. After a crash a new child goes on from there, with the parent's untouched buffers.
class Attempts {
 public:
  /// Gives nothing in each child, which is to finish the command. In the parent it gives the last child's exit status.
  std::optional<int> continue_in_child();

  /// What the earlier children did.
  const TuneAttempt& so_far() const { return so_far_; }
  /// It does nothing but in a child.
  void note(const TuneProgress& progress);

 private:
  void take_messages(int descriptor);

  TuneAttempt so_far_;
  int to_parent_ = -1;
  std::optional<Configuration> last_told_;
  std::optional<KernelIsRunning> running_;
};

}  // namespace tilec::tool
