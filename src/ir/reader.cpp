#include "ir/reader.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "ir/literal.h"
#include "ir/printer.h"
#include "ir/region_reader.h"
#include "ir/scanner.h"
#include "support/error.h"

namespace tilec::ir {
namespace {

using Kind = Scanner::Kind;

HostScalar read_host_scalar(Scanner& scanner) {
  const auto scalar = parse_host_scalar(scanner.peek().text);
  if (!scalar) scanner.fail_expected("a scalar type");
  scanner.take();
  return *scalar;
}

std::int64_t read_setting(Scanner& scanner) {
  scanner.expect("=");
  return scanner.take_integer();
}

Pointee read_pointee(Scanner& scanner) {
  Pointee pointee{.spelling = scanner.take_string()};
  scanner.expect("bytes");
  pointee.bytes = read_setting(scanner);
  if (scanner.at(Kind::Word)) pointee.scalar = read_host_scalar(scanner);
  if (!scanner.accept("(")) return pointee;
  do {
    Member& member = pointee.members.emplace_back(Member{.name = scanner.take_name()});
    scanner.expect(":");
    member.type = read_host_scalar(scanner);
    scanner.expect("at");
    member.offset = scanner.take_integer();
  } while (scanner.accept(","));
  scanner.expect(")");
  return pointee;
}

/// A parameter of which the text gives only the name and type. A pointer points to void.
Parameter plain_parameter(std::string name, HostScalar type) {
  Parameter parameter{.name = std::move(name), .spelling = spell_host_scalar(type), .type = type};
  if (type.element == Element::Pointer) {
    parameter.spelling = "void*";
    parameter.pointee = Pointee{.spelling = "void"};
  }
  return parameter;
}

void read_parameter_property(Scanner& scanner, Parameter& parameter) {
  if (scanner.accept("table")) {
    parameter.kind = ParameterKind::Table;
  } else if (scanner.accept("report")) {
    parameter.kind = ParameterKind::Report;
  } else if (scanner.accept("table_bytes")) {
    parameter.table_bytes = read_setting(scanner);
  } else if (scanner.accept("multiple")) {
    parameter.multiple = read_setting(scanner);
  } else if (scanner.accept("restrict")) {
    parameter.is_restrict = true;
  } else if (scanner.accept("read_only")) {
    parameter.is_read_only = true;
  } else if (scanner.accept("write_only")) {
    parameter.is_write_only = true;
  } else if (scanner.accept("retune")) {
    parameter.is_retune = true;
  } else if (scanner.accept("to")) {
    parameter.pointee = read_pointee(scanner);
  } else {
    scanner.fail_expected("a property of a parameter");
  }
}

Parameter read_parameter(Scanner& scanner) {
  std::string name = scanner.take_name();
  scanner.expect(":");
  Parameter parameter = plain_parameter(std::move(name), read_host_scalar(scanner));
  if (scanner.at(Kind::String)) {
    parameter.spelling = scanner.take_string();
    parameter.pointee.reset();
  }
  while (scanner.at(Kind::Word)) read_parameter_property(scanner, parameter);
  return parameter;
}

Metaparameter read_metaparameter(Scanner& scanner) {
  Metaparameter tunable{.name = scanner.take_name()};
  tunable.value = read_setting(scanner);
  if (scanner.accept("of")) tunable.candidates = scanner.take_integers();
  return tunable;
}

void read_declaration(Scanner& scanner, Function& function) {
  const auto count = [&] { return static_cast<int>(scanner.take_integer(0, INT32_MAX)); };
  if (scanner.accept("file")) {
    function.files.push_back(scanner.take_string());
  } else if (scanner.accept("num_warps")) {
    function.num_warps = count();
  } else if (scanner.accept("warp_size")) {
    function.warp_size = count();
  } else if (scanner.accept("num_stages")) {
    function.num_stages = count();
  } else if (scanner.accept("tunable")) {
    function.metaparameters.push_back(read_metaparameter(scanner));
  } else if (scanner.accept("parameter")) {
    function.parameters.push_back(read_parameter(scanner));
  } else {
    scanner.fail_expected("'file', 'num_warps', 'warp_size', 'num_stages', 'tunable', 'parameter', 'grid' or 'body'");
  }
  scanner.end_statement();
}

void declare_parameters_from_body(Function& function) {
  for (const auto& argument : function.body.arguments) {
    std::string name = argument->name.empty() ? fmt::format("_{}", argument->index) : argument->name;
    function.parameters.push_back(plain_parameter(std::move(name), {argument->type.element}));
  }
}

Function read_kernel(Scanner& scanner, Dialect dialect) {
  const Scanner::Token start = scanner.peek();
  scanner.expect("kernel");
  Function function{.name = scanner.take_name(), .location = read_location(scanner)};
  scanner.expect("{");
  scanner.skip_line_ends();
  while (!scanner.at("grid") && !scanner.at("body")) read_declaration(scanner, function);

  RegionReader regions(scanner);
  if (scanner.accept("grid")) {
    regions.read_region(function.grid);
    scanner.end_statement();
  }
  scanner.expect("body");
  regions.read_region(function.body);
  scanner.end_statement();
  scanner.expect("}");
  scanner.end_statement();

  if (function.parameters.empty()) declare_parameters_from_body(function);
  if (const auto violation = find_violation(function, dialect)) {
    scanner.fail(violation->op == nullptr ? start : regions.place_of(*violation->op), violation->message);
  }
  return function;
}

void read_version(Scanner& scanner) {
  scanner.skip_line_ends();
  if (!scanner.accept("tir")) scanner.fail_expected(fmt::format("IR text, which starts with 'tir {}'", kTextVersion));
  const Scanner::Token version = scanner.peek();
  if (scanner.take_integer() != kTextVersion) {
    scanner.fail(version, fmt::format("this is version {} of the IR text, and this tilec reads version {}",
                                      version.text, kTextVersion));
  }
  scanner.end_statement();
}

}  // namespace

Module read_module(std::string_view text, const std::string& file, Dialect dialect) {
  Scanner scanner(text, file);
  read_version(scanner);
  Module module;
  std::set<std::string> names;
  while (!scanner.at(Kind::End)) {
    const Scanner::Token start = scanner.peek();
    const Function& function = module.functions.emplace_back(read_kernel(scanner, dialect));
    if (!names.insert(function.name).second) {
      scanner.fail(start, fmt::format("there are two kernels named '{}'", function.name));
    }
  }
  return module;
}

Function read_function(std::string_view text) {
  try {
    Module module = read_module(text, "<text>", Dialect::Internal);
    if (module.functions.size() != 1) throw support::UserError("the text must hold exactly one kernel");
    return std::move(module.functions[0]);
  } catch (const support::SourceError& error) {
    // A test framework shows only the message.
    throw support::SourceError(error.file, error.line, error.column,
                               fmt::format("line {}, column {}: {}", error.line, error.column, error.what()));
  }
}

}  // namespace tilec::ir
