#include "ir/attribute_spec.h"

#include <algorithm>

namespace tilec::ir {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::vector<AttributeSpec> parse_specs(std::string_view declaration) {
  std::vector<AttributeSpec> specs;
  for (const std::string_view entry : split(declaration, ' ')) {
    const std::string_view name = entry.substr(0, entry.find_first_of("=."));
    const std::string_view rest = entry.substr(name.size());
    specs.push_back({name, split(rest.starts_with('=') ? rest.substr(1) : "", '|'), rest == "..."});
  }
  return specs;
}

}  // namespace

std::span<const AttributeSpec> attribute_specs(Opcode opcode) {
  static const std::vector<std::vector<AttributeSpec>> kSpecs = {
#define TILEC_OP(opcode, text, form, effect, attributes) parse_specs(attributes),
#include "ir/operations.def"
#undef TILEC_OP
  };
  return kSpecs[static_cast<std::size_t>(opcode)];
}

}  // namespace tilec::ir
