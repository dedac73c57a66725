#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/device_state.h"
#include "runtime/kernel_state.h"
#include "runtime/module_state.h"
#include "tilec/tuned_kernel.h"

namespace tilec::tuning {

using Macros = std::map<std::string, std::string>;

/// A decimal or hexadecimal number that a `long` holds, or `true` or `false`.
std::optional<std::int64_t> integer_in(std::string_view text);

/// A kernel in one configuration.
struct Instance {
  std::shared_ptr<runtime::KernelState> kernel;
  /// Its metaparameters, and the macros that are integers.
  Picks values;
  runtime::Warnings warnings;
};

/// The kernel that is tuned, and all that the caller said about it. Its functions throw only the API's exceptions, and
/// those that are const may be called from several threads.
class Subject {
 public:
  Subject(std::shared_ptr<const runtime::ModuleState> module, std::shared_ptr<runtime::DeviceState> device,
          std::string name, Picks picks, TuneOptions options);

  const runtime::ModuleState& module() const { return *module_; }
  runtime::DeviceState& device() const { return *device_; }
  const std::string& name() const { return name_; }
  const Picks& picks() const { return picks_; }
  const TuneOptions& options() const { return options_; }

  /// Of the source with these macros defined too.
  driver::Outline outline(const Macros& macros) const;
  /// With its tables filled. `checked` turns `assert` on, whatever the module's options say.
  Instance instantiate(const Configuration& configuration, bool checked = false) const;
  /// `given`, with the caller's function for a grid filling in if it has none.
  LaunchOptions launch_options(const Instance& instance, LaunchOptions given,
                               std::span<const Argument> arguments) const;

  /// For instances to come.
  void remember_table(std::string_view table, const Argument& host);

 private:
  std::shared_ptr<const runtime::ModuleState> module_with(const Macros& macros, bool checked) const;

  std::shared_ptr<const runtime::ModuleState> module_;
  std::shared_ptr<runtime::DeviceState> device_;
  std::string name_;
  Picks picks_;
  TuneOptions options_;
  std::map<std::string, std::vector<std::byte>, std::less<>> tables_;

  mutable std::mutex mutex_;
  mutable std::map<std::pair<Macros, bool>, std::shared_ptr<const runtime::ModuleState>> modules_;
};

}  // namespace tilec::tuning
