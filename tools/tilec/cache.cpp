#include "tools/tilec/cache.h"

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tilec/cache.h"
#include "tools/tilec/exit_status.h"
#include "tools/tilec/files.h"
#include "tools/tilec/json.h"

namespace tilec::tool {
namespace {

std::string format_size(std::uint64_t bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.4g} {}", size, kUnits[unit]);
}

std::string format_use(const CacheUse& use) {
  return fmt::format("{} {}, {}", use.entries, use.entries == 1 ? "entry" : "entries", format_size(use.bytes));
}

std::string cache_text(const CacheDescription& cache) {
  if (cache.directory.empty()) return "There is no cache: none of TILEC_CACHE_DIR, XDG_CACHE_HOME and HOME is set.\n";
  return fmt::format("directory  {}\nkernels    {}\ntuning     {}\nlimit      {}\n", cache.directory.string(),
                     format_use(cache.kernels), format_use(cache.tuning), format_size(cache.limit_bytes));
}

}  // namespace

int manage_cache(const CommandLine& line) {
  if (line.clears_cache) clear_cache();
  const CacheDescription cache = describe_cache();
  write_standard_output(line.json ? cache_json(cache) : cache_text(cache));
  return kDone;
}

}  // namespace tilec::tool
