#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>
#include <variant>

#include "frontend/check/builtins.h"
#include "frontend/check/checker.h"
#include "frontend/check/habits.h"
#include "frontend/typed/constants.h"
#include "support/spelling.h"

namespace tilec::check {

namespace {

constexpr std::string_view kLibraryOnlyPrefix = "__builtin_";

/// A variable is never weak, so the library cannot declare these.
constexpr std::pair<std::string_view, double> kWeakConstants[] = {
    {"INFINITY", std::numeric_limits<double>::infinity()},
    {"NAN", std::numeric_limits<double>::quiet_NaN()},
    {"M_PI", std::numbers::pi},
    {"M_E", std::numbers::e},
    {"M_LN2", std::numbers::ln2},
    {"M_LN10", std::numbers::ln10},
    {"M_LOG2E", std::numbers::log2e},
    {"M_LOG10E", std::numbers::log10e},
    {"M_SQRT2", std::numbers::sqrt2},
    {"M_SQRT1_2", std::numbers::sqrt2 / 2},
};

}  // namespace

Symbol* Checker::find(std::string_view name, bool only_types) {
  if (Symbol* local = scopes_->find(name, only_types)) return local;
  if (!scopes_->is_library) {
    const auto found = file_symbols_.find(name);
    if (found != file_symbols_.end() && found->second.position <= scopes_->position) {
      if (!only_types || found->second.type != nullptr || found->second.value.is_error()) return &found->second;
    }
    if (name.starts_with(kLibraryOnlyPrefix)) return nullptr;
  }
  Symbol* symbol = find_predeclared(name);
  return symbol != nullptr && only_types && symbol->type == nullptr ? nullptr : symbol;
}

Symbol* Checker::find_predeclared(std::string_view name) {
  if (!predeclared_.contains(name)) {
    if (const auto found = outline_.library.find(name); found != outline_.library.end()) {
      Scopes library(0, true);
      Scopes* const outer = std::exchange(scopes_, &library);
      const std::string_view missing = std::exchange(reporter_.missing, {});
      if (const auto* function = std::get_if<const syntax::Function*>(&found->second->node)) {
        declare_function(**function);
      } else {
        Statements none;
        statement(*found->second, none);
      }
      reporter_.missing = missing;
      scopes_ = outer;
    } else if (std::optional<Symbol> symbol = built_in_symbol(name)) {
      predeclared_.emplace(name, std::move(*symbol));
    }
  }
  const auto found = predeclared_.find(name);
  return found != predeclared_.end() ? &found->second : nullptr;
}

std::optional<Symbol> Checker::built_in_symbol(std::string_view name) {
  Symbol symbol{name};
  const auto& types = typed::predeclared_types();
  const auto type = std::ranges::find(types, name, &typed::PredeclaredType::name);
  const auto* weak = std::ranges::find_if(kWeakConstants, [&](const auto& row) { return row.first == name; });
  if (type != types.end()) {
    symbol.type = type->type;
  } else if (weak != std::end(kWeakConstants)) {
    symbol.value = *build_.constant(&typed::kWeak, typed::bits_of(weak->second), {});
  } else if (const Builtin* builtin = find_builtin(name)) {
    symbol.value = function_value({.name = name, .builtin = builtin});
  } else if (name == "__builtin_omitted") {
    symbol.value.type = &typed::kOmitted;
  } else if (name == "__builtin_fast_math") {
    symbol.value = *build_.constant(&typed::kBool, settings_.fast_math ? 1 : 0, {});
  } else {
    return built_in_metaparameter(name);
  }
  return symbol;
}

Expression Checker::function_value(Callee callee) {
  callees_.push_back(std::move(callee));
  return {.type = &typed::kFunction, .bits = callees_.size() - 1};
}

Symbol* Checker::find_in_this_scope(std::string_view name) {
  if (scopes_->depth() > 0) return scopes_->find_in_innermost(name);
  auto& symbols = scopes_->is_library ? predeclared_ : file_symbols_;
  const auto found = symbols.find(name);
  return found != symbols.end() ? &found->second : nullptr;
}

Symbol& Checker::declare(Symbol symbol) {
  Symbol* earlier = symbol.name.empty() ? nullptr : find_in_this_scope(symbol.name);
  const bool is_same_type = earlier != nullptr && symbol.type != nullptr && symbol.type == earlier->type;
  if (is_same_type) return *earlier;
  if (earlier != nullptr && !earlier->is_guess) {
    reporter_.report(typed::kRedeclared, symbol.range, symbol.name).note_at(typed::kEarlierDeclaration, earlier->range);
    if (scopes_->depth() == 0) return *earlier;
  }
  if (scopes_->depth() > 0) return scopes_->declare(std::move(symbol));
  symbol.position = earlier != nullptr ? earlier->position : scopes_->position;
  symbol.missing = symbol.missing.empty() ? reporter_.missing : symbol.missing;
  const std::string_view name = symbol.name;
  return (scopes_->is_library ? predeclared_ : file_symbols_).insert_or_assign(name, std::move(symbol)).first->second;
}

void Checker::declare_guesses(const syntax::Invalid& invalid) {
  for (const std::string_view name : invalid.names) {
    if (find(name) == nullptr) declare({.name = name, .is_guess = true});
  }
}

void Checker::note_use(const Symbol& symbol) {
  if (symbol.is_metaparameter || symbol.depends_on_metaparameter) ++metaparameter_reads_;
  if (reporter_.missing.empty()) reporter_.missing = symbol.missing;
}

Node Checker::identifier(std::string_view name, SourceRange range) {
  const Symbol* symbol = find(name);
  if (symbol == nullptr) {
    report_undeclared(name, range);
    return build_.error(range);
  }
  note_use(*symbol);
  if (symbol->type != nullptr && !symbol->type->is_error())
    return build_.fail(typed::kNoValueHere, range, name, "a type");
  if (symbol->is_unbound) return build_.fail(typed::kNoValueHere, range, name, "a parameter");
  return build_.copy(symbol->value, range);
}

typed::Reporter::Report Checker::report_undeclared(std::string_view name, SourceRange range) {
  const bool is_first = first_lacks(name);
  auto report = reporter_.report_if(is_first, typed::kUndeclared, range, name);
  if (!is_first) return report;
  if (const auto later = file_symbols_.find(name); later != file_symbols_.end() && !later->second.is_guess) {
    report.note_at(typed::kDeclaredLater, later->second.range, name);
    return report;
  }
  if (const std::optional<std::string_view> advice = advice_on_name(name)) {
    report.note(typed::kHintHabit, *advice);
    return report;
  }
  std::vector<std::string_view> names;
  scopes_->list_names(names);
  const std::size_t locals = names.size();
  for (const auto& [known, symbol] : file_symbols_) {
    if (symbol.position <= scopes_->position && !symbol.is_guess) names.push_back(known);
  }
  for (const auto& entry : outline_.library) names.push_back(entry.first);
  for (const typed::PredeclaredType& type : typed::predeclared_types()) names.push_back(type.name);
  for (const auto& constant : kWeakConstants) names.push_back(constant.first);
  names.insert(names.end(), std::begin(kBuiltInMetaparameters), std::end(kBuiltInMetaparameters));
  list_builtins(names);
  names.insert(names.end(), {"bool", "char", "short", "int", "long", "unsigned", "float", "double", "void", "auto"});
  // Of equally near names the first wins, which must not depend on a hash table's order.
  std::sort(names.begin() + static_cast<std::ptrdiff_t>(locals), names.end());
  std::erase_if(names, [](std::string_view known) { return known.empty() || known.starts_with(kLibraryOnlyPrefix); });
  if (const auto nearest = support::suggest_spelling(name, names)) report.note(typed::kDidYouMean, *nearest);
  return report;
}

}  // namespace tilec::check
