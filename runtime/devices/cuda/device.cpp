#include "runtime/devices/cuda/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "driver/targets.h"
#include "runtime/devices/cuda/driver.h"
#include "runtime/devices/inline_array.h"
#include "support/error.h"

namespace tilec::devices::cuda {
namespace {

/// A kernel must ask for more than this by an attribute.
constexpr std::int64_t kDefaultSharedLimit = std::int64_t{48} * 1024;

/// The context that a device works in: the caller's, or the primary one, which it keeps alive.
class Context {
 public:
  Context(const Driver& driver, int gpu, Handle callers) : driver(driver), gpu_(gpu), handle_(callers) {
    if (callers != nullptr) return;
    driver.check(driver.retain_primary_context(&handle_, gpu), "make a context");
    is_primary_ = true;
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() {
    if (is_primary_) driver.release_primary_context(gpu_);
  }

  /// Makes `call` with this context current, and returns its result or what kept it from being made.
  template <typename Call>
  Result within(const Call& call) const noexcept {
    Handle current = nullptr;
    if (const Result result = driver.current_context(&current); result != kSuccess) return result;
    if (current == handle_) return call();
    if (const Result result = driver.push_context(handle_); result != kSuccess) return result;
    const Result result = call();
    driver.pop_context(&current);
    return result;
  }

  template <typename Call>
  void run(std::string_view doing, const Call& call) const {
    driver.check(within(call), doing);
  }

  const Driver driver;

 private:
  int gpu_;
  Handle handle_;
  bool is_primary_ = false;
};

/// Owns a module or an event.
class Owned {
 public:
  using Release = Result (*)(Handle);

  Owned(const Context& context, Release release) : context_(context), release_(release) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle != nullptr) context_.within([&] { return release_(handle); });
  }

  Handle handle = nullptr;

 private:
  const Context& context_;
  Release release_;
};

class Kernel final : public LoadedKernel {
 public:
  Kernel(const Context& context, const Binary& binary)
      : context_(context),
        module_(context, context.driver.unload_module),
        launching_(fmt::format("launch '{}'", binary.resources.name)),
        threads_(static_cast<unsigned>(binary.resources.threads)),
        shared_bytes_(static_cast<unsigned>(binary.resources.shared_bytes)) {
    const Driver& driver = context.driver;
    const std::string& name = binary.resources.name;
    load_module(binary);
    context.run(fmt::format("find '{}' in its module", name),
                [&] { return driver.get_function(&function_, module_.handle, name.c_str()); });
    if (binary.resources.shared_bytes > kDefaultSharedLimit) {
      context.run(fmt::format("give '{}' {} bytes of shared memory", name, shared_bytes_), [&] {
        return driver.set_function_attribute(function_, kFunctionMaxDynamicSharedBytes,
                                             static_cast<int>(shared_bytes_));
      });
    }
  }
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  // The driver does not promise that unloading waits for launches still queued.
  ~Kernel() override { context_.within(context_.driver.synchronize_context); }

  void launch(const Launch& launch) const override {
    InlineArray<void*> parameters(launch.arguments.size());
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      parameters[i] = const_cast<std::uint64_t*>(&launch.arguments[i]);
    }
    context_.run(launching_, [&] {
      return context_.driver.launch(function_, launch.grid[0], launch.grid[1], launch.grid[2], threads_, 1, 1,
                                    shared_bytes_, launch.stream, parameters.span().data(), nullptr);
    });
  }

  std::int64_t spilled_bytes() const override {
    int bytes = 0;
    context_.run("read a kernel's use of local memory",
                 [&] { return context_.driver.function_attribute(&bytes, kFunctionLocalBytes, function_); });
    return bytes;
  }

 private:
  void load_module(const Binary& binary) {
    std::array<char, 4096> log = {};
    std::array options = {kJitErrorLog, kJitErrorLogBytes};
    // An option that is a number is passed in the place of a pointer.
    std::array<void*, 2> values = {log.data(), std::bit_cast<void*>(log.size() - 1)};
    const Result result = context_.within([&] {
      return context_.driver.load_module(&module_.handle, binary.code.c_str(), options.size(), options.data(),
                                         values.data());
    });
    if (result == kSuccess) return;
    module_.handle = nullptr;
    std::string message =
        fmt::format("cuda: cannot load '{}': {}", binary.resources.name, context_.driver.describe(result));
    if (result == kErrorUnsupportedPtxVersion) message += "; a newer NVIDIA driver is needed";
    if (log[0] != '\0') message += fmt::format("\n{}", log.data());
    throw support::UserError(message);
  }

  const Context& context_;
  Owned module_;
  Handle function_ = nullptr;
  std::string launching_;
  unsigned threads_;
  unsigned shared_bytes_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(DeviceInfo info, const Driver& driver, int gpu, Handle callers_context)
      : Device(std::move(info)), context_(driver, gpu, callers_context), driver_(context_.driver) {}

  std::unique_ptr<LoadedKernel> load(const Binary& binary) override {
    return std::make_unique<Kernel>(context_, binary);
  }

