#pragma once
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "frontend/check/builder.h"
#include "frontend/check/outline.h"
#include "frontend/check/scopes.h"
#include "frontend/syntax/ast.h"
#include "frontend/typed/reporter.h"
#include "frontend/typed/tree.h"

namespace tilec::check {

struct Builtin;

inline constexpr std::string_view kBuiltInMetaparameters[] = {"NUM_WARPS", "NUM_STAGES", "WARP_SIZE", "NUM_THREADS"};

struct Settings {
  /// Null to check with no metaparameter's value known.
  const std::map<std::string, std::int64_t, std::less<>>* picks = nullptr;
  /// Those of the kernels to be checked; nothing where one is declared with no list and not picked.
  std::optional<std::int64_t> num_warps;
  std::optional<std::int64_t> num_stages;
  int warp_size = 32;
  bool fast_math = false;
};

/// What a `tunable` declaration says.
struct Candidates {
  const Type* type = &typed::kError;
  std::vector<std::int64_t> values;
};

/// The shape of the masks around the code being checked: the result of an atomic depends on it.
struct MaskShape {
  Shape shape;
  /// That of a mask that does not broadcast with the others, which matters only if they are combined.
  Shape conflict;

  void add(const Shape& mask);
};

struct CheckedKernel {
  typed::Kernel kernel;
  /// A metaparameter that it needs and that has no value. Then the rest means nothing.
  std::string_view missing;
};

/// Turns syntax into typed trees for one set of metaparameter values. It owns the trees.
class Checker {
 public:
  Checker(const Outline& outline, Settings settings, typed::Reporter& reporter);

  /// Takes in every file-scope declaration, but no function's body. Comes first.
  void declare_file();
  /// Checks each function that is not a kernel, and that does not need a call to be checked.
  void check_functions();
  CheckedKernel check_kernel(const Outline::Kernel& kernel);
  /// Checks only the declarations in a kernel's outermost block, for `candidates`.
  void declare_kernel(const Outline::Kernel& kernel);
  /// An expression at the end of the file, which also sees `constants`.
  Node check_expression(const syntax::Expression& expression, std::span<const Symbol> constants);

  /// Those of `check_functions` that nothing checked so far has called.
  std::vector<const typed::Function*> uncalled_functions() const;
  const std::vector<ir::Parameter>& tables() const { return tables_; }
  const std::map<const syntax::InitDeclarator*, Candidates>& candidates() const { return candidates_; }

  // For built-in functions.

  Builder& build() { return build_; }
  typed::Reporter& reporter() { return reporter_; }
  const Settings& settings() const { return settings_; }
  /// Nothing after an error.
  std::optional<Shape> mask_shape(SourceRange range);
  Node call_library(std::string_view name, Nodes arguments, SourceRange range);
  /// The function of two elements of `type` that `op` names. Null after an error.
  const typed::Function* combiner(Node op, const Type* type);

 private:
  enum class Role : std::uint8_t { File, Local, Parameter, KernelParameter, Member, Result, TypeName, Typedef };

  struct Qualified {
    /// Null for `auto`.
    const Type* type = &typed::kError;
    bool is_const = false;
  };

  /// What a declarator and its specifiers say.
  struct Declared {
    const Type* type = &typed::kError;
    Shape shape;
    typed::Promise promise;
    bool is_const = false;
    bool is_restrict = false;
    bool is_read_only = false;
    bool is_write_only = false;
    bool is_retune = false;
  };

  struct Instance {
    typed::Function function;
    std::vector<std::unique_ptr<typed::Variable>> variables;
    std::string_view missing;
    bool reads_metaparameter = false;
  };

  /// A function's name stands for one of these, by its number.
  struct Callee {
    std::string_view name;
    const Builtin* builtin = nullptr;
    const syntax::Function* first_declaration = nullptr;
    const syntax::Function* definition = nullptr;
    std::size_t position = 0;
    bool is_library = false;
    bool is_called = false;
    bool is_being_checked = false;
    /// By the types, shapes and constants of the arguments, and the mask's shape.
    std::map<std::vector<std::uint64_t>, std::unique_ptr<Instance>> instances;
  };

  /// A function's parameters as one call binds them.
  struct Signature {
    Scopes scopes;
    std::unique_ptr<Instance> instance;
    /// For each of the instance's parameters, where there is a call.
    Nodes arguments;
    std::vector<Declared> declared;
    std::vector<std::uint64_t> key;
    bool has_error = false;
    /// It has an `auto` or `const` scalar parameter. With no call, binding stops there.
    bool is_generic = false;
  };

  /// What `break`, `continue` and `return` meet on their way out.
  enum class Enclosure : std::uint8_t { Loop, StaticFor, Masked };

