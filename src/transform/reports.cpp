#include "transform/reports.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "ir/rewrite.h"
#include "transform/shapes.h"

namespace tilec::transform {
namespace {

using ir::Builder;
using ir::Element;
using ir::LoopTest;
using ir::Opcode;
using ir::Value;
using ir::Values;

constexpr std::int64_t kNoElement = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kWordBytes = sizeof(std::uint64_t);

bool contains(const ir::Region& region, Opcode opcode) {
  bool found = false;
  ir::walk(region, [&](const ir::Op& op) { found = found || op.opcode == opcode; });
  return found;
}

Value* offset(Builder& builder, Value* pointer, Value* index, std::int64_t scale) {
  return builder.elementwise(Opcode::Offset, {pointer, index}, {scale});
}

Value* bytes_after(Builder& builder, Value* pointer, std::int64_t bytes) {
  return offset(builder, pointer, builder.constant(pointer->type.with_element(Element::I32), bytes), 1);
}

/// The least or the greatest element.
Value* reduce_all(Builder& builder, Opcode combiner, Value* tile) {
  if (tile->type.is_scalar()) return tile;
  Builder::Attributes axes(tile->type.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return builder.reduce(
      {tile}, axes, [&](Builder& inner, const Values& pair) { return Values{inner.elementwise(combiner, pair)}; })[0];
}

/// Each element's number, row by row.
Value* element_numbers(Builder& builder, const ir::Shape& shape) {
  Value* numbers = builder.constant(ir::Type{Element::I32, shape}, 0);
  const auto strides = strides_of(shape);
  for (const int axis : long_axes(shape)) {
    Value* term = builder.with_constant(Opcode::Mul, builder.positions(shape, axis), strides[axis]);
    numbers = builder.binary(Opcode::Add, numbers, term);
  }
  return numbers;
}

class ReportLowering {
 public:
  explicit ReportLowering(ir::Function& function) : function_(function), buffer_(add_parameter(function)) {}

  std::vector<ReportSite> run() && {
    lower(function_.body);
    return std::move(sites_);
  }

 private:
  static Value* add_parameter(ir::Function& function) {
    std::string name = "report";
    while (std::ranges::count(function.parameters, name, &ir::Parameter::name) != 0) name += '_';
    function.parameters.push_back({.name = name,
                                   .kind = ir::ParameterKind::Report,
                                   .spelling = "void*",
                                   .type = {Element::Pointer},
                                   .pointee = ir::Pointee{.spelling = "void"},
                                   .multiple = 16,
                                   .is_restrict = true});
    Value* argument = function.body.add_argument(ir::Type{Element::Pointer});
    argument->name = name;
    return argument;
  }

  /// Returns its number.
  std::int64_t add_site(const ir::Op& op, const ir::Shape& shape) {
    const bool is_print = op.opcode == Opcode::Print;
    const auto file = static_cast<std::size_t>(op.location.file);
    sites_.push_back({.is_print = is_print,
                      .kind = is_print ? ir::AssertKind::Assertion : op.attribute_as<ir::AssertKind>("kind"),
                      .text = op.text,
                      .file = file < function_.files.size() ? function_.files[file] : "",
                      .line = op.location.line,
                      .shape = shape,
                      .argument_count = static_cast<int>(op.operands.size()) - 1});
    return static_cast<std::int64_t>(sites_.size());
  }

  Value* has_buffer(Builder& builder) const { return builder.with_constant(Opcode::Ne, buffer_, 0); }

  void lower(ir::Region& region) {
    Builder builder(region);
    for (auto& op : std::exchange(region.ops, {})) {
      builder.location = op->location;
      if (op->opcode == Opcode::Assert) {
        Value* holds = op->operands[0];
        exit_unless(builder, holds, builder.constant(Element::I32, add_site(*op, holds->type.shape)));
      } else if (op->opcode == Opcode::Print) {
        // A scalar atomic would be a fence as well.
        for (Value*& operand : op->operands)
          operand = operand->type.is_scalar() ? builder.broadcast(operand, {1}) : operand;
        write_records(builder, *op);
      } else if (op->opcode == Opcode::Map) {
        lower_map(builder, builder.append(std::move(op)));
      } else {
        for (ir::Region& inner : op->regions) lower(inner);
        builder.append(std::move(op));
      }
    }
  }

  /// `site` is a scalar, or gives each element's own.
  void exit_unless(Builder& builder, Value* holds, Value* site) const {
    const ir::Shape& shape = holds->type.shape;
    Value* numbers = element_numbers(builder, shape);
    Value* first =
        reduce_all(builder, Opcode::SMin, builder.select(holds, builder.constant(numbers->type, kNoElement), numbers));
    Value* fails = shape.empty() ? builder.with_constant(Opcode::Xor, holds, 1)
                                 : builder.with_constant(Opcode::Ne, first, kNoElement);
    const auto report = [&](Builder& inner, const Values&) {
      if (!site->type.is_scalar()) {
        Value* is_first = inner.binary(Opcode::Eq, numbers, inner.broadcast(first, shape));
        site = reduce_all(inner, Opcode::SMax, inner.select(is_first, site, inner.constant(site->type, 0)));
      }
      write_fault(inner, site, shape.empty() ? numbers : first);
      inner.add(Opcode::Exit, {});
      return Values{};
    };
    builder.conditional(fails, report, [](Builder&, const Values&) { return Values{}; });
  }

  void write_fault(Builder& builder, Value* site, Value* element) const {
    Value* is_present = has_buffer(builder);
    Value* claim = bytes_after(builder, buffer_, offsetof(ReportHeader, fault_site));
    Value* earlier =
        builder.value(Opcode::AtomicCas, {claim, builder.constant(site->type, 0), site, is_present}, site->type);
    Value* is_first = builder.binary(Opcode::And, is_present, builder.with_constant(Opcode::Eq, earlier, 0));
    builder.add(Opcode::Store,
                {bytes_after(builder, buffer_, offsetof(ReportHeader, fault_element)), element, is_first});
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t place = offsetof(ReportHeader, fault_program) + axis * sizeof(std::uint32_t);
      Value* program = builder.value(Opcode::ProgramId, {}, site->type, {static_cast<std::int64_t>(axis)});
      builder.add(Opcode::Store, {bytes_after(builder, buffer_, place), program, is_first});
    }
  }

  void write_records(Builder& builder, const ir::Op& print) {
    const ir::Shape& shape = print.operands[0]->type.shape;
    const ir::Type word{Element::I64, shape};
    Values record = print.operands;
    record[0] = builder.constant(word, add_site(print, {}));
    const auto length = static_cast<std::int64_t>(record.size());

    Value* mask = builder.binary(Opcode::And, print.operands[0], builder.broadcast(has_buffer(builder), shape));
    Value* cursor = builder.broadcast(bytes_after(builder, buffer_, offsetof(ReportHeader, cursor)), shape);
    Value* start = builder.value(Opcode::Atomic, {cursor, builder.constant(word, length), mask}, word,
                                 {static_cast<std::int64_t>(ir::AtomicKind::Add)});
    Value* fits = builder.binary(Opcode::And, mask, builder.with_constant(Opcode::Sle, start, kReportWords - length));
    Value* records = builder.broadcast(bytes_after(builder, buffer_, sizeof(ReportHeader)), shape);
    Value* place = offset(builder, records, start, kWordBytes);
    for (std::int64_t k = 0; k < length; ++k) {
      builder.add(Opcode::Store, {bytes_after(builder, place, k * kWordBytes), record[k], fits});
    }
  }

  /// An element cannot exit by itself, so the map gains a result: the site of the assertion that failed, or 0.
  void lower_map(Builder& builder, ir::Op& map) {
    ir::Region& region = map.regions[0];
    const ir::Shape& shape = map.operands[0]->type.shape;
    const bool has_asserts = contains(region, Opcode::Assert);
    if (!has_asserts && !contains(region, Opcode::Print)) return;
    auto ops = std::exchange(region.ops, {});
    Value* none = Builder(region, map.location).constant(Element::I32, 0);
    region.yields.push_back(lower_per_element(region, std::move(ops), shape, none));
    Value* sites = map.add_result(ir::Type{Element::I32, shape});
    if (has_asserts) exit_unless(builder, builder.with_constant(Opcode::Eq, sites, 0), sites);
  }

  /// Appends `ops` to the region, and returns the failed site after them. Once there is one, nothing is printed and
  /// no loop starts; the rest is arithmetic, which cannot trap.
  Value* lower_per_element(ir::Region& region, std::vector<std::unique_ptr<ir::Op>> ops, const ir::Shape& shape,
                           Value* site) {
    Builder builder(region);
    const auto is_sound = [&] { return builder.with_constant(Opcode::Eq, site, 0); };
    for (auto& op : ops) {
      builder.location = op->location;
      if (op->opcode == Opcode::Assert) {
        Value* own = builder.select(op->operands[0], site, builder.constant(Element::I32, add_site(*op, shape)));
        site = builder.select(is_sound(), own, site);
      } else if (op->opcode == Opcode::Print) {
        op->operands[0] = builder.binary(Opcode::And, op->operands[0], is_sound());
        write_records(builder, *op);
      } else {
        if (op->opcode == Opcode::For) make_no_trip_unless(builder, *op, is_sound());
        if (!op->regions.empty()) site = pass_site_through(*op, shape, site);
        builder.append(std::move(op));
      }
    }
    return site;
  }

  static void make_no_trip_unless(Builder& builder, ir::Op& loop, Value* condition) {
    const auto test = loop.attribute_as<LoopTest>("test");
    const auto replace = [&](Value*& bound, bool is_one) {
      bound = builder.select(condition, bound, builder.constant(bound->type, is_one ? 1 : 0));
    };
    replace(loop.operands[0], test == LoopTest::Sle || test == LoopTest::Ule);
    replace(loop.operands[1], test == LoopTest::Sge || test == LoopTest::Uge);
  }

  Value* pass_site_through(ir::Op& op, const ir::Shape& shape, Value* site) {
    if (op.opcode != Opcode::If) op.operands.push_back(site);
    for (ir::Region& region : op.regions) {
      Value* entering = op.opcode == Opcode::If ? site : region.add_argument(site->type);
      region.yields.push_back(lower_per_element(region, std::exchange(region.ops, {}), shape, entering));
    }
    if (op.opcode == Opcode::While) {
      Values& yields = op.regions[0].yields;
      Builder builder(op.regions[0], op.location);
      yields[0] = builder.binary(Opcode::And, yields[0], builder.with_constant(Opcode::Eq, yields.back(), 0));
    }
    return op.add_result(site->type);
  }

  ir::Function& function_;
  Value* buffer_;
  std::vector<ReportSite> sites_;
};

}  // namespace

void drop_asserts(ir::Function& function) {
  ir::rewrite(function.body, [](Builder&, const ir::Op& op) {
    return op.opcode == Opcode::Assert ? std::optional(Values{}) : std::nullopt;
  });
}

std::vector<ReportSite> lower_reports(ir::Function& function) {
  if (!contains(function.body, Opcode::Assert) && !contains(function.body, Opcode::Print)) return {};
  return ReportLowering(function).run();
}

}  // namespace tilec::transform