  Address allocate(std::size_t bytes) override {
    const std::size_t size = std::max<std::size_t>(bytes, 1);
    DevicePointer address = 0;
    context_.run(fmt::format("allocate {} bytes", bytes), [&] { return driver_.allocate(&address, size); });
    try {
      context_.run("clear a buffer", [&] { return driver_.fill(address, 0, size); });
      // The fill is queued on the default stream, for which a non-blocking stream does not wait.
      synchronize(Stream{});
    } catch (const support::UserError&) {
      free(address, bytes);
      throw;
    }
    return address;
  }

  void free(Address address, std::size_t /*bytes*/) noexcept override {
    context_.within([&] { return driver_.free(address); });
  }

  void write(Address to, std::span<const std::byte> from, Stream stream) override {
    if (!from.empty()) {
      context_.run("copy to the GPU", [&] { return driver_.copy_to_device(to, from.data(), from.size(), stream); });
    }
    synchronize(stream);
  }

  void read(std::span<std::byte> to, Address from, Stream stream) override {
    if (!to.empty()) {
      context_.run("copy from the GPU", [&] { return driver_.copy_to_host(to.data(), from, to.size(), stream); });
    }
    synchronize(stream);
  }

  void synchronize(std::optional<Stream> stream) override {
    context_.run("finish the work queued",
                 [&] { return stream ? driver_.synchronize_stream(*stream) : driver_.synchronize_context(); });
  }

  double time(const std::function<void()>& work, Stream stream) override {
    Owned start(context_, driver_.destroy_event);
    Owned end(context_, driver_.destroy_event);
    context_.run("make an event", [&] { return driver_.create_event(&start.handle, 0); });
    context_.run("make an event", [&] { return driver_.create_event(&end.handle, 0); });
    context_.run("record an event", [&] { return driver_.record_event(start.handle, stream); });
    work();
    context_.run("record an event", [&] { return driver_.record_event(end.handle, stream); });
    context_.run("finish the work queued", [&] { return driver_.synchronize_event(end.handle); });
    float milliseconds = 0;
    context_.run("read a timer", [&] { return driver_.elapsed_milliseconds(&milliseconds, start.handle, end.handle); });
    return milliseconds * 1000.0;
  }

 private:
  Context context_;
  const Driver& driver_;
};

/// The driver's handle for each GPU.
std::vector<int> find_gpus(const Driver& driver) {
  int count = 0;
  driver.check(driver.device_count(&count), "count the GPUs");
  if (count == 0) throw support::UserError("its driver finds no GPU");
  std::vector<int> gpus(count);
  for (int index = 0; index < count; ++index) driver.check(driver.get_device(&gpus[index], index), "find a GPU");
  return gpus;
}

DeviceInfo describe_gpu(const Driver& driver, int gpu, int index) {
  std::array<char, 256> name = {};
  int major = 0;
  int minor = 0;
  driver.check(driver.device_name(name.data(), name.size() - 1, gpu), "read a GPU's name");
  driver.check(driver.device_attribute(&major, kAttributeCapabilityMajor, gpu), "read a compute capability");
  driver.check(driver.device_attribute(&minor, kAttributeCapabilityMinor, gpu), "read a compute capability");
  return {.description = fmt::format("{}, compute capability {}.{}", name.data(), major, minor),
          .target = std::string(target_for(major, minor).value_or("")),
          .stage = codegen::Stage::Assembly,
          .index = index};
}

}  // namespace

std::optional<std::string_view> target_for(int major, int minor) {
  const int capability = (major * 10) + minor;
  std::optional<std::string_view> newest;
  for (const driver::Target& target : driver::kTargets) {
    if (target.family != driver::Family::Nvptx) continue;
    const int needed = std::stoi(std::string(target.name.substr(std::string_view("sm_").size())));
    // sm_90 is compiled as sm_90a, which no other GPU runs.
    if (needed == capability || (needed < capability && target.name != "sm_90")) newest = target.name;
  }
  return newest;
}

std::vector<DeviceInfo> list_devices(const OpenOptions& options) {
  const Driver driver(options.library);
  std::vector<DeviceInfo> found;
  for (const int gpu : find_gpus(driver)) found.push_back(describe_gpu(driver, gpu, static_cast<int>(found.size())));
  return found;
}

std::unique_ptr<Device> open_device(const OpenOptions& options) {
  const Driver driver(options.library);
  const std::vector<int> gpus = find_gpus(driver);
  Handle current = nullptr;
  std::optional<int> current_index;
  driver.check(driver.current_context(&current), "read the current context");
  if (current != nullptr) {
    int gpu = 0;
    driver.check(driver.context_device(&gpu), "read the current context's GPU");
    current_index = static_cast<int>(std::ranges::find(gpus, gpu) - gpus.begin());
  }
  const int index = options.index.value_or(current_index.value_or(0));
  if (std::cmp_greater_equal(index, gpus.size())) {
    throw support::UserError(fmt::format("the last GPU is cuda:{}", gpus.size() - 1));
  }
  DeviceInfo info = describe_gpu(driver, gpus[index], index);
  if (info.target.empty()) {
    throw support::UserError(fmt::format("the GPU ({}) is older than sm_75, the oldest target", info.description));
  }
  return std::make_unique<CudaDevice>(std::move(info), driver, gpus[index], current_index == index ? current : nullptr);
}

}  // namespace tilec::devices::cuda
