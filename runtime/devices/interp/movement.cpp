#include "runtime/devices/interp/movement.h"

#include <algorithm>

#include "support/error.h"

namespace tilec::devices::interp {
namespace {

using Axes = std::span<const std::int64_t>;

/// Writes a tile of `shape`, row by row, whose source moves by `strides`. Returns the end of what it wrote.
Word* copy_strided(const Word* from, Axes shape, Axes strides, Word* to) {
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    if (shape.size() == 1) {
      *to++ = from[i * strides[0]];
    } else {
      to = copy_strided(from + i * strides[0], shape.subspan(1), strides.subspan(1), to);
    }
  }
  return to;
}

void broadcast(const Step& step, const Frame& frame) {
  const std::span<Word> from = frame[step.operands[0]];
  const std::span<Word> to = frame[step.results[0]];
  if (from.size() == 1) {
    std::ranges::fill(to, from[0]);
    return;
  }
  const ir::Shape& shape = step.op->operands[0]->type.shape;
  std::vector<std::int64_t> strides = strides_of(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  copy_strided(from.data(), step.op->result()->type.shape, strides, to.data());
}

/// Fills a result from the operand of the same index. `source` takes a result element's position along the axis and
/// its number, and gives the position to read.
template <typename Source>
void pick_along(std::size_t axis, std::size_t index, const Step& step, const Frame& frame, Source source) {
  const ir::Shape& shape = step.op->result(index)->type.shape;
  const std::int64_t extent = step.op->operands[index]->type.shape[axis];
  const std::int64_t inner = strides_of(shape)[axis];
  const Word unspecified = Codec(step.results[index].element).unspecified();
  const std::span<Word> to = frame[step.results[index]];
  const Word* from = frame[step.operands[index]].data();
  for (std::size_t element = 0; element < to.size(); from += extent * inner) {
    for (std::int64_t position = 0; position < shape[axis]; ++position) {
      for (std::int64_t i = 0; i < inner; ++i, ++element) {
        const std::int64_t read = source(position, element);
        to[element] = read >= 0 && read < extent ? from[read * inner + i] : unspecified;
      }
    }
  }
}

void remap(const Step& step, const Frame& frame) {
  const std::int64_t start = step.op->attribute("start");
  const std::int64_t stride = step.op->attribute("step");
  const std::int64_t divisor = step.op->attribute("divisor");
  pick_along(step.op->attribute("axis"), 0, step, frame, [&](std::int64_t position, std::size_t) {
    const std::int64_t scaled = start + position * stride;
    return scaled < 0 ? -1 : scaled / divisor;
  });
}

void gather(const Step& step, const Frame& frame) {
  const std::span<Word> indices = frame[step.operands[1]];
  pick_along(step.op->attribute("axis"), 0, step, frame,
             [&](std::int64_t, std::size_t element) { return static_cast<std::int32_t>(indices[element]); });
}

std::int64_t shuffle_source(ir::ShuffleMode mode, std::int64_t width, std::int64_t i, std::int64_t amount) {
  const std::int64_t first = i - i % width;
  const std::int64_t last = first + width - 1;
  switch (mode) {
    case ir::ShuffleMode::Index:
      return first + (amount & (width - 1));
    case ir::ShuffleMode::Up:
      return i - amount < first ? i : i - amount;
    case ir::ShuffleMode::Down:
      return i + amount > last ? i : i + amount;
    case ir::ShuffleMode::Xor:
      return (i ^ amount) > last ? i : i ^ amount;
  }
  support::internal_error("unknown mode of shuffle");
}

void shuffle(const Step& step, const Frame& frame) {
  const auto mode = step.op->attribute_as<ir::ShuffleMode>("mode");
  const std::int64_t width = step.op->attribute("width");
  const std::span<Word> amounts = frame[step.operands.back()];
  for (std::size_t index = 0; index < step.results.size(); ++index) {
    pick_along(step.op->result()->type.rank() - 1, index, step, frame, [&](std::int64_t i, std::size_t element) {
      return shuffle_source(mode, width, i, static_cast<std::uint32_t>(amounts[element]));
    });
  }
}

void ballot(const Step& step, const Frame& frame) {
  const auto width = step.op->attribute_as<std::size_t>("width");
  const std::span<Word> votes = frame[step.operands[0]];
  for (std::size_t first = 0; first < votes.size(); first += width) {
    Word bits = 0;
    for (std::size_t lane = 0; lane < width; ++lane) bits |= votes[first + lane] << lane;
    std::ranges::fill(frame[step.results[0]].subspan(first, width), bits);
  }
}

}  // namespace

std::vector<std::int64_t> strides_of(const ir::Shape& shape) {
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

std::vector<std::int64_t> coordinates_of(std::size_t element, const ir::Shape& shape) {
  std::vector<std::int64_t> coordinates = strides_of(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    coordinates[axis] = static_cast<std::int64_t>(element) / coordinates[axis] % shape[axis];
  }
  return coordinates;
}

void transpose(std::span<const Word> from, const ir::Shape& shape, Axes order, std::span<Word> to) {
  const std::vector<std::int64_t> from_strides = strides_of(shape);
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;
  for (const std::int64_t axis : order) {
    extents.push_back(shape[axis]);
    strides.push_back(from_strides[axis]);
  }
  copy_strided(from.data(), extents, strides, to.data());
}

void run_movement(const Step& step, const Frame& frame) {
  const ir::Op& op = *step.op;
  switch (op.opcode) {
    case ir::Opcode::Pack:
      std::ranges::transform(step.operands, frame[step.results[0]].begin(),
                             [&](const Slot& slot) { return frame.scalar(slot); });
      return;
    case ir::Opcode::Broadcast:
      return broadcast(step, frame);
    case ir::Opcode::Reshape:
      return frame.copy(step.operands, step.results);
    case ir::Opcode::Transpose:
      return transpose(frame[step.operands[0]], op.operands[0]->type.shape, op.attribute_list(),
                       frame[step.results[0]]);
    case ir::Opcode::Remap:
      return remap(step, frame);
    case ir::Opcode::Gather:
      return gather(step, frame);
    case ir::Opcode::Shuffle:
      return shuffle(step, frame);
    case ir::Opcode::Ballot:
      return ballot(step, frame);
    default:
      support::internal_error("the interpreter does not run the operations that GPU passes add");
  }
}

}  // namespace tilec::devices::interp
