#include "frontend/syntax/preprocessor.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>

#include "frontend/syntax/characters.h"
#include "frontend/syntax/condition.h"
#include "frontend/syntax/diagnostics.h"
#include "frontend/syntax/expander.h"
#include "frontend/syntax/lexer.h"
#include "frontend/syntax/literals.h"
#include "support/spelling.h"

namespace tilec::syntax {
namespace {

using File = support::Sources::File;
using Kind = Token::Kind;

constexpr std::string_view kDirectives[] = {"define", "undef",   "if",    "ifdef",   "ifndef", "elif",  "else",
                                            "endif",  "include", "error", "warning", "line",   "pragma"};

/// An `#if` whose `#endif` is still to come.
struct OpenIf {
  Token directive;
  /// The present group is compiled.
  bool is_live = false;
  /// No later group will be: one has been, or the whole `#if` is in a group that is not.
  bool is_settled = false;
  bool has_else = false;
};

struct OpenFile {
  const File& file;
  Lexer lexer;
  Token next;
  std::vector<OpenIf> ifs;
  /// One such error for a line is enough: quotes come in pairs, and words have several letters.
  bool line_has_forbidden_character = false;

  OpenFile(const File& file, Storage& storage)
      : file(file), lexer(file.text, file.start, storage), next(lexer.next()) {}
  bool is_live() const { return ifs.empty() || ifs.back().is_live; }
};

/// A directive's name and the tokens after it.
struct Directive {
  Token name;
  std::vector<Token> operands;
};

class Preprocessor {
 public:
  Preprocessor(Includes& includes, Storage& storage, Budget& budget, support::Diagnostics& diagnostics)
      : includes_(includes),
        storage_(storage),
        budget_(budget),
        diagnostics_(diagnostics),
        expander_([this] { return read_file(); }, storage, budget, diagnostics) {}

  void predefine(const MacroDefinition& macro) {
    std::string text = support::decode_source("#define " + macro.name + " " + macro.value);
    std::ranges::replace(text, '\n', ' ');
    files_.emplace_back(storage_.sources.add_file(std::string(kCommandLine), std::move(text)), storage_);
    read_file();
  }

  Preprocessed run(const File& file) && {
    files_.emplace_back(file, storage_);
    Token token = next();
    for (; token.kind != Kind::End; token = next()) {
      budget_.spend_token(token);
      result_.tokens.push_back(token);
    }
    token.reported = lost_an_ending_;
    result_.tokens.push_back(token);
    return std::move(result_);
  }

 private:
  Token next() {
    while (from_pragma_operator_.empty()) {
      const Token token = expander_.next();
      if (!token.is("_Pragma")) return token;
      pragma_operator(token);
    }
    return pop_front(from_pragma_operator_);
  }

  static Token pop_front(std::deque<Token>& tokens) {
    const Token token = tokens.front();
    tokens.pop_front();
    return token;
  }

  /// The next token that is to be compiled, after running the directives before it.
  Token read_file() {
    while (from_pragma_.empty()) {
      if (files_.empty()) return end_;
      OpenFile& file = files_.back();
      if (file.next.kind == Kind::End) {
        close_file();
      } else if (file.next.starts_line && file.next.is("#")) {
        run_directive();
      } else if (const Token token = take(file.is_live()); file.is_live() && token.kind != Kind::OpenComment) {
        return token;
      }
    }
    return pop_front(from_pragma_);
  }

  /// The file's next token, whatever it is. Only code has its characters checked.
  Token take(bool is_code) {
    OpenFile& file = files_.back();
    Token token = std::exchange(file.next, file.lexer.next());
    if (token.starts_line) file.line_has_forbidden_character = false;
    if (token.kind == Kind::OpenComment) {
      diagnostics_.report(diagnostic::kOpenComment, {token.location, token.location});
      token.reported = lost_an_ending_ = true;
    } else if (is_code && is_forbidden_character(token)) {
      if (!std::exchange(file.line_has_forbidden_character, true)) report_forbidden_character(token, diagnostics_);
      token.reported = true;
    }
    return token;
  }

  void close_file() {
    const OpenFile& file = files_.back();
    if (!file.ifs.empty() && !lost_an_ending_) {
      for (const OpenIf& open : file.ifs) {
        diagnostics_.report(diagnostic::kMissingEndif, open.directive.range(), open.directive.text);
      }
      lost_an_ending_ = !file.is_live();
    }
    end_ = file.next;
    files_.pop_back();
  }

