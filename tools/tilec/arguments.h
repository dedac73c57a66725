#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tilec/tilec.h"
#include "tools/tilec/command_line.h"
#include "tools/tilec/npy/npy.h"

namespace tilec::tool {

/// What `--arg` gives a kernel: its scalars, its buffers on the device, and its tables. Throws tilec::Error.
class Arguments {
 public:
  Arguments(const Kernel& kernel, const Device& device, std::span<const Assignment> given);

  /// In the order of the parameters.
  const std::vector<Argument>& values() const { return values_; }
  /// The integer arguments, by name.
  const Picks& integers() const { return integers_; }

  /// Of a Kernel or a TunedKernel.
  void fill_tables(const auto& kernel) const {
    for (const auto& [name, contents] : tables_) kernel.fill(name, contents);
  }

  /// Refuses a name that `option` cannot take, because it is no buffer.
  void check_is_buffer(std::string_view option, const std::string& name) const;
  /// The whole buffer as it is now, with the shape and dtype that it came with.
  npy::Array download(const std::string& name) const;
  std::string format(const std::string& name) const;

 private:
  struct Stored {
    Buffer<std::byte> memory;
    Pointee pointee;
    npy::Dtype dtype;
    std::vector<std::uint64_t> shape;
  };
  /// Where a pointer argument points.
  struct Place {
    const Stored* buffer = nullptr;
    std::size_t offset = 0;
  };

  void check_names(const Kernel& kernel, std::span<const Assignment> given);
  [[noreturn]] void refuse(const std::string& name, std::string_view reason) const;
  Argument scalar(const Parameter& parameter);
  Argument pointer(const Parameter& parameter) const;
  Place place_of(const std::string& name) const;
  Stored make_buffer(const std::string& name, const Pointee& pointee) const;
  Stored read_buffer(const std::string& name, const Pointee& pointee) const;
  std::vector<std::uint64_t> parse_shape(const std::string& name, std::string_view text) const;

  Device device_;
  std::map<std::string, std::string> texts_;
  Picks integers_;
  std::map<std::string, Stored> buffers_;
  std::map<std::string, std::vector<std::byte>> tables_;
  std::vector<Argument> values_;
};

}  // namespace tilec::tool
