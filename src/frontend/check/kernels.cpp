#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"

namespace tilec::check {

namespace {

ir::HostScalar host_scalar(const Type& type) { return {type.element, type.is_integer() && type.is_unsigned}; }

void add_members(ir::Pointee& pointee, const Type& record, const std::string& prefix, std::int64_t offset) {
  for (const typed::Member& member : record.members) {
    const std::string name = prefix + std::string(member.name);
    if (member.type->is_struct()) {
      add_members(pointee, *member.type, name + ".", offset + member.offset);
    } else {
      pointee.members.push_back({name, host_scalar(*member.type), offset + member.offset});
    }
  }
}

/// The part of a grid's extent that the host cannot compute, if any.
Node unfit_for_grid(Node extent) {
  for (Nodes pending = {extent}; !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    constexpr typed::Effects kAllowed = typed::kCostly;
    const bool has_own_effect =
        std::ranges::all_of(node->operands, [](Node operand) { return (operand->effects & ~kAllowed) == 0; }) &&
        (node->effects & ~kAllowed) != 0;
    if (has_own_effect || !node->type->is_integer_or_bool()) return node;
    pending.insert(pending.end(), node->operands.begin(), node->operands.end());
  }
  return nullptr;
}

}  // namespace

ir::Pointee describe_pointee(const Type& type) {
  ir::Pointee pointee{.spelling = typed::bare_spelling(type), .bytes = std::max<std::int64_t>(type.bytes, 1)};
  if (type.is_struct()) {
    add_members(pointee, type, "", 0);
  } else if (type.is_value()) {
    pointee.scalar = host_scalar(type);
  }
  return pointee;
}

CheckedKernel Checker::check_kernel(const Outline::Kernel& kernel) {
  const syntax::Function& source = *kernel.function;
  Callee* callee = callee_of(source);
  if (callee == nullptr) return {};
  build_.restart_count();
  Signature signature = bind(*callee, source, nullptr, true);
  CheckedKernel checked;
  checked.kernel.parameters = kernel_parameters(kernel, signature);

  Instance& instance = other_instances_.emplace_back(std::move(*signature.instance));
  Body body{.instance = &instance, .syntax = &source, .is_kernel = true};
  callee->is_being_checked = true;
  check_body(body, signature.scopes);
  callee->is_being_checked = false;
  const Type* result = instance.function.result;
  if (result != &typed::kVoid && !result->is_error()) reporter_.report(typed::kKernelResult, source.base.range);

  // The grid sees the parameters, and of the body only the metaparameters.
  std::vector<Symbol> metaparameters;
  for (const Symbol* symbol : signature.scopes.innermost()) {
    const bool may_be_one = symbol->value.is_error() && symbol->type == nullptr;
    if (symbol->is_metaparameter || may_be_one) metaparameters.push_back(*symbol);
  }
  signature.scopes.close();
  for (Symbol& symbol : metaparameters) signature.scopes.declare(std::move(symbol));
  Scopes* const outer_scopes = std::exchange(scopes_, &signature.scopes);
  Body* const outer_body = std::exchange(body_, &body);
  if (source.grid) checked.kernel.grid = grid(*source.grid);
  body_ = outer_body;
  scopes_ = outer_scopes;

  build_.pin();
  if (checked.kernel.parameters.size() == source.parameters.size() && result == &typed::kVoid) {
    checked.kernel.function = &instance.function;
  }
  checked.missing = std::exchange(reporter_.missing, {});
  return checked;
}

void Checker::declare_kernel(const Outline::Kernel& kernel) {
  const Callee* callee = callee_of(*kernel.function);
  const auto* outermost = std::get_if<syntax::Block>(&kernel.function->body->node);
  if (callee == nullptr || outermost == nullptr) return;
  build_.restart_count();
  Signature signature = bind(*callee, *kernel.function, nullptr, true);
  Body body{.instance = signature.instance.get(), .syntax = kernel.function, .is_kernel = true};
  Scopes* const outer_scopes = std::exchange(scopes_, &signature.scopes);
  Body* const outer_body = std::exchange(body_, &body);
  signature.scopes.open();
  Statements unused;
  for (const syntax::Statement* source : outermost->statements) {
    if (std::holds_alternative<const syntax::Declaration*>(source->node)) statement(*source, unused);
  }
  body_ = outer_body;
  scopes_ = outer_scopes;
  reporter_.missing = {};
}

std::vector<ir::Parameter> Checker::kernel_parameters(const Outline::Kernel& kernel, const Signature& signature) {
  std::vector<ir::Parameter> parameters;
  for (std::size_t k = 0; k < signature.declared.size(); ++k) {
    const syntax::Parameter& source = kernel.function->parameters[k];
    const Declared& declared = signature.declared[k];
    const Type& type = *declared.type;
    if (source.default_value != nullptr) reporter_.report(typed::kMisplacedDefault, source.default_value->range);
    if (type.is_error()) continue;
    if (source.declarator.name.text.empty()) {
      reporter_.report(typed::kUnnamedKernelParameter, source.range);
    } else if (type.is_struct() || !declared.shape.empty() || source.declarator.is_reference) {
      const std::string_view what = source.declarator.is_reference ? "a reference"
                                    : type.is_struct()             ? "a struct"
                                                                   : "a tile";
      reporter_.report(typed::kKernelParameter, source.declarator.name.range, source.declarator.name.text, what);
    } else {
      parameters.push_back(
          {.name = std::string(source.declarator.name.text),
           .spelling = typed::bare_spelling(type),
           .type = host_scalar(type),
           .pointee = type.is_pointer() ? std::optional(describe_pointee(*type.pointee)) : std::nullopt,
           .multiple = kernel.mentions.contains(&source.declarator) ? declared.promise.multiple : 1,
           .is_restrict = declared.is_restrict,
           .is_read_only = declared.is_read_only,
           .is_write_only = declared.is_write_only,
           .is_retune = declared.is_retune});
    }
  }
  return parameters;
}

Nodes Checker::grid(const syntax::Grid& grid) {
  Nodes extents;
  for (const Node extent : values(grid.extents)) {
    if (extent->is_error()) continue;
    if (const Node unfit = unfit_for_grid(extent)) {
      reporter_.report(typed::kBadGrid, unfit->range);
    } else {
      extents.push_back(build_.convert(extent, &typed::kLong));
    }
  }
  return extents;
}

}  // namespace tilec::check
