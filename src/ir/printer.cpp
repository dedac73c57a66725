#include "ir/printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "ir/attribute_spec.h"
#include "ir/literal.h"

namespace tilec::ir {
namespace {

/// Deeper regions are indented no further, so that the text grows in step with the IR.
constexpr int kDeepestIndent = 24;

std::string spell_name(std::string_view name) { return is_identifier(name) ? std::string(name) : quote(name); }

class Printer {
 public:
  explicit Printer(std::string& text) : text_(text) {}

  void print_function(const Function& function) {
    write("\nkernel {}", spell_name(function.name));
    print_location(function.location);
    write(" {{\n");
    for (const std::string& file : function.files) write("  file {}\n", quote(file));
    write("  num_warps {}\n  warp_size {}\n", function.num_warps, function.warp_size);
    if (function.num_stages != 0) write("  num_stages {}\n", function.num_stages);
    for (const Metaparameter& tunable : function.metaparameters) {
      write("  tunable {} = {} of [{}]\n", spell_name(tunable.name), tunable.value,
            fmt::join(tunable.candidates, ", "));
    }
    for (const Parameter& parameter : function.parameters) print_parameter(parameter);
    const Region& grid = function.grid;
    if (!grid.arguments.empty() || !grid.ops.empty() || !grid.yields.empty()) print_section("grid", grid);
    print_section("body", function.body);
    write("}}\n");
  }

 private:
  template <typename... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
  }

  void indent(int depth) { text_.append(2 * static_cast<std::size_t>(std::min(depth, kDeepestIndent)), ' '); }

  void print_location(const Location& location) {
    if (location.file != 0) {
      write(" @{}:{}:{}", location.file, location.line, location.column);
    } else if (location.line != 0 || location.column != 0) {
      write(" @{}:{}", location.line, location.column);
    }
  }

  void print_parameter(const Parameter& parameter) {
    write("  parameter {}: {} {}", spell_name(parameter.name), spell_host_scalar(parameter.type),
          quote(parameter.spelling));
    if (parameter.kind == ParameterKind::Table) text_ += " table";
    if (parameter.kind == ParameterKind::Report) text_ += " report";
    if (parameter.table_bytes != 0) write(" table_bytes={}", parameter.table_bytes);
    if (parameter.multiple != 1) write(" multiple={}", parameter.multiple);
    if (parameter.is_restrict) text_ += " restrict";
    if (parameter.is_read_only) text_ += " read_only";
    if (parameter.is_write_only) text_ += " write_only";
    if (parameter.is_retune) text_ += " retune";
    if (const auto& pointee = parameter.pointee) {
      write(" to {} bytes={}", quote(pointee->spelling), pointee->bytes);
      if (pointee->scalar) write(" {}", spell_host_scalar(*pointee->scalar));
      const char* separator = " (";
      for (const Member& member : pointee->members) {
        write("{}{}: {} at {}", std::exchange(separator, ", "), spell_name(member.name), spell_host_scalar(member.type),
              member.offset);
      }
      if (!pointee->members.empty()) text_ += ')';
    }
    text_ += '\n';
  }

  void print_section(std::string_view keyword, const Region& region) {
    labels_.clear();
    uses_of_name_.clear();
    write("  {}", keyword);
    print_region(region, 1);
    text_ += '\n';
  }

  void define(const Value& value) {
    const int earlier = uses_of_name_[value.name]++;
    std::string& label = labels_[&value];
    if (value.name.empty()) {
      label = fmt::format("%{}", earlier);
    } else {
      label = "%" + spell_name(value.name) + (earlier == 0 ? "" : fmt::format(".{}", earlier));
    }
    text_ += label;
  }

  void print_uses(const Values& values) {
    const char* separator = " ";
    for (const Value* value : values) {
      const auto found = labels_.find(value);
      text_ += std::exchange(separator, ", ");
      text_ += found == labels_.end() ? std::string_view("<undefined>") : found->second;
    }
  }

  void print_region(const Region& region, int depth) {
    const char* separator = " (";
    for (const auto& argument : region.arguments) {
      text_ += std::exchange(separator, ", ");
      define(*argument);
      write(": {}", to_string(argument->type));
    }
    text_ += region.arguments.empty() ? " {\n" : ") {\n";
    for (const auto& op : region.ops) print_op(*op, depth + 1);
    if (!region.yields.empty()) {
      indent(depth + 1);
      text_ += "yield";
      print_uses(region.yields);
      text_ += '\n';
    }
    indent(depth);
    text_ += '}';
  }

  void print_attributes(const Op& op) {
    if (op.opcode == Opcode::Constant && op.results.size() == 1) {
      const auto bits = op.attribute_as<std::uint64_t>("bits");
      const auto literal = spell_constant(op.result()->type.element, bits);
      write(" {}", literal ? *literal : fmt::format("bits={:#x}", bits));
      return;
    }
    std::size_t position = 0;
    for (const AttributeSpec& spec : attribute_specs(op.opcode)) {
      const std::int64_t value = position < op.attributes.size() ? op.attributes[position] : 0;
      ++position;
      if (spec.is_list) {
        write(" {}=[{}]", spec.name, fmt::join(op.attribute_list(), ", "));
      } else if (static_cast<std::size_t>(value) < spec.words.size()) {
        write(" {}={}", spec.name, spec.words[value]);
      } else if (value != 0) {
        write(" {}={}", spec.name, value);
      }
    }
  }

  void print_op(const Op& op, int depth) {
    indent(depth);
    for (const auto& result : op.results) {
      define(*result);
      text_ += result == op.results.back() ? " = " : ", ";
    }
    text_ += info(op.opcode).name;
    print_uses(op.operands);
    print_attributes(op);
    if (!op.text.empty()) write(" {}", quote(op.text));
    const char* separator = " : ";
    for (const auto& result : op.results) write("{}{}", std::exchange(separator, ", "), to_string(result->type));
    print_location(op.location);
    for (const Region& region : op.regions) print_region(region, depth);
    text_ += '\n';
  }

  std::string& text_;
  std::unordered_map<const Value*, std::string> labels_;
  std::unordered_map<std::string_view, int> uses_of_name_;
};

std::string first_line() { return fmt::format("tir {}\n", kTextVersion); }

}  // namespace

std::string print(const Module& module) {
  std::string text = first_line();
  for (const Function& function : module.functions) Printer(text).print_function(function);
  return text;
}

std::string print(const Function& function) {
  std::string text = first_line();
  Printer(text).print_function(function);
  return text;
}

}  // namespace tilec::ir