  /// The function whose body is being checked.
  struct Body {
    Instance* instance = nullptr;
    const syntax::Function* syntax = nullptr;
    MaskShape mask;
    std::vector<Enclosure> enclosures;
    /// For each loop around, the variables assigned, by their numbers.
    std::vector<std::map<std::size_t, typed::Statement::Assigned>> loops;
    /// The names reported as never declared, or never defined.
    NameSet lacking;
    int statement_depth = 0;
    bool is_kernel = false;
    bool is_generic = false;
    bool result_is_pending = false;
    /// Something was left out after an error, maybe a `return`.
    bool has_gap = false;
  };

  /// Counts a level of recursion for as long as it lives.
  class Level {
   public:
    Level(Checker& checker, SourceRange range);
    ~Level() { --checker_.depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    Checker& checker_;
  };

  using Statements = std::vector<const typed::Statement*>;
  using SyntaxNode = const syntax::Expression*;

  // names.cpp
  Symbol* find(std::string_view name, bool only_types = false);
  Symbol* find_predeclared(std::string_view name);
  std::optional<Symbol> built_in_symbol(std::string_view name);
  Symbol* find_in_this_scope(std::string_view name);
  Symbol& declare(Symbol symbol);
  void declare_guesses(const syntax::Invalid& invalid);
  void note_use(const Symbol& symbol);
  Node identifier(std::string_view name, SourceRange range);
  /// Whether this function is yet to be told that it lacks `name`.
  bool first_lacks(std::string_view name) { return reporter_.missing.empty() && body_->lacking.insert(name).second; }
  typed::Reporter::Report report_undeclared(std::string_view name, SourceRange range);
  Expression function_value(Callee callee);

  // declarators.cpp
  Qualified base_type(const syntax::BaseType& base);
  Qualified named_type(const syntax::NamedType& named);
  /// Messages call an unnamed struct by `alias`.
  const Type* define_struct(const syntax::StructDefinition& definition, std::string_view alias = "struct");
  bool add_member(Type& record, Qualified base, const syntax::Declaration& declaration,
                  const syntax::Declarator& declarator);
  Qualified deduce(const syntax::Declarator& declarator, Node value);
  Declared declared(Qualified type, const syntax::BaseType& base, const syntax::Declarator& declarator, Role role);
  void apply_specifier(Declared& declared, const syntax::Specifier& specifier, Role role);
  void apply_promise(Declared& declared, const syntax::Specifier& specifier, Role role);
  Declared type_name(const syntax::TypeName& type);
  /// Makes the type an error unless a variable can have it.
  void require_storable(Declared& declared, SourceRange range);

  // declarations.cpp
  void declaration(const syntax::Declaration& declaration, Statements& out);
  Symbol type_alias(Qualified type, const syntax::BaseType& base, const syntax::InitDeclarator& entry);
  Symbol variable(Qualified type, const syntax::BaseType& base, const syntax::InitDeclarator& entry, Statements& out);
  Expression file_scope_value(const Declared& declared, Node value, const syntax::Name& name);
  Expression new_variable(Instance& instance, const Declared& declared, const syntax::Name& name);
  Node initializer(const syntax::InitDeclarator& entry, const Declared& declared);
  Node initial_value(const syntax::Expression& source, const Type* type, const Shape& shape);
  bool gather_entries(const syntax::Expression& list, const Type* type, std::span<const std::int64_t> extents,
                      Nodes& out);
  Node constant_table(const syntax::AllocConst& allocation, const syntax::Name& name, SourceRange range);
  void static_assertion(const syntax::StaticAssert& assertion, SourceRange range);

  // metaparameters.cpp
  Symbol metaparameter(Qualified type, const syntax::BaseType& base, const syntax::InitDeclarator& entry);
  bool may_declare_metaparameter(const syntax::Name& name, const Declared& declared);
  std::optional<std::int64_t> candidate(const syntax::Expression& source, std::string_view name, const Type* type);
  std::optional<Symbol> built_in_metaparameter(std::string_view name);

  // functions.cpp
  void declare_function(const syntax::Function& function);
  void compare_with_prototype(Callee& callee, const syntax::Function& function);
  Signature bind(const Callee& callee, const syntax::Function& function, const Nodes* arguments, bool is_kernel);
  void bind_parameter(Signature& signature, const syntax::Parameter& parameter, Node argument, bool is_kernel);
  Instance& instantiate(Callee& callee, Signature& signature, const MaskShape& mask);
  void check_body(Body& body, Scopes& scopes);
  Callee* callee_of(const syntax::Function& function);

  // kernels.cpp
  std::vector<ir::Parameter> kernel_parameters(const Outline::Kernel& kernel, const Signature& signature);
  Nodes grid(const syntax::Grid& grid);

  // calls.cpp
  Node call(const syntax::Call& call, SourceRange range);
  std::optional<Node> global_range(const syntax::Call& call, SourceRange range, const Shape& target);
  Node construct(const Type* type, const Nodes& members, SourceRange range);
  Node apply(Node function, Nodes arguments, SourceRange range);
  Node call_builtin(const Callee& callee, Nodes arguments, SourceRange range);
  Node call_function(Callee& callee, Nodes arguments, SourceRange range);
  bool add_defaults(const Callee& callee, Nodes& arguments, SourceRange range);
  Node inline_call(const Callee& callee, const typed::Function& function, Nodes arguments, SourceRange range);
  Node per_element_call(const typed::Function& function, Nodes arguments, SourceRange range);
  void report_wrong_count(const Callee& callee, std::size_t least, std::size_t most, std::size_t given,
                          SourceRange range);
  void note_obstacle(typed::Reporter::Report& report, const typed::Function& function);

