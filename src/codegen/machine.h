#pragma once
#include <llvm/IR/Module.h>

#include <memory>
#include <string>

#include "codegen/output.h"

namespace llvm {
class TargetMachine;
}

namespace tilec::codegen {

/// What the optimiser does beyond cleaning up.
struct Optimisation {
  /// Unrolls loops that ask for it, and short ones with a constant trip count.
  bool unroll_loops = true;
  /// Pairs scalar operations into vector ones, such as two of half. It costs compile time.
  bool pair_scalars = false;
  /// Module passes of the target's own to run last, as `opt -passes` spells them.
  std::string target_passes;
};

/// LLVM, set up for one target. Use each from one thread at a time; separate ones are independent.
///
/// What LLVM reports as an error is thrown: support::UserError for a resource limit, else support::InternalError.
class Machine {
 public:
  /// `features` is as in `+ptx80,+wavefrontsize64`. Throws support::UserError if LLVM does not know `cpu`.
  Machine(const std::string& triple, const std::string& cpu, const std::string& features = {});
  /// For the processor that this is running on.
  static Machine host();
  Machine(Machine&&) noexcept;
  Machine& operator=(Machine&&) noexcept;
  ~Machine();

  llvm::TargetMachine& target() const { return *target_; }
  /// Whether the CPU has the features, written as for the constructor.
  bool has_features(const std::string& features) const;

  /// An empty module with this target's triple and data layout.
  std::unique_ptr<llvm::Module> create_module(llvm::LLVMContext& context) const;

  /// Verifies the module, gives its functions this CPU and these features, and optimises it. It inlines only what is
  /// `alwaysinline`, and brings in no call to the C library. Masked loads and stores stay so unless their mask is
  /// constant.
  void optimise(llvm::Module& module, const Optimisation& optimisation = {}) const;

  /// The module in that form, as it stands. Assembly and Object change the module, so it can be used only once.
  std::string emit(llvm::Module& module, Stage stage) const;

 private:
  std::unique_ptr<llvm::TargetMachine> target_;
};

/// The features that this processor has and lacks, in order, written as for Machine.
std::string host_features();

}  // namespace tilec::codegen
