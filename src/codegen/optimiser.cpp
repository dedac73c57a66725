#include "codegen/optimiser.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include <string>
#include <utility>

#include "support/error.h"

namespace tilec::codegen {
namespace {

/// The back ends emit SSA that is already inlined, tiled and vectorised, so little is left but to fold, share and
/// hoist. LLVM's -O2 takes several times as long.
std::string pipeline(const Optimisation& optimisation) {
  const std::string combine = "instcombine<no-verify-fixpoint>";
  std::string passes = "sroa<modify-cfg>,early-cse,simplifycfg," + combine + ",loop-mssa(loop-rotate,licm)";
  if (optimisation.unroll_loops) passes += ",loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>";
  passes += ",early-cse<memssa>,simplifycfg";
  if (optimisation.pair_scalars) passes += ",slp-vectorizer";
  passes = "always-inline,function(" + passes + "," + combine + ",adce),globaldce";
  return optimisation.target_passes.empty() ? passes : passes + "," + optimisation.target_passes;
}

}  // namespace

void run_optimiser(llvm::Module& module, llvm::TargetMachine& target, const Optimisation& optimisation) {
  // A kernel may be named as a C library function, and a GPU has no such library to call.
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&target);
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);

  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline(optimisation))) {
    support::internal_error(llvm::toString(std::move(error)));
  }
  passes.run(module, modules);
}

}  // namespace tilec::codegen
