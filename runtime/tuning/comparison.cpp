#include "runtime/tuning/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace tilec::tuning {
namespace {

/// About how many elements the median is taken of.
constexpr std::size_t kSampled = 4096;
/// Enough for another order of a long sum in `float`, and too little to hide a mistake in a buffer's small elements.
constexpr double kFineShareOfMedian = 0.05;

double usual_tolerance(ScalarType type) {
  switch (type) {
    case ScalarType::Double:
      return 1e-9;
    case ScalarType::Float:
      return 1e-3;
    case ScalarType::Half:
      return 1e-2;
    case ScalarType::BFloat16:
      return 4e-2;
    case ScalarType::Float8E4M3:
    case ScalarType::Float8E5M2:
      return 0.25;
    default:
      return 0;
  }
}

/// A scalar is one member with no name, and `void` is bytes.
std::vector<Member> members_of(const Pointee& pointee) {
  if (!pointee.members.empty()) return pointee.members;
  return {{.type = pointee.scalar.value_or(ScalarType::UInt8)}};
}

/// One member of each element of a buffer.
class Column {
 public:
  Column(std::span<const std::byte> bytes, std::size_t stride, const Member& member)
      : bytes_(bytes), stride_(stride), offset_(member.offset), type_(member.type), width_(size_of(member.type)) {}

  std::size_t size() const { return bytes_.size() / stride_; }

  std::uint64_t bits(std::size_t index) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes_[(index * stride_) + offset_], width_);
    return bits;
  }

  double floating(std::size_t index) const {
    if (type_ == ScalarType::Float) return std::bit_cast<float>(static_cast<std::uint32_t>(bits(index)));
    return decode_floating(type_, bits(index));
  }

  std::string text(std::size_t index) const {
    if (is_floating(type_)) return fmt::format("{:.{}g}", floating(index), type_ == ScalarType::Double ? 17 : 9);
    if (!is_signed_integer(type_)) return fmt::format("{}", bits(index));
    const std::size_t unused = 64 - (8 * width_);
    return fmt::format("{}", static_cast<std::int64_t>(bits(index) << unused) >> unused);
  }

  /// Of the finite elements that are not 0. Where terms cancel, a sum's error goes by this and not by the sum.
  double median_magnitude() const {
    std::vector<double> magnitudes;
    // An odd step does not stay in one column of a matrix whose width is a power of two.
    for (std::size_t index = 0; index < size(); index += (size() / kSampled) | 1) {
      if (const double value = std::abs(floating(index)); std::isfinite(value) && value > 0)
        magnitudes.push_back(value);
    }
    std::ranges::sort(magnitudes);
    return magnitudes.empty() ? 0 : magnitudes[(magnitudes.size() - 1) / 2];
  }

 private:
  std::span<const std::byte> bytes_;
  std::size_t stride_;
  std::size_t offset_;
  ScalarType type_;
  std::size_t width_;
};

bool is_close(double found, double expected, double tolerance, double typical) {
  if (found == expected || (std::isnan(found) && std::isnan(expected))) return true;
  return std::isfinite(expected) && std::abs(found - expected) <= tolerance * std::max(std::abs(expected), typical);
}

}  // namespace

Comparison::Comparison(const Signature& signature, std::optional<double> tolerance) : tolerance_(tolerance) {
  // A kernel that is given halves may round to half on the way to a float.
  for (const Parameter& parameter : signature.parameters) {
    if (!parameter.pointee) continue;
    for (const Member& member : members_of(*parameter.pointee)) {
      inherited_tolerance_ = std::max(inherited_tolerance_, usual_tolerance(member.type));
    }
  }
  inherited_tolerance_ = std::min(inherited_tolerance_, usual_tolerance(ScalarType::BFloat16));
}

double Comparison::tolerance_for(ScalarType type) const {
  return tolerance_.value_or(std::max(usual_tolerance(type), inherited_tolerance_));
}

double Comparison::share_of_median(ScalarType type) const {
  const bool is_fine = !tolerance_ && !rounds_coarsely_ && tolerance_for(type) <= usual_tolerance(ScalarType::Float);
  return is_fine ? kFineShareOfMedian : 1;
}

std::optional<std::string> Comparison::difference(std::string_view name, const Pointee& pointee,
                                                  std::span<const std::byte> found,
                                                  std::span<const std::byte> expected) const {
  if (std::memcmp(found.data(), expected.data(), found.size()) == 0) return std::nullopt;
  for (const Member& member : members_of(pointee)) {
    const Column ours(found, pointee.bytes, member);
    const Column theirs(expected, pointee.bytes, member);
    const bool may_round = is_floating(member.type);
    const double typical = may_round ? share_of_median(member.type) * theirs.median_magnitude() : 0;
    const double tolerance = tolerance_for(member.type);
    for (std::size_t index = 0; index < ours.size(); ++index) {
      if (ours.bits(index) == theirs.bits(index)) continue;
      if (may_round && is_close(ours.floating(index), theirs.floating(index), tolerance, typical)) continue;
      return fmt::format("{}[{}]{}{} is {}, not {}", name, index, member.name.empty() ? "" : ".", member.name,
                         ours.text(index), theirs.text(index));
    }
  }
  return std::nullopt;
}

}  // namespace tilec::tuning