  void run_directive() {
    OpenFile& file = files_.back();
    take(false);
    if (file.next.starts_line) return;
    Directive directive{take(false)};
    const Token& name = directive.name;
    const bool is_code = file.is_live() && (name.is("define") || name.is("if") || name.is("elif"));
    while (!file.next.starts_line) {
      directive.operands.push_back(take(is_code));
      budget_.spend_work(directive.operands.back());
    }

    if (name.is("if") || name.is("ifdef") || name.is("ifndef")) {
      const bool is_live = file.is_live() && holds(directive);
      file.ifs.push_back({name, is_live, is_live || !file.is_live()});
    } else if (name.is("elif") || name.is("elifdef") || name.is("elifndef") || name.is("else") || name.is("endif")) {
      continue_if(directive);
    } else if (file.is_live() && !name.reported) {
      run_unconditional(directive);
    }
  }

  void run_unconditional(const Directive& directive) {
    const auto& [name, operands] = directive;
    if (name.is("define")) {
      if (has_macro_name(directive)) expander_.define(operands);
    } else if (name.is("undef")) {
      if (has_macro_name(directive)) expander_.undefine(operands[0]);
      ignore_after(1, directive);
    } else if (name.is("include")) {
      include(directive);
    } else if (name.is("error")) {
      diagnostics_.report(diagnostic::kErrorDirective, name.range(), spell(operands));
    } else if (name.is("warning")) {
      diagnostics_.report(diagnostic::kWarningDirective, name.range(), spell(operands));
    } else if (name.is("line")) {
      renumber(directive);
    } else if (name.is("pragma")) {
      pragma(operands, from_pragma_);
    } else {
      auto report = diagnostics_.report(diagnostic::kUnknownDirective, name.range(), name.text);
      if (const auto nearest = support::suggest_spelling(name.text, kDirectives)) {
        report.note(diagnostic::kDidYouMean, "#" + std::string(*nearest));
      } else {
        report.note(diagnostic::kAdvice, "a comment starts with '//'");
      }
    }
  }

  bool has_macro_name(const Directive& directive) {
    if (!directive.operands.empty() && directive.operands[0].is_word()) return true;
    const Token& culprit = directive.operands.empty() ? directive.name : directive.operands[0];
    if (culprit.reported) return false;
    diagnostics_.report(diagnostic::kMacroNameExpected, culprit.range(), "#" + std::string(directive.name.text));
    return false;
  }

  void ignore_after(size_t count, const Directive& directive) {
    if (directive.operands.size() <= count || directive.operands[count].reported) return;
    diagnostics_.report(diagnostic::kExtraTokens, directive.operands[count].range(), directive.name.text);
  }

  bool is_defined(const Token& name) {
    if (expander_.is_defined(name.text)) return true;
    result_.undefined_in_conditions.push_back({name.text, name.range()});
    return false;
  }

  bool holds(const Directive& directive) {
    if (!directive.name.text.ends_with("def")) {
      const auto asks = [this](const Token& name) { return is_defined(name); };
      return evaluate_condition(expander_.expand_condition(directive.operands), directive.name, asks, diagnostics_);
    }
    if (!has_macro_name(directive)) return false;
    ignore_after(1, directive);
    return is_defined(directive.operands[0]) != directive.name.text.ends_with("ndef");
  }

  void continue_if(const Directive& directive) {
    const Token& name = directive.name;
    std::vector<OpenIf>& ifs = files_.back().ifs;
    if (ifs.empty()) {
      diagnostics_.report(diagnostic::kWithoutIf, name.range(), name.text);
      return;
    }
    const bool is_inside_live_group = ifs.size() == 1 || ifs[ifs.size() - 2].is_live;
    if (is_inside_live_group && (name.is("else") || name.is("endif"))) ignore_after(0, directive);
    if (name.is("endif")) return ifs.pop_back();

    OpenIf& open = ifs.back();
    if (open.has_else) diagnostics_.report(diagnostic::kAfterElse, name.range(), name.text);
    open.has_else = open.has_else || name.is("else");
    open.is_live = !open.is_settled && (name.is("else") || holds(directive));
    open.is_settled = open.is_settled || open.is_live;
  }

