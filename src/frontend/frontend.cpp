#include "frontend/frontend.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"
#include "frontend/lower/lower.h"
#include "frontend/survey.h"
#include "support/error.h"
#include "support/large_stack.h"
#include "support/spelling.h"

namespace tilec::frontend {

namespace {

constexpr std::int64_t kDefaultWarps = 4;
constexpr std::int64_t kMaxThreads = 1024;

enum class WhenUnpicked : std::uint8_t { Fail, PassOver };

/// One compilation of some of a file's kernels.
class Instantiation {
 public:
  Instantiation(const Survey& survey, const Configuration& configuration, WhenUnpicked when_unpicked)
      : survey_(survey),
        configuration_(configuration),
        when_unpicked_(when_unpicked),
        result_{{}, {}, survey.diagnostics} {}

  /// `kernels` are positions in the outline.
  Compilation run(const std::vector<std::size_t>& kernels) && {
    survey_.validate(configuration_);
    if (!survey_.can_be_checked) return std::move(result_);
    // A kernel sees the whole file with its own NUM_WARPS and NUM_STAGES, so those that agree share the checking of it.
    std::map<Launch, std::vector<std::size_t>> groups;
    for (const std::size_t kernel : kernels) groups[launch_of(survey_.kernels[kernel].tunables)].push_back(kernel);
    if (kernels.empty()) groups[launch_of(survey_.tunables)];
    try {
      support::run_on_large_stack([&] {
        for (const auto& [launch, members] : groups) compile(launch, members);
      });
    } catch (const support::Halt&) {
      support::require(result_.diagnostics.has_errors(), "the front end stopped without saying why");
    }
    if (!result_.diagnostics.has_errors()) {
      for (auto& entry : functions_) result_.functions.push_back(std::move(entry.second));
    }
    return std::move(result_);
  }

 private:
  /// NUM_WARPS and NUM_STAGES.
  using Launch = std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>;

  std::optional<std::int64_t> value_of(const Tunable& tunable) const {
    if (const auto pick = configuration_.picks.find(tunable.name); pick != configuration_.picks.end())
      return pick->second;
    return tunable.candidates.empty() ? std::nullopt : std::optional(tunable.candidates.front());
  }

  Launch launch_of(const std::vector<Tunable>& tunables) const {
    const auto built_in = [&](const std::string& name, std::int64_t otherwise) {
      const auto declared = std::ranges::find(tunables, name, &Tunable::name);
      return value_of(declared != tunables.end() ? *declared : Tunable{name, {otherwise}});
    };
    return {built_in("NUM_WARPS", kDefaultWarps), built_in("NUM_STAGES", 0)};
  }

  void compile(const Launch& launch, const std::vector<std::size_t>& kernels) {
    typed::Reporter reporter(result_.diagnostics);
    const check::Settings settings{&configuration_.picks, launch.first, launch.second, configuration_.warp_size,
                                   configuration_.fast_math};
    check::Checker checker(survey_.outline, settings, reporter);
    checker.declare_file();
    result_.tables = checker.tables();
    checker.check_functions();
    for (const std::size_t kernel : kernels) compile_kernel(checker, kernel, launch);
    for (const typed::Function* function : checker.uncalled_functions())
      lower::check_masks(*function, checker.tables(), reporter);
  }

  void compile_kernel(check::Checker& checker, std::size_t index, const Launch& launch) {
    const check::Outline::Kernel& source = survey_.outline.kernels[index];
    const syntax::Name& name = source.function->declarator.name;
    const check::CheckedKernel checked = checker.check_kernel(source);
    const std::string_view missing = !launch.first ? "NUM_WARPS" : !launch.second ? "NUM_STAGES" : checked.missing;
    if (!missing.empty()) return report_unpicked(name, missing);
    if (*launch.first * configuration_.warp_size > kMaxThreads) {
      result_.diagnostics.report(typed::kTooManyThreads, name.range, *launch.first, configuration_.warp_size,
                                 kMaxThreads);
    }
    if (checked.kernel.function == nullptr) return;
    ir::Function function = lower::lower_kernel(checked.kernel, checker.tables(), checker.reporter());
    function.num_warps = static_cast<int>(*launch.first);
    function.num_stages = static_cast<int>(*launch.second);
    function.warp_size = configuration_.warp_size;
    for (const Tunable& tunable : survey_.kernels[index].tunables) {
      function.metaparameters.push_back({tunable.name, tunable.candidates, value_of(tunable).value_or(0)});
    }
    functions_.emplace(index, std::move(function));
  }

