#include "ir/opcode.h"

#include <algorithm>
#include <array>

namespace tilec::ir {
namespace {

constexpr std::array kOpcodes = {
#define TILEC_OP(opcode, text, form, effect, attributes) OpcodeInfo{text, Form::form, Effect::effect, attributes},
#include "ir/operations.def"
#undef TILEC_OP
};

}  // namespace

const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<std::size_t>(opcode)]; }

std::optional<Opcode> find_opcode(std::string_view name) {
  const auto* found = std::ranges::find(kOpcodes, name, &OpcodeInfo::name);
  if (found == kOpcodes.end()) return std::nullopt;
  return static_cast<Opcode>(found - kOpcodes.begin());
}

}  // namespace tilec::ir
