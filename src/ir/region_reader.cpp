#include "ir/region_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>

#include "ir/attribute_spec.h"
#include "ir/layout.h"
#include "ir/literal.h"

namespace tilec::ir {
namespace {

using Kind = Scanner::Kind;
using Token = Scanner::Token;

/// Room for the language's 256 levels of statements, with the regions that early exits add to each.
constexpr int kDeepestRegion = 2048;

/// `%x`, `%x.2` and `%"x".2` are named `x`; `%7` has no name.
std::string name_in_label(std::string_view label) {
  label.remove_prefix(1);
  if (label.starts_with('"')) return unquote(label.substr(0, label.rfind('"') + 1)).value_or("");
  const std::string_view name = label.substr(0, label.find('.'));
  return is_identifier(name) ? std::string(name) : "";
}

Bases read_bases(Scanner& scanner, std::string_view name) {
  scanner.expect(name);
  scanner.expect("=");
  const auto bases = scanner.take_integers(0, UINT32_MAX);
  return {bases.begin(), bases.end()};
}

Layout read_layout(Scanner& scanner) {
  Layout layout;
  if (scanner.at("offsets")) {
    layout.offsets = read_bases(scanner, "offsets");
  } else {
    layout.registers = read_bases(scanner, "registers");
    scanner.expect(",");
    layout.lanes = read_bases(scanner, "lanes");
    scanner.expect(",");
    layout.warps = read_bases(scanner, "warps");
  }
  scanner.expect(">");
  return layout;
}

}  // namespace

Location read_location(Scanner& scanner) {
  if (!scanner.accept("@")) return {};
  const auto number = [&] { return static_cast<int>(scanner.take_integer(0, INT32_MAX)); };
  const int first = number();
  scanner.expect(":");
  const int second = number();
  return scanner.accept(":") ? Location{first, second, number()} : Location{0, first, second};
}

Type RegionReader::read_type() {
  const auto element = parse_element(scanner_.peek().text);
  if (!element) scanner_.fail_expected("a type");
  scanner_.take();
  Type type{*element};
  if (scanner_.at("[")) type.shape = scanner_.take_integers(1, INT32_MAX);
  if (scanner_.accept("<")) type.layout = std::make_shared<const Layout>(read_layout(scanner_));
  return type;
}

void RegionReader::define(const Token& label, Value& value) {
  if (!visible_.emplace(label.text, &value).second) scanner_.fail(label, describe(label) + " is defined twice");
  labels_.push_back(label.text);
  value.name = name_in_label(label.text);
}

Values RegionReader::read_uses() {
  Values values;
  if (!scanner_.at(Kind::Label)) return values;
  do {
    const Token label = scanner_.take(Kind::Label, "a value");
    const auto found = visible_.find(label.text);
    if (found == visible_.end()) scanner_.fail(label, describe(label) + " is not defined here");
    values.push_back(found->second);
  } while (scanner_.accept(","));
  return values;
}

void RegionReader::read_region(Region& region, int depth) {
  if (depth > kDeepestRegion) {
    scanner_.fail(scanner_.peek(), fmt::format("regions are nested past the limit of {}", kDeepestRegion));
  }
  const std::size_t outer_labels = labels_.size();
  if (scanner_.accept("(") && !scanner_.accept(")")) {
    do {
      scanner_.skip_line_ends();
      const Token label = scanner_.take(Kind::Label, "an argument");
      scanner_.expect(":");
      define(label, *region.add_argument(read_type()));
    } while (scanner_.accept(","));
    scanner_.expect(")");
  }
  scanner_.expect("{");
  scanner_.skip_line_ends();
  while (!scanner_.at("}") && !scanner_.at("yield")) read_op(*region.ops.emplace_back(std::make_unique<Op>()), depth);
  if (scanner_.accept("yield")) {
    region.yields = read_uses();
    scanner_.end_statement();
  }
  scanner_.expect("}");
  for (; labels_.size() > outer_labels; labels_.pop_back()) visible_.erase(labels_.back());
}

void RegionReader::read_attribute(Op& op, const Token& name) {
  const auto specs = attribute_specs(op.opcode);
  const auto spec = std::ranges::find(specs, name.text, &AttributeSpec::name);
  if (spec == specs.end()) {
    scanner_.fail(name, fmt::format("'{}' has no attribute {}", info(op.opcode).name, describe(name)));
  }
  scanner_.expect("=");
  const std::size_t position = spec - specs.begin();
  if (spec->is_list) {
    const auto values = scanner_.take_integers();
    op.attributes.resize(position);
    op.attributes.insert(op.attributes.end(), values.begin(), values.end());
  } else if (spec->words.empty()) {
    op.attributes[position] = scanner_.take_integer();
  } else {
    const auto word = std::ranges::find(spec->words, scanner_.peek().text);
    if (word == spec->words.end()) scanner_.fail_expected(fmt::format("one of {}", fmt::join(spec->words, ", ")));
    scanner_.take();
    op.attributes[position] = word - spec->words.begin();
  }
}

Token RegionReader::read_attributes(Op& op) {
  op.attributes.resize(std::ranges::count(attribute_specs(op.opcode), false, &AttributeSpec::is_list));
  if (op.opcode == Opcode::Constant && !scanner_.at("bits")) return scanner_.take(Kind::Word, "the constant's value");
  while (scanner_.at(Kind::Word)) read_attribute(op, scanner_.take());
  return {};
}

void RegionReader::read_op(Op& op, int depth) {
  std::vector<Token> results;
  if (scanner_.at(Kind::Label)) {
    do {
      results.push_back(scanner_.take(Kind::Label, "a result"));
    } while (scanner_.accept(","));
    scanner_.expect("=");
  }
  const auto opcode = find_opcode(scanner_.peek().text);
  if (!opcode) scanner_.fail_expected("an operation");
  op.opcode = *opcode;
  places_[&op] = scanner_.take();
  op.operands = read_uses();
  const Token literal = read_attributes(op);
  if (scanner_.at(Kind::String)) op.text = scanner_.take_string();
  for (std::size_t k = 0; k < results.size(); ++k) {
    scanner_.expect(k == 0 ? ":" : ",");
    op.add_result(read_type());
  }
  if (literal.kind == Kind::Word && !results.empty()) {
    const Element element = op.result()->type.element;
    const auto bits = parse_constant(element, literal.text);
    if (!bits) scanner_.fail(literal, fmt::format("{} is not a value of type {}", describe(literal), name_of(element)));
    op.attributes[0] = static_cast<std::int64_t>(*bits);
  }
  op.location = read_location(scanner_);
  while (scanner_.at("(") || scanner_.at("{")) read_region(op.regions.emplace_back(), depth + 1);
  for (std::size_t k = 0; k < results.size(); ++k) define(results[k], *op.result(k));
  scanner_.end_statement();
}

}  // namespace tilec::ir
