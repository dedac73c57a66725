#pragma once
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/parse.h"
#include "ir/function.h"
#include "support/diagnostics.h"

namespace tilec::frontend {

class Survey;

/// Values by name.
using Picks = std::map<std::string, std::int64_t, std::less<>>;

/// What one compilation of a parsed source depends on.
struct Configuration {
  /// Metaparameters, `NUM_WARPS` and `NUM_STAGES` among them. One that is left out takes its first candidate.
  Picks picks;
  /// 32 or 64. A pick of `WARP_SIZE` must agree with it.
  int warp_size = 32;
  bool fast_math = false;
};

struct Tunable {
  std::string name;
  /// Empty if the host must pick.
  std::vector<std::int64_t> candidates;
};

struct KernelSummary {
  std::string name;
  /// What it is tuned over: `NUM_WARPS` and `NUM_STAGES` where they are declared `tunable`, and those that its text
  /// names, directly or through constants and functions, whichever arms a configuration drops.
  std::vector<Tunable> tunables;
};

struct Compilation {
  /// Empty if there are errors.
  std::vector<ir::Function> functions;
  /// Every `__constant__` table of the file, used or not.
  std::vector<ir::Parameter> tables;
  /// With those of parsing. They refer to the Program's sources, so render them while it lives.
  support::Diagnostics diagnostics;
};

/// A source file, parsed once and instantiated for any number of configurations. Copies share it, and all members
/// may be called from several threads.
///
/// Mistakes in the source are diagnostics in a Compilation. A wrong Configuration (a pick that names no metaparameter
/// of the file, or does not fit it) and an unknown kernel throw support::UserError.
class Program {
 public:
  /// Fills in the library's members of `options` itself.
  Program(const std::string& name, std::string_view bytes, syntax::ParseOptions options);

  /// For its `token_digest`, `files_read` and `sources()`.
  const syntax::Tree& tree() const;

  /// In the order of the source. With errors in the file, these lists hold what could be made out, so where a kernel
  /// or metaparameter seems to be missing, `check` first.
  const std::vector<KernelSummary>& kernels() const;
  /// All of the file's, each name once: where several kernels have their own, the first.
  const std::vector<Tunable>& tunables() const;

  /// Gives one function. Errors anywhere in the file count, except those in other kernels.
  Compilation instantiate(std::string_view kernel, const Configuration& configuration) const;
  /// Gives every kernel, in less time than one by one.
  Compilation instantiate_all(const Configuration& configuration) const;
  /// The same, but passes over, with a note, each kernel that needs a metaparameter that has no value.
  Compilation check(const Configuration& configuration) const;

 private:
  std::shared_ptr<const Survey> survey_;
};

/// The value of an integer constant expression, such as `cdiv(N, TILE)`, in which each of `names` is a `long`.
/// Throws support::UserError if it is not one.
std::int64_t evaluate_integer(std::string_view expression, const Picks& names);

}  // namespace tilec::frontend
