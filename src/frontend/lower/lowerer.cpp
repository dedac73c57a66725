#include "frontend/lower/lowerer.h"

#include <algorithm>
#include <utility>

#include "frontend/typed/constants.h"
#include "support/limits.h"

namespace tilec::lower {

namespace {

// Checking counts operations. This also counts what makes none, such as declarations, which inlining multiplies too.
constexpr std::int64_t kMaxWork = 16 * support::kMaxOperations;
// Passes recurse into regions, and the statements of calls that nest can nest further than those of any one function.
constexpr int kMaxRegionDepth = 4 * support::kMaxNesting;

}  // namespace

Lowerer::Lowerer(ir::Function& function, ir::Region& root, std::span<const ir::Parameter> tables,
                 typed::Reporter& reporter)
    : function_(function), root_(root), tables_(tables), reporter_(reporter), emit_(root), masks_(emit_, reporter) {}

void Lowerer::enter(const typed::Function& source) {
  locate(source.range);
  function_.location = emit_.location;
  outermost_ = new_frame(source);
  for (const typed::Variable* parameter : source.parameters) {
    Values value;
    for (const typed::Leaf& leaf : parameter->type->leaves()) {
      value.push_back(root_.add_argument({leaf.element, parameter->shape}));
      value.back()->name = parameter->name;
    }
    outermost_.variables[parameter->index] = declare(*parameter);
    // The launch has checked its promise.
    slots_.write(outermost_.variables[parameter->index], std::move(value));
  }
}

void Lowerer::locate(support::SourceRange range) {
  const support::Sources& sources = reporter_.sources();
  if (!range.begin.valid() || range.begin == range_.begin || sources.is_library(range.begin)) return;
  range_ = range;
  const support::SourcePosition position = sources.position(range.begin);
  const auto [file, is_new] = file_numbers_.try_emplace(position.file, 0);
  if (is_new) {
    file->second = static_cast<int>(std::ranges::find(function_.files, position.file) - function_.files.begin());
    if (file->second == std::ssize(function_.files)) function_.files.emplace_back(position.file);
  }
  emit_.location = {file->second, position.line, position.column};
}

void Lowerer::count_work(std::size_t amount, support::SourceRange range) {
  work_ += static_cast<std::int64_t>(amount);
  if (work_ > kMaxWork) reporter_.halt(typed::kTooManyOperations, range, support::kMaxOperations);
}

Values Lowerer::within(ir::Region& region, const Action& action) {
  if (++region_depth_ > kMaxRegionDepth) reporter_.halt(typed::kNestsTooDeeply, range_, support::kMaxNesting);
  const support::SourceRange range = range_;
  const Emitter outer = std::exchange(emit_, Emitter(region, emit_.location));
  Values result = action ? action() : Values{};
  emit_ = outer;
  range_ = range;
  --region_depth_;
  return result;
}

Value* Lowerer::truth(bool value) {
  Value*& constant = truths_[value ? 1 : 0];
  if (constant == nullptr) constant = Emitter(root_, emit_.location).constant(ir::Element::Bool, value ? 1 : 0);
  return constant;
}

Values Lowerer::read(std::size_t slot) {
  if (!slots_[slot].value.empty()) return slots_[slot].value;
  return slots_[slot].type->is_bool() ? Values{truth(false)} : emit_.zeros(*slots_[slot].type);
}

void Lowerer::check(Value* condition, const Shape& shape, ir::AssertKind kind, std::string text) {
  if (is_silent_) return;
  emit_.add(Opcode::Assert, {emit_.stretch(condition, shape)}, {}, {static_cast<std::int64_t>(kind)}).text =
      std::move(text);
}

Value* Lowerer::assume(const Slot& slot, Value* value) {
  const typed::Type& type = *slot.type;
  const bool is_past_range = type.is_integer() && static_cast<std::uint64_t>(slot.multiple) > typed::greatest_of(type);
  if (slot.multiple == 1 || is_past_range) return value;
  return emit_.apply(Opcode::Assume, {value}, {slot.multiple, type.is_integer() && type.is_unsigned ? 1 : 0});
}

void Lowerer::store(std::size_t index, Values value) {
  const Slot& slot = slots_[index];
  if (slot.multiple > 1) {
    const bool is_pointer = slot.type->is_pointer();
    Value* wide = emit_.convert(value[0], *slot.type, typed::kLong);
    Value* rest = emit_.apply(slot.type->is_unsigned ? Opcode::URem : Opcode::SRem, wide, slot.multiple);
    check(emit_.apply(Opcode::Eq, rest, 0), slot.shape, is_pointer ? ir::AssertKind::Align : ir::AssertKind::MultipleOf,
          fmt::format("'{}' is not a multiple of {}", slot.name, slot.multiple));
    value[0] = assume(slot, value[0]);
  }
  bind(index, std::move(value));
}

void Lowerer::bind(std::size_t index, Values value) {
  for (Value* leaf : value) {
    const bool is_shared_constant = leaf == truths_[0] || leaf == truths_[1];
    if (leaf->name.empty() && !is_shared_constant && !frame_->is_library) leaf->name = slots_[index].name;
  }
  slots_.write(index, std::move(value));
}

std::size_t Lowerer::declare(const typed::Variable& variable) {
  const std::int64_t multiple = variable.promise.is_only_at_launch ? 1 : variable.promise.multiple;
  return slots_.push({variable.type, variable.shape, {}, variable.name, multiple, masks_.depth()});
}

Lowerer::Frame Lowerer::new_frame(const typed::Function& function) {
  count_work(function.variable_count, function.range);
  Frame frame{std::vector<std::size_t>(function.variable_count)};
  frame.result = slots_.push({function.result, function.result_shape, {}, {}, function.result_promise.multiple});
  frame.skipping = slots_.push({});
  frame.is_library = reporter_.sources().is_library(function.range.begin);
  return frame;
}

Values Lowerer::inline_call(const typed::Function& function, std::vector<Values> arguments,
                            std::span<const Expression* const> sources, support::SourceRange call) {
  const std::size_t first_slot = slots_.size();
  Frame frame = new_frame(function);
  Frame* const caller = std::exchange(frame_, &frame);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const typed::Variable& parameter = *function.parameters[k];
    std::size_t& slot = frame.variables[parameter.index];
    if (parameter.is_reference) {
      slot = caller->variables[sources[k]->variable->index];
    } else {
      slot = declare(parameter);
      store(slot, std::move(arguments[k]));
    }
  }
  {
    const typed::Reporter::CallScope scope(reporter_, function.name, call);
    statement(*function.body);
  }
  locate(call);
  Values result = read(frame.result);
  frame_ = caller;
  slots_.pop_to(first_slot);
  return result;
}

