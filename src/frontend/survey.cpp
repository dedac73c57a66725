#include "frontend/survey.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "frontend/typed/constants.h"
#include "frontend/typed/reporter.h"
#include "stdlib/stdlib.h"
#include "support/error.h"
#include "support/spelling.h"

namespace tilec::frontend {

namespace {

using check::Outline;

syntax::ParseOptions& with_library(syntax::ParseOptions& options) {
  for (const stdlib::File& file : stdlib::prelude()) options.library.push_back({file.name, file.text});
  for (const stdlib::File& file : stdlib::headers()) options.library_headers.push_back({file.name, file.text});
  for (const typed::PredeclaredType& type : typed::predeclared_types()) options.predeclared_types.push_back(type.name);
  return options;
}

bool is_built_in(std::string_view name) { return std::ranges::count(check::kBuiltInMetaparameters, name) > 0; }
bool shapes_the_launch(std::string_view name) { return name == "NUM_WARPS" || name == "NUM_STAGES"; }

bool declares(const Outline& outline, std::string_view name) {
  return std::ranges::count(outline.metaparameters, name, &Outline::Metaparameter::name) > 0;
}

bool fits(std::int64_t value, const typed::Type& type) {
  const auto bits = static_cast<std::uint64_t>(value);
  return typed::convert_constant(bits, typed::kLong, type) == bits && (value >= 0 || !type.is_unsigned);
}

}  // namespace

Survey::Survey(const std::string& name, std::string_view bytes, syntax::ParseOptions options)
    : tree(syntax::parse(name, bytes, with_library(options))),
      outline(check::outline(tree)),
      diagnostics(tree.diagnostics),
      can_be_checked(tree.complete) {
  try {
    check_macros(name, bytes, options);
  } catch (const support::Halt&) {
    can_be_checked = false;
  }
  if (can_be_checked && !outline.metaparameters.empty()) find_candidates();
  summarise();
}

void Survey::check_macros(const std::string& name, std::string_view bytes, const syntax::ParseOptions& options) {
  // A macro that has replaced the name in a declaration keeps it from parsing, or makes it declare another name.
  const bool has_replaced_name = std::ranges::any_of(outline.metaparameters, [](const Outline::Metaparameter& each) {
    return each.declarator->declarator.name.range.begin.expansion != 0;
  });
  const bool may_hide = tree.complete && (tree.diagnostics.has_errors() || has_replaced_name);
  for (std::size_t k = 0; k < options.macros.size(); ++k) {
    const std::string& macro = options.macros[k].name;
    const auto hides_declaration = [&] {
      syntax::ParseOptions without = options;
      std::erase_if(without.macros, [&](const syntax::MacroDefinition& other) { return other.name == macro; });
      return declares(check::outline(syntax::parse(name, bytes, without)), macro);
    };
    if (!is_built_in(macro) && !(may_hide && hides_declaration())) continue;
    if (std::exchange(can_be_checked, false)) diagnostics = support::Diagnostics(tree.sources());
    diagnostics.report(typed::kMacroNamesMetaparameter, {}, macro, macro, options.macros[k].value);
  }
  check::NameSet declared;
  for (const Outline::Metaparameter& metaparameter : outline.metaparameters) declared.insert(metaparameter.name());
  for (const syntax::Name& tested : tree.undefined_in_conditions) {
    if (!is_built_in(tested.text) && !declared.contains(tested.text)) continue;
    diagnostics.report(typed::kMetaparameterInDirective, tested.range, tested.text).note(typed::kHintConstantIf);
  }
}

void Survey::find_candidates() {
  // Checking proper reports what is wrong here.
  support::Diagnostics ignored(tree.sources());
  typed::Reporter reporter(ignored);
  check::Checker checker(outline, {}, reporter);
  std::unordered_set<const syntax::Function*> owners;
  for (const Outline::Metaparameter& metaparameter : outline.metaparameters) owners.insert(metaparameter.kernel);
  try {
    checker.declare_file();
    for (const Outline::Kernel& kernel : outline.kernels) {
      if (owners.contains(kernel.function)) checker.declare_kernel(kernel);
    }
  } catch (const support::Halt&) {  // NOLINT(bugprone-empty-catch): checking stops at the same place, and says why.
  }
  candidates_ = checker.candidates();
}

Tunable Survey::tunable(const Outline::Metaparameter& metaparameter) const {
  const auto found = candidates_.find(metaparameter.declarator);
  return {std::string(metaparameter.name()),
          found != candidates_.end() ? found->second.values : std::vector<std::int64_t>{}};
}

void Survey::summarise() {
  check::NameSet listed;
  std::unordered_map<const syntax::Function*, std::vector<const Outline::Metaparameter*>> by_owner;
  for (const Outline::Metaparameter& metaparameter : outline.metaparameters) {
    if (listed.insert(metaparameter.name()).second) tunables.push_back(tunable(metaparameter));
    by_owner[metaparameter.kernel].push_back(&metaparameter);
  }
  for (const Outline::Kernel& kernel : outline.kernels) {
    KernelSummary& summary = kernels.emplace_back(KernelSummary{std::string(kernel.function->declarator.name.text)});
    for (const Outline::Metaparameter* shared : by_owner[nullptr]) {
      if (shapes_the_launch(shared->name()) || kernel.reaches.contains(shared->name()))
        summary.tunables.push_back(tunable(*shared));
    }
    for (const Outline::Metaparameter* own : by_owner[kernel.function]) {
      if (shapes_the_launch(own->name()) || kernel.mentions.contains(&own->declarator->declarator))
        summary.tunables.push_back(tunable(*own));
    }
  }
}

void Survey::reject_unknown(const std::string& name) const {
  std::vector<std::string_view> known = {"NUM_WARPS", "NUM_STAGES"};
  for (const Tunable& tunable : tunables) known.push_back(tunable.name);
  const std::optional<std::string_view> nearest = support::suggest_spelling(name, known);
  throw support::UserError(fmt::format("the source has no metaparameter '{}'{}", name,
                                       nearest ? fmt::format("; did you mean '{}'?", *nearest) : ""));
}

void Survey::validate(const Configuration& configuration) const {
  for (const auto& [name, value] : configuration.picks) {
    const auto reject = [&, &name = name, value = value](std::string_view requirement) {
      throw support::UserError(fmt::format("{} must be {}, not {}", name, requirement, value));
    };
    if (name == "NUM_THREADS") throw support::UserError("NUM_THREADS cannot be set: it is NUM_WARPS * WARP_SIZE");
    if (name == "WARP_SIZE" && value != configuration.warp_size)
      reject(fmt::format("{} on this target", configuration.warp_size));
    if (const auto requirement = check::requirement_broken_by(name, value)) reject(*requirement);
    // With a syntax error, the declaration may be what did not parse.
    if (!is_built_in(name) && !declares(outline, name) && !diagnostics.has_errors()) reject_unknown(name);
    for (const auto& [declarator, candidates] : candidates_) {
      if (declarator->declarator.name.text != name || fits(value, *candidates.type)) continue;
      reject(candidates.type->is_bool() ? "0 or 1" : fmt::format("a value that '{}' holds", candidates.type->name));
    }
  }
}

}  // namespace tilec::frontend
