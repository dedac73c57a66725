#pragma once
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/operation.h"
#include "ir/scanner.h"

namespace tilec::ir {

/// `@LINE:COLUMN` or `@FILE:LINE:COLUMN`, if one comes next.
Location read_location(Scanner& scanner);

/// Reads the operations of one function. It resolves names, and leaves types to the verifier.
class RegionReader {
 public:
  explicit RegionReader(Scanner& scanner) : scanner_(scanner) {}

  /// `(arguments) { operations }`.
  void read_region(Region& region, int depth = 0);
  /// Where an operation that it read stands in the text.
  const Scanner::Token& place_of(const Op& op) const { return places_.at(&op); }

 private:
  void read_op(Op& op, int depth);
  void read_attribute(Op& op, const Scanner::Token& name);
  /// Returns a constant's literal, if it has one.
  Scanner::Token read_attributes(Op& op);
  Type read_type();
  Values read_uses();
  void define(const Scanner::Token& label, Value& value);

  Scanner& scanner_;
  std::unordered_map<std::string_view, Value*> visible_;
  /// The keys of `visible_`, in the order of definition.
  std::vector<std::string_view> labels_;
  std::unordered_map<const Op*, Scanner::Token> places_;
};

}  // namespace tilec::ir
