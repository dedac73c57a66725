#include "runtime/devices/hip/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <string>
#include <utility>

#include "driver/targets.h"
#include "runtime/devices/hip/driver.h"
#include "runtime/devices/inline_array.h"
#include "support/error.h"

namespace tilec::devices::hip {
namespace {

struct Gpu {
  /// Makes `call` with this GPU current, and returns its result or what kept it from being made.
  template <typename Call>
  Result within(const Call& call) const noexcept {
    int current = 0;
    if (const Result result = driver.current_device(&current); result != kSuccess) return result;
    if (current == index) return call();
    if (const Result result = driver.set_device(index); result != kSuccess) return result;
    const Result result = call();
    driver.set_device(current);
    return result;
  }

  template <typename Call>
  void run(std::string_view doing, const Call& call) const {
    driver.check(within(call), doing);
  }

  Driver driver;
  int index = 0;
};

/// Owns a module or an event.
class Owned {
 public:
  using Release = Result (*)(Handle);

  Owned(const Gpu& gpu, Release release) : gpu_(gpu), release_(release) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle != nullptr) gpu_.within([&] { return release_(handle); });
  }

  Handle handle = nullptr;

 private:
  const Gpu& gpu_;
  Release release_;
};

class Kernel final : public LoadedKernel {
 public:
  Kernel(const Gpu& gpu, const Binary& binary)
      : gpu_(gpu),
        code_(binary.code),
        module_(gpu, gpu.driver.unload_module),
        launching_(fmt::format("launch '{}'", binary.resources.name)),
        threads_(static_cast<unsigned>(binary.resources.threads)),
        shared_bytes_(static_cast<unsigned>(binary.resources.shared_bytes)) {
    const std::string& name = binary.resources.name;
    gpu.run(fmt::format("load '{}'", name), [&] { return gpu.driver.load_module(&module_.handle, code_.data()); });
    gpu.run(fmt::format("find '{}' in its module", name),
            [&] { return gpu.driver.get_function(&function_, module_.handle, name.c_str()); });
  }
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  // The runtime does not promise that unloading waits for launches still queued.
  ~Kernel() override { gpu_.within(gpu_.driver.synchronize_device); }

  void launch(const Launch& launch) const override {
    // The hardware counts a grid in threads, in 32 bits, and some runtimes let that wrap.
    const std::uint32_t most_programs = std::numeric_limits<std::uint32_t>::max() / threads_;
    if (launch.grid[0] > most_programs) {
      throw support::UserError(
          fmt::format("hip: cannot {}: with {} threads in a program, axis 0 of the grid is at most {}", launching_,
                      threads_, most_programs));
    }
    InlineArray<void*> parameters(launch.arguments.size());
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      parameters[i] = const_cast<std::uint64_t*>(&launch.arguments[i]);
    }
    gpu_.run(launching_, [&] {
      return gpu_.driver.launch(function_, launch.grid[0], launch.grid[1], launch.grid[2], threads_, 1, 1,
                                shared_bytes_, launch.stream, parameters.span().data(), nullptr);
    });
  }

  std::int64_t spilled_bytes() const override {
    int bytes = 0;
    gpu_.run("read a kernel's use of local memory",
             [&] { return gpu_.driver.function_attribute(&bytes, kFunctionLocalBytes, function_); });
    return bytes;
  }

 private:
  const Gpu& gpu_;
  /// The runtime may go on reading the image after it has loaded it.
  std::string code_;
  Owned module_;
  Handle function_ = nullptr;
  std::string launching_;
  unsigned threads_;
  unsigned shared_bytes_;
};

class HipDevice final : public Device {
 public:
  HipDevice(const DeviceInfo& info, const Driver& driver)
      : Device(info), gpu_{driver, info.index}, driver_(gpu_.driver) {}

  std::unique_ptr<LoadedKernel> load(const Binary& binary) override { return std::make_unique<Kernel>(gpu_, binary); }

  Address allocate(std::size_t bytes) override {
    const std::size_t size = std::max<std::size_t>(bytes, 1);
    void* memory = nullptr;
    gpu_.run(fmt::format("allocate {} bytes", bytes), [&] { return driver_.allocate(&memory, size); });
    try {
      gpu_.run("clear a buffer", [&] { return driver_.fill(memory, 0, size); });
      // The fill is queued on the default stream, for which a non-blocking stream does not wait.
      synchronize(Stream{});
    } catch (const support::UserError&) {
      free(std::bit_cast<Address>(memory), bytes);
      throw;
    }
    return std::bit_cast<Address>(memory);
  }

