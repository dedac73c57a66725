#pragma once
#include <optional>
#include <string_view>

/// What to write in place of a name brought over from C, CUDA or Python.
namespace tilec::check {

std::optional<std::string_view> advice_on_name(std::string_view name);
/// For `x.name`, where `x` is not a struct.
std::optional<std::string_view> advice_on_member(std::string_view name);

}  // namespace tilec::check
