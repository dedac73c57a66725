#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include "codegen/output.h"
#include "driver/targets.h"
#include "ir/function.h"

namespace tilec::ahead {

/// Every kernel, as compiled for one target.
struct Variant {
  std::string target;
  driver::Family family = driver::Family::Cpu;
  /// As the front end left them.
  ir::Module module;
  codegen::Output output;
};

/// A `__constant__` table. Each kernel has its own.
struct Table {
  std::size_t kernel = 0;
  ir::Parameter parameter;
};

/// What one generated C file holds. The variants have the same kernels, in the same order.
struct Bundle {
  std::string prefix;
  std::vector<Variant> variants;
  std::vector<Table> tables;

  const std::vector<ir::Function>& kernels() const { return variants.front().module.functions; }
};

}  // namespace tilec::ahead
