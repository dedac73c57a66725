#include <tilec/tilec.h>

#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  const int n = 1000;
  tilec::Device device = tilec::Device::open("auto");
  tilec::Module module = tilec::Module::from_file("add.tl");
  tilec::Kernel add = module.kernel("add", device, {{"TILE", 256}});

  std::vector<float> host(n, 1.0f);
  tilec::Buffer<float> x = device.upload(host), z = device.allocate<float>(n);
  add(x, x, z, n);
  add.launch({.grid = {4}}, x, x, z, n);
  std::vector<float> result = z.download();

  tilec::TunedKernel fast = module.autotune("add", device);
  tilec::Buffer<float> w = device.allocate<float>(n);
  fast(x, z, w, n);
  std::vector<float> tuned = w.download();
  std::printf("%g %g\n", std::accumulate(result.begin(), result.end(), 0.0),
              std::accumulate(tuned.begin(), tuned.end(), 0.0));
}