  void include(Directive directive) {
    std::vector<Token>& tokens = directive.operands;
    if (!tokens.empty() && tokens[0].is_word()) tokens = expander_.expand(std::move(tokens));
    const bool is_quoted = !tokens.empty() && tokens[0].kind == Kind::String;
    const auto last = is_quoted ? tokens.begin() : std::ranges::find(tokens, ">", &Token::text);
    if (last == tokens.end() || (!is_quoted && !tokens[0].is("<"))) {
      diagnostics_.report(diagnostic::kBadInclude, directive.name.range()).halt();
    }
    const std::span<const Token> written(tokens.begin(), last + 1);
    ignore_after(written.size(), directive);

    const std::string name = spell(written);
    const support::SourceRange place{tokens[0].location, last->end()};
    const File& file = includes_.find(name.substr(1, name.size() - 2), is_quoted, files_.back().file, place);
    if (included_once_.contains(&file)) return;
    check_nesting(static_cast<int64_t>(files_.size()), "includes", place, diagnostics_);
    budget_.spend_rereading(file.text.size(), place);
    files_.emplace_back(file, storage_);
  }

  void renumber(const Directive& directive) {
    const std::vector<Token> tokens = expander_.expand(directive.operands);
    const std::string_view digits = tokens.empty() ? "" : tokens[0].text;
    int line = 0;
    const char* rest = std::from_chars(digits.data(), digits.data() + digits.size(), line).ptr;
    if (line < 1 || rest != digits.data() + digits.size() || tokens.size() > 2 ||
        (tokens.size() == 2 && tokens[1].kind != Kind::String)) {
      diagnostics_.report(diagnostic::kBadLineDirective, directive.name.range());
      return;
    }
    const support::SourceLocation end = directive.operands.back().end();
    const std::string_view file =
        tokens.size() == 2 ? storage_.keep(read_quoted(tokens[1], diagnostics_)) : storage_.sources.position(end).file;
    storage_.sources.renumber(end, line, file);
  }

  /// `#pragma unroll` goes on to the parser, through `output`.
  void pragma(std::span<const Token> tokens, std::deque<Token>& output) {
    if (tokens.empty()) return;
    if (tokens[0].is("once")) {
      if (!files_.empty()) included_once_.insert(&files_.back().file);
    } else if (tokens[0].is("unroll")) {
      output.push_back({.text = "#pragma unroll",
                        .location = tokens[0].location,
                        .length = tokens[0].length,
                        .kind = Kind::UnrollBegin});
      output.insert(output.end(), tokens.begin() + 1, tokens.end());
      output.push_back({.text = "\n", .location = tokens.back().end(), .kind = Kind::UnrollEnd});
    } else {
      diagnostics_.report(diagnostic::kUnknownPragma, tokens[0].range(), tokens[0].text);
    }
  }

  void pragma_operator(const Token& name) {
    const bool opens = expander_.next().is("(");
    const Token string = opens ? expander_.next() : Token();
    if (string.kind != Kind::String || !expander_.next().is(")")) {
      diagnostics_.report(diagnostic::kBadPragmaOperator, name.range()).halt();
    }
    budget_.spend_building(string.text.size(), string.range());
    std::deque<Token> output;
    pragma(lex_at(storage_.keep(read_quoted(string, diagnostics_)), string, storage_), output);
    for (const Token& token : expander_.expand({output.begin(), output.end()})) from_pragma_operator_.push_back(token);
  }

  Includes& includes_;
  Storage& storage_;
  Budget& budget_;
  support::Diagnostics& diagnostics_;
  Expander expander_;
  std::deque<OpenFile> files_;
  std::unordered_set<const File*> included_once_;
  /// Tokens that wait to be expanded, and ones that wait to be given out.
  std::deque<Token> from_pragma_;
  std::deque<Token> from_pragma_operator_;
  Token end_;
  /// An open comment or `#if` hid the end of a file, and with it whatever closes there.
  bool lost_an_ending_ = false;
  Preprocessed result_;
};

}  // namespace

Preprocessed preprocess(const File& file, std::span<const MacroDefinition> macros, Includes& includes, Storage& storage,
                        Budget& budget, support::Diagnostics& diagnostics) {
  Preprocessor preprocessor(includes, storage, budget, diagnostics);
  for (const MacroDefinition& macro : macros) preprocessor.predefine(macro);
  return std::move(preprocessor).run(file);
}

}  // namespace tilec::syntax
