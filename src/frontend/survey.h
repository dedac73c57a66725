#pragma once
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/check/checker.h"
#include "frontend/check/outline.h"
#include "frontend/frontend.h"
#include "frontend/syntax/parse.h"

namespace tilec::frontend {

/// A parsed file, with what is known of it before any metaparameter is picked.
class Survey {
 public:
  /// `options` names no library.
  Survey(const std::string& name, std::string_view bytes, syntax::ParseOptions options);

  syntax::Tree tree;
  check::Outline outline;
  /// Those of parsing, and of macros that clash with metaparameters.
  support::Diagnostics diagnostics;
  /// False where checking would only add noise to the diagnostics.
  bool can_be_checked = true;
  /// For each of the outline's.
  std::vector<KernelSummary> kernels;
  std::vector<Tunable> tunables;

  /// Throws support::UserError for a pick that the file cannot take.
  void validate(const Configuration& configuration) const;

 private:
  void check_macros(const std::string& name, std::string_view bytes, const syntax::ParseOptions& options);
  void find_candidates();
  Tunable tunable(const check::Outline::Metaparameter& metaparameter) const;
  void summarise();
  [[noreturn]] void reject_unknown(const std::string& name) const;

  std::map<const syntax::InitDeclarator*, check::Candidates> candidates_;
};

}  // namespace tilec::frontend
