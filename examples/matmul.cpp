// Multiplies two matrices, checks every element of the product, and times it.
//
//     matmul [DEVICE]

#include <tilec/tilec.h>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace {

struct Sizes {
  std::size_t m;
  std::size_t n;
  std::size_t k;
};

template <typename T>
std::vector<T> random_matrix(std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<T> matrix(count);
  for (T& element : matrix) element = uniform(engine);
  return matrix;
}

std::vector<double> multiply_on_host(const std::vector<float>& a, const std::vector<float>& b, Sizes sizes) {
  std::vector<double> c(sizes.m * sizes.n);
  for (std::size_t m = 0; m < sizes.m; ++m) {
    for (std::size_t k = 0; k < sizes.k; ++k) {
      const double factor = a[(m * sizes.k) + k];
      for (std::size_t n = 0; n < sizes.n; ++n) c[(m * sizes.n) + n] += factor * b[(k * sizes.n) + n];
    }
  }
  return c;
}

/// `tolerance` is relative to the size of an element, or to 1 if that is more.
template <typename T>
bool multiply(const tilec::Device& device, const std::string& type, Sizes sizes, double tolerance) {
  const tilec::Module module = tilec::Module::from_file(EXAMPLES_FOLDER "/matmul.tl", {.defines = {{"TYPE", type}}});
  const tilec::Kernel matmul = module.kernel("matmul", device);

  const std::vector<T> host_a = random_matrix<T>(sizes.m * sizes.k, 1);
  const std::vector<T> host_b = random_matrix<T>(sizes.k * sizes.n, 2);
  const tilec::Buffer<T> a = device.upload(host_a);
  const tilec::Buffer<T> b = device.upload(host_b);
  const tilec::Buffer<T> c = device.allocate<T>(sizes.m * sizes.n);
  const auto launch = [&] { matmul(a, b, c, sizes.m, sizes.n, sizes.k); };
  launch();

  const std::vector<T> got = c.download();
  const std::vector<double> wanted =
      multiply_on_host({host_a.begin(), host_a.end()}, {host_b.begin(), host_b.end()}, sizes);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!(std::abs(got[i] - wanted[i]) <= tolerance * std::fmax(std::abs(wanted[i]), 1))) ++wrong;
  }
  std::printf("matmul of %zu x %zu by %zu x %zu, in %s, on %s (%s)\n", sizes.m, sizes.k, sizes.k, sizes.n, type.c_str(),
              device.name().c_str(), device.description().c_str());
  if (wrong > 0) {
    std::printf("WRONG: %zu of %zu elements differ from the host's\n", wrong, got.size());
    return false;
  }
  const double microseconds = device.measure(launch).median_us;
  std::printf("correct: all %zu elements match the host's\n%.1f us, %.4g GFLOP/s\n", got.size(), microseconds,
              2.0 * static_cast<double>(sizes.m * sizes.n * sizes.k) / microseconds / 1e3);
  return true;
}

}  // namespace

int main(int count, char** words) try {
  const tilec::Device device = tilec::Device::open(count > 1 ? words[1] : "auto");
  // The checking devices are far slower than the hardware.
  const bool checks = device.name() == "interp" || device.name().starts_with("sim:");
  const Sizes sizes = checks ? Sizes{100, 80, 48} : Sizes{1024, 1024, 1024};
  const bool is_right = device.name() == "cpu" ? multiply<float>(device, "float", sizes, 1e-3)
                                               : multiply<tilec::Half>(device, "half", sizes, 4e-3);
  return is_right ? 0 : 1;
} catch (const tilec::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