  // statements.cpp
  void statement(const syntax::Statement& statement, Statements& out);
  void statements(std::span<const syntax::Statement* const> list, Statements& out);
  const typed::Statement* scoped(const syntax::Statement& statement);
  const typed::Statement* block(Statements list, SourceRange range);
  typed::Statement* new_statement(typed::Statement::Kind kind, SourceRange range, Nodes expressions = {},
                                  Statements children = {});
  /// Makes the function answer for an expression that one of its statements evaluates.
  void absorb(Node node);
  void add_cost(std::int64_t cost, SourceRange range);
  Node condition(const syntax::Expression& source);
  /// Whether a condition with a mistake in it might, once mended, be a constant that drops the code it guards.
  bool may_drop_code() const;
  void if_statement(const syntax::If& node, SourceRange range, Statements& out);
  void masked_statement(const syntax::Masked& node, SourceRange range, Statements& out);
  void jump(typed::Statement::Kind kind, SourceRange range, Statements& out);
  void return_statement(const syntax::Return& node, SourceRange range, Statements& out);

  // loops.cpp
  int unroll_count(const syntax::Loop& node);
  void loop(const syntax::Loop& node, SourceRange range, Statements& out);
  void static_for(const syntax::Loop& node, SourceRange range, Statements& out);
  bool declare_counters(const syntax::Loop& node, SourceRange range);
  bool step_counters(const syntax::Expression& step);

  // expressions.cpp
  /// May be of a type that is not a value.
  Node expression(const syntax::Expression& source);
  Node value(const syntax::Expression& source) { return build_.require_value(expression(source)); }
  Nodes values(std::span<const SyntaxNode> sources);
  Node uncompacted(const syntax::Expression& source);
  Node under_mask(Node mask, const syntax::Expression& source);
  Node unary(const syntax::Unary& node, SourceRange range);
  Node address_of(Node operand, SourceRange range);
  Node chain(const syntax::Chain& node);
  Node sequence(Node left, Node right);
  Node logical(Node left, const syntax::Chain::Link& link);
  Node conditional(const syntax::Conditional& node, SourceRange range);
  Node load(Node mask, Node pointer, SourceRange range);
  Node cast(const syntax::Cast& node, SourceRange range);
  Node size_of(const syntax::Sizeof& node, SourceRange range);
  Node member(const syntax::Member& node, SourceRange range);
  void report_no_member(Node record, const syntax::Name& member);

  // assignments.cpp
  Node assign(const syntax::Expression& source, std::optional<syntax::BinaryOperator> op, Node right, SourceRange at,
              SourceRange range, bool gives_old_value);
  Node assign_counter(Symbol& counter, Node next);
  bool check_target(Node target, const syntax::Expression& source);
  void note_assignment(typed::Variable& variable);

  // subscripts.cpp
  Node subscript(const syntax::Subscript& node, SourceRange range);
  Node pointer_subscript(Node base, const syntax::Subscript& node, SourceRange range);
  std::string_view reduction_named_by(const syntax::SubscriptEntry& entry);
  Node slice(Node tile, int axis, const syntax::SubscriptEntry& entry, SourceRange range);
  Node pick(Node tile, int axis, Node index, SourceRange range);

  const Outline& outline_;
  Settings settings_;
  typed::Reporter& reporter_;
  Builder build_;

  std::unordered_map<std::string_view, Symbol> file_symbols_;
  /// The library's and the built-in ones, each entered at its first use.
  std::unordered_map<std::string_view, Symbol> predeclared_;
  std::deque<Callee> callees_;
  std::map<const syntax::StructDefinition*, const Type*> file_structs_;
  std::deque<typed::Statement> statements_;
  /// Every empty block.
  const typed::Statement nothing_;
  std::deque<Instance> other_instances_;
  std::vector<std::pair<const Callee*, const typed::Function*>> unconditionally_checked_;
  std::vector<ir::Parameter> tables_;
  std::int64_t table_bytes_ = 0;
  std::map<const syntax::InitDeclarator*, Candidates> candidates_;

  Scopes file_scope_{0, false};
  Body file_body_;
  Scopes* scopes_ = &file_scope_;
  Body* body_ = &file_body_;
  int depth_ = 0;
  std::size_t metaparameter_reads_ = 0;
};

/// Whether a value suits `NUM_WARPS` or `NUM_STAGES`, if `name` is one; else what it must be.
std::optional<std::string_view> requirement_broken_by(std::string_view name, std::int64_t value);

const Type* basic_type(syntax::BasicType type);

/// What a pointer parameter points to, for the host.
ir::Pointee describe_pointee(const Type& type);

}  // namespace tilec::check