Values Lowerer::call_on_scalars(const typed::Function& function, const Values& leaves, support::SourceRange call) {
  std::vector<Values> arguments;
  auto next = leaves.begin();
  for (const typed::Variable* parameter : function.parameters) {
    const auto count = static_cast<std::ptrdiff_t>(parameter->type->leaf_count());
    arguments.emplace_back(next, next + count);
    next += count;
  }
  auto masks = masks_.suspend();
  Values result = inline_call(function, std::move(arguments), {}, call);
  masks_.resume(std::move(masks));
  return result;
}

Values Lowerer::global(const Expression& node) {
  if (const auto known = globals_.find(node.definition); known != globals_.end()) return known->second;
  auto masks = masks_.suspend();
  const Emitter outer = std::exchange(emit_, Emitter(root_, emit_.location));
  const support::SourceRange range = range_;
  const Values value = expression(*node.definition);
  range_ = range;
  emit_ = outer;
  masks_.resume(std::move(masks));
  return globals_[node.definition] = value;
}

Value* Lowerer::table(const Expression& node) {
  Value*& pointer = table_pointers_[node.bits];
  if (pointer == nullptr) {
    pointer = root_.add_argument({ir::Element::Pointer});
    pointer->name = tables_[node.bits].name;
    function_.parameters.push_back(tables_[node.bits]);
  }
  return pointer;
}

}  // namespace tilec::lower
