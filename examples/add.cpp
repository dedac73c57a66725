// Adds two vectors on the best device present.

#include <tilec/tilec.h>

#include <cstddef>
#include <iostream>
#include <numeric>
#include <vector>

int main() try {
  const tilec::Device device = tilec::Device::open("auto");
  const tilec::Module module = tilec::Module::from_file(EXAMPLES_FOLDER "/add.tl");
  const tilec::Kernel add = module.kernel("add", device, {{"TILE", 256}});

  const std::size_t n = 1000;
  std::vector<float> host(n);
  std::iota(host.begin(), host.end(), 0.0F);
  const tilec::Buffer<float> x = device.upload(host);
  const tilec::Buffer<float> z = device.allocate<float>(n);

  add(x, x, z, n);

  const std::vector<float> result = z.download();
  std::cout << host.back() << " + " << host.back() << " = " << result.back() << " on " << device.name() << '\n';
  return result.back() == 2 * host.back() ? 0 : 1;
} catch (const tilec::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