  void free(Address address, std::size_t /*bytes*/) noexcept override {
    gpu_.within([&] { return driver_.free(std::bit_cast<void*>(address)); });
  }

  void write(Address to, std::span<const std::byte> from, Stream stream) override {
    if (!from.empty()) {
      gpu_.run("copy to the GPU",
               [&] { return driver_.copy(std::bit_cast<void*>(to), from.data(), from.size(), kCopyToDevice, stream); });
    }
    synchronize(stream);
  }

  void read(std::span<std::byte> to, Address from, Stream stream) override {
    if (!to.empty()) {
      gpu_.run("copy from the GPU",
               [&] { return driver_.copy(to.data(), std::bit_cast<void*>(from), to.size(), kCopyToHost, stream); });
    }
    synchronize(stream);
  }

  void synchronize(std::optional<Stream> stream) override {
    gpu_.run("finish the work queued",
             [&] { return stream ? driver_.synchronize_stream(*stream) : driver_.synchronize_device(); });
  }

  double time(const std::function<void()>& work, Stream stream) override {
    Owned start(gpu_, driver_.destroy_event);
    Owned end(gpu_, driver_.destroy_event);
    gpu_.run("make an event", [&] { return driver_.create_event(&start.handle); });
    gpu_.run("make an event", [&] { return driver_.create_event(&end.handle); });
    gpu_.run("record an event", [&] { return driver_.record_event(start.handle, stream); });
    work();
    gpu_.run("record an event", [&] { return driver_.record_event(end.handle, stream); });
    gpu_.run("finish the work queued", [&] { return driver_.synchronize_event(end.handle); });
    float milliseconds = 0;
    gpu_.run("read a timer", [&] { return driver_.elapsed_milliseconds(&milliseconds, start.handle, end.handle); });
    return milliseconds * 1000.0;
  }

 private:
  Gpu gpu_;
  const Driver& driver_;
};

int count_gpus(const Driver& driver) {
  int count = 0;
  driver.check(driver.device_count(&count), "count the GPUs");
  if (count == 0) throw support::UserError("its driver finds no GPU");
  return count;
}

DeviceInfo describe_gpu(const Driver& driver, int index) {
  std::array<char, 256> name = {};
  driver.check(driver.device_name(name.data(), name.size() - 1, index), "read a GPU's name");
  const std::string architecture = driver.architecture(index);
  return {.description = fmt::format("{}, {}", name.data(), architecture),
          .target = driver::find_target(architecture) != nullptr ? architecture : "",
          .stage = codegen::Stage::Object,
          .index = index};
}

/// ROCm can be told to treat a GPU as its sibling with the same instructions.
std::string_view advice_for(std::string_view architecture) {
  if (architecture.starts_with("gfx110")) return "; HSA_OVERRIDE_GFX_VERSION=11.0.0 makes ROCm treat it as gfx1100";
  if (architecture.starts_with("gfx120")) return "; HSA_OVERRIDE_GFX_VERSION=12.0.1 makes ROCm treat it as gfx1201";
  return "";
}

}  // namespace

std::vector<DeviceInfo> list_devices(const OpenOptions& options) {
  const Driver driver(options.library);
  std::vector<DeviceInfo> found(count_gpus(driver));
  for (int index = 0; std::cmp_less(index, found.size()); ++index) found[index] = describe_gpu(driver, index);
  return found;
}

std::unique_ptr<Device> open_device(const OpenOptions& options) {
  const Driver driver(options.library);
  const int count = count_gpus(driver);
  int index = options.index.value_or(0);
  if (!options.index) driver.check(driver.current_device(&index), "read the current GPU");
  if (index >= count) throw support::UserError(fmt::format("the last GPU is hip:{}", count - 1));
  const DeviceInfo info = describe_gpu(driver, index);
  if (info.target.empty()) {
    throw support::UserError(fmt::format("the GPU ({}) is none of tilec's targets{}", info.description,
                                         advice_for(driver.architecture(index))));
  }
  return std::make_unique<HipDevice>(info, driver);
}

}  // namespace tilec::devices::hip
