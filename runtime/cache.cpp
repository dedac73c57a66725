#include "tilec/cache.h"

#include "runtime/cache/store.h"
#include "runtime/exceptions.h"

namespace tilec {

CacheDescription describe_cache(const std::filesystem::path& directory) {
  return runtime::with_public_errors([&] {
    const cache::Store store = cache::Store::open(directory);
    const auto use_of = [&](cache::Shelf shelf) {
      const cache::Store::Use use = store.use(shelf);
      return CacheUse{use.entries, use.bytes};
    };
    return CacheDescription{store.directory(), store.limit_bytes(), use_of(cache::Shelf::Kernels),
                            use_of(cache::Shelf::Tuning)};
  });
}

void clear_cache(const std::filesystem::path& directory) {
  runtime::with_public_errors([&] { cache::Store::open(directory).clear(); });
}

}  // namespace tilec
