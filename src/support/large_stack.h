#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace tilec::support {

/// Runs `work` on a thread with a large stack (a new one, unless this is one), waits for it, and passes on what it
/// throws. The compiler recurses on the nesting of the source, and the language allows more of that than the caller's
/// thread may have room for.
void run_on_large_stack(const std::function<void()>& work);

template <typename Work>
auto on_large_stack(const Work& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    run_on_large_stack(work);
  } else {
    std::optional<decltype(work())> result;
    run_on_large_stack([&] { result.emplace(work()); });
    return std::move(*result);
  }
}

/// Runs `destroy` there too, or here if no thread can be started.
void destroy_on_large_stack(const std::function<void()>& destroy) noexcept;

/// Shares something whose destructor recurses as deeply, such as IR, so that any thread may drop it.
template <typename T>
std::shared_ptr<T> share_deep(std::unique_ptr<T> owned) {
  return {owned.release(), [](T* object) { destroy_on_large_stack([object] { delete object; }); }};
}

}  // namespace tilec::support
