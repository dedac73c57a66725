#pragma once
#include "tilec/tuned_kernel.h"

namespace tilec::tool {

/// A line on standard error that is redrawn as a sweep goes on, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(const TuneProgress& progress);
  void clear();

 private:
  bool is_shown_ = false;
};

}  // namespace tilec::tool
