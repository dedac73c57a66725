#include "runtime/devices/interp/device.h"

#include <utility>

#include "runtime/devices/host_device.h"
#include "runtime/devices/interp/interpreter.h"
#include "support/error.h"

namespace tilec::devices::interp {
namespace {

class InterpretedKernel final : public LoadedKernel {
 public:
  explicit InterpretedKernel(std::shared_ptr<const ir::Function> function)
      : function_(std::move(function)), plan_(make_plan(*function_)) {}

  void launch(const Launch& launch) const override { interpret(plan_, launch); }

 private:
  std::shared_ptr<const ir::Function> function_;
  Plan plan_;
};

class InterpreterDevice final : public HostDevice {
 public:
  InterpreterDevice() : HostDevice({.description = "the IR interpreter", .target = "cpu", .is_checking = true}) {}

  std::unique_ptr<LoadedKernel> load(const Binary& binary) override {
    support::require(binary.function != nullptr, "the interpreter takes IR");
    return std::make_unique<InterpretedKernel>(binary.function);
  }
};

}  // namespace

std::unique_ptr<Device> open_device(const OpenOptions& /*options*/) { return std::make_unique<InterpreterDevice>(); }

}  // namespace tilec::devices::interp