  void report_unpicked(const syntax::Name& kernel, std::string_view metaparameter) {
    // A list of candidates with a mistake in it leaves no value either.
    if (result_.diagnostics.has_errors() && when_unpicked_ == WhenUnpicked::PassOver) return;
    if (when_unpicked_ == WhenUnpicked::PassOver) {
      result_.diagnostics.report(typed::kKernelPassedOver, kernel.range, kernel.text, metaparameter, metaparameter);
    } else if (!result_.diagnostics.has_errors()) {
      result_.diagnostics.report(typed::kUnpicked, kernel.range, kernel.text, metaparameter, metaparameter);
    }
  }

  const Survey& survey_;
  const Configuration& configuration_;
  WhenUnpicked when_unpicked_;
  Compilation result_;
  std::map<std::size_t, ir::Function> functions_;
};

std::vector<std::size_t> every_kernel(const Survey& survey) {
  std::vector<std::size_t> kernels(survey.kernels.size());
  std::iota(kernels.begin(), kernels.end(), 0);
  return kernels;
}

[[noreturn]] void reject_kernel(std::string_view name, const std::vector<KernelSummary>& kernels) {
  std::vector<std::string_view> known;
  for (const KernelSummary& kernel : kernels) known.push_back(kernel.name);
  const std::optional<std::string_view> nearest = support::suggest_spelling(name, known);
  throw support::UserError(fmt::format("the source has no kernel '{}'{}", name,
                                       nearest ? fmt::format("; did you mean '{}'?", *nearest) : ""));
}

/// The initialiser, if the file is one declaration of one name.
const syntax::Expression* sole_initializer(const check::Outline& outline) {
  const auto* declaration =
      outline.file.size() == 1 ? std::get_if<const syntax::Declaration*>(&outline.file[0]->node) : nullptr;
  return declaration != nullptr && (*declaration)->declarators.size() == 1 ? (*declaration)->declarators[0].initializer
                                                                           : nullptr;
}

}  // namespace

Program::Program(const std::string& name, std::string_view bytes, syntax::ParseOptions options) {
  support::run_on_large_stack([&] { survey_ = std::make_shared<const Survey>(name, bytes, std::move(options)); });
}

const syntax::Tree& Program::tree() const { return survey_->tree; }
const std::vector<KernelSummary>& Program::kernels() const { return survey_->kernels; }
const std::vector<Tunable>& Program::tunables() const { return survey_->tunables; }

Compilation Program::instantiate(std::string_view kernel, const Configuration& configuration) const {
  const auto found = std::ranges::find(kernels(), kernel, &KernelSummary::name);
  if (found == kernels().end()) {
    if (survey_->diagnostics.has_errors()) return {{}, {}, survey_->diagnostics};
    reject_kernel(kernel, kernels());
  }
  return Instantiation(*survey_, configuration, WhenUnpicked::Fail)
      .run({static_cast<std::size_t>(found - kernels().begin())});
}

Compilation Program::instantiate_all(const Configuration& configuration) const {
  return Instantiation(*survey_, configuration, WhenUnpicked::Fail).run(every_kernel(*survey_));
}

Compilation Program::check(const Configuration& configuration) const {
  return Instantiation(*survey_, configuration, WhenUnpicked::PassOver).run(every_kernel(*survey_));
}

std::int64_t evaluate_integer(std::string_view expression, const Picks& names) {
  std::optional<std::int64_t> result;
  std::string reason = "it is not one expression";
  support::run_on_large_stack([&] {
    Survey survey("expression", fmt::format("const long value = ({}\n);", expression), {.read_files = false});
    const syntax::Expression* source = sole_initializer(survey.outline);
    std::vector<check::Symbol> constants;
    for (const auto& [name, value] : names) {
      constants.push_back(
          {name,
           {},
           {.kind = check::Kind::Constant, .type = &typed::kLong, .bits = static_cast<std::uint64_t>(value)}});
    }
    typed::Reporter reporter(survey.diagnostics);
    check::Checker checker(survey.outline, {}, reporter);
    try {
      if (source != nullptr && !survey.diagnostics.has_errors()) {
        result = checker.build().integer_constant(checker.check_expression(*source, constants), "it");
      }
    } catch (const support::Halt&) {
      result.reset();
    }
    if (!reporter.missing.empty()) reason = fmt::format("'{}' has no value", reporter.missing);
    if (survey.diagnostics.has_errors()) reason = survey.diagnostics.all().front().text;
  });
  if (!result) throw support::UserError(fmt::format("cannot evaluate '{}': {}", expression, reason));
  return *result;
}

}  // namespace tilec::frontend
