#pragma once
#include <cstdint>
#include <filesystem>

#include "tilec/export.h"

namespace tilec {

struct CacheUse {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

struct CacheDescription {
  /// Empty if the environment names none.
  std::filesystem::path directory;
  /// TILEC_CACHE_SIZE. The entries used longest ago make room for new ones.
  std::uint64_t limit_bytes = 0;
  CacheUse kernels;
  CacheUse tuning;
};

// An empty `directory` means TILEC_CACHE_DIR, or else $XDG_CACHE_HOME/tilec, or else ~/.cache/tilec.

TILEC_API CacheDescription describe_cache(const std::filesystem::path& directory = {});
/// Removes tilec's own files and no others. Throws tilec::Error if one cannot be removed.
TILEC_API void clear_cache(const std::filesystem::path& directory = {});

}  // namespace tilec
