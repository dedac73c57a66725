#include "runtime/cache/compiler_build.h"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tilec::cache {
namespace {

using Segment = ElfW(Phdr);

/// Each note is a header, its owner's name and its contents; the last two are padded (System V ABI, "Note Section").
std::string_view find_build_id(std::string_view notes, std::size_t alignment) {
  const auto padded = [&](std::size_t size) { return (size + alignment - 1) / alignment * alignment; };
  ElfW(Nhdr) header = {};
  while (notes.size() >= sizeof(header)) {
    std::memcpy(&header, notes.data(), sizeof(header));
    const std::size_t contents = padded(sizeof(header) + header.n_namesz);
    if (contents > notes.size()) break;
    if (header.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof(header), header.n_namesz).starts_with(ELF_NOTE_GNU)) {
      return notes.substr(contents, header.n_descsz);
    }
    notes.remove_prefix(std::min(notes.size(), contents + padded(header.n_descsz)));
  }
  return {};
}

int visit_object(dl_phdr_info* object, std::size_t /*size*/, void* result) {
  const std::span<const Segment> segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_this_code = [&](const Segment& segment) {
    const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    return segment.p_type == PT_LOAD && std::bit_cast<std::uintptr_t>(&visit_object) - start < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this_code)) return 0;
  auto& id = *static_cast<std::string_view*>(result);
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    id = find_build_id({std::bit_cast<const char*>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz},
                       segment.p_align == 8 ? 8 : 4);
  }
  return 1;
}

}  // namespace

const std::string& compiler_build() {
  static const std::string kBuild = [] {
    std::string_view id;
    dl_iterate_phdr(visit_object, &id);
    return std::string(id);
  }();
  return kBuild;
}

}  // namespace tilec::cache
