#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/operation.h"

namespace tilec::ir {

/// A scalar type as the host sees it.
struct HostScalar {
  Element element = Element::I32;
  bool is_unsigned = false;

  friend bool operator==(const HostScalar&, const HostScalar&) = default;
};

struct Member {
  std::string name;
  HostScalar type;
  std::int64_t offset = 0;
};

/// What a pointer parameter points to: a scalar, a struct (it has members), or void (neither).
struct Pointee {
  /// As in the source, without qualifiers: `float`, `Pair`, `void`.
  std::string spelling;
  std::optional<HostScalar> scalar;
  std::vector<Member> members;
  /// 1 for void.
  std::int64_t bytes = 1;
};

/// Declared parameters come first, then one pointer for each `__constant__` table that the kernel uses, then the
/// report buffer if a pass added one.
enum class ParameterKind : std::uint8_t { Declared, Table, Report };

struct Parameter {
  std::string name;
  ParameterKind kind = ParameterKind::Declared;
  /// As in the source, without qualifiers: `int`, `float*`.
  std::string spelling;
  /// A bool is passed as one byte.
  HostScalar type;
  /// Present for pointers.
  std::optional<Pointee> pointee;
  /// The promise of `multiple_of`, or of `align` in bytes. 1 if there is none or the kernel never names the parameter.
  std::int64_t multiple = 1;
  bool is_restrict = false;
  /// These two hold: the front end drops a promise that it sees broken.
  bool is_read_only = false;
  bool is_write_only = false;
  bool is_retune = false;
  /// The size of a Table.
  std::int64_t table_bytes = 0;
};

struct Metaparameter {
  std::string name;
  /// Empty if the host must pick.
  std::vector<std::int64_t> candidates;
  std::int64_t value = 0;
};

/// One kernel, with its metaparameters picked and every call inlined.
struct Function {
  std::string name;
  Location location;
  std::vector<std::string> files;
  std::vector<Parameter> parameters;
  /// The `tunable`s that it uses.
  std::vector<Metaparameter> metaparameters;
  int num_warps = 4;
  int warp_size = 32;
  /// 0 leaves the choice to the compiler.
  int num_stages = 0;

  /// Takes the declared parameters and yields one to three i64 extents, by elementwise operations on integer and
  /// bool scalars, constants and `if`. The host evaluates it. It yields nothing if the source gives no grid.
  Region grid;
  /// Takes every parameter and yields nothing.
  Region body;

  int num_threads() const { return num_warps * warp_size; }
};

struct Module {
  std::vector<Function> functions;
};

/// Throws support::SourceError.
[[noreturn]] void fail_at(const Function& function, Location location, const std::string& message);

}  // namespace tilec::ir
