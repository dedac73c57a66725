#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <iterator>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tests/fixture/on_every_device.h"

namespace tilec::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

TILEC_TEST_ON_EVERY_DEVICE(Example);

Kernel load(const std::string& name, const Device& device, const ModuleOptions& options = {}) {
  return Module::from_file(EXAMPLES_FOLDER "/" + name + ".tl", options).kernel(name, device);
}

template <typename T>
std::vector<double> widened(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

TEST_P(Example, AddTakesAnyLength) {
  const Kernel add = load("add", device);
  for (const std::size_t n : {0, 1, 1023, 2048, 2501}) {
    const auto x = random_values<float>(n, 1);
    const auto y = random_values<float>(n, 2);
    std::vector<float> wanted(n);
    for (std::size_t i = 0; i < n; ++i) wanted[i] = x[i] + y[i];
    const Buffer<float> z = device.allocate<float>(n);
    add(device.upload(x), device.upload(y), z, n);
    EXPECT_EQ(z.download(), wanted) << n;
  }
}

TEST_P(Example, SoftmaxTakesRowsLongerThanATile) {
  const Kernel softmax = load("softmax", device);
  const std::size_t m = 3;
  for (const std::size_t n : {7, 2064, 2500}) {
    auto x = random_values<float>(m * n);
    // A first tile with nothing in it, and a late element that would overflow exp.
    std::fill_n(x.begin(), std::min<std::size_t>(n - 1, 1024), -std::numeric_limits<float>::infinity());
    x.back() = 200;
    std::vector<double> wanted;
    for (std::size_t row = 0; row < m; ++row) {
      const std::span<const float> values = std::span(x).subspan(row * n, n);
      double total = 0;
      for (const double value : values) total += std::exp(value);
      for (const double value : values) wanted.push_back(std::exp(value) / total);
    }
    const Buffer<float> y = device.allocate<float>(m * n);
    softmax(device.upload(x), y, m, n);
    EXPECT_THAT(widened(y.download()), Pointwise(DoubleNear(1e-6), wanted)) << n;
  }
}

TEST_P(Example, LayernormTakesRowsLongerThanATile) {
  const Kernel layernorm = load("layernorm", device);
  const std::size_t m = 3;
  const double eps = 1e-5;
  for (const std::size_t n : {7, 2064, 2500}) {
    const auto x = random_values<float>(m * n, 1);
    const auto w = random_values<float>(n, 2);
    const auto b = random_values<float>(n, 3);
    std::vector<double> wanted;
    for (std::size_t row = 0; row < m; ++row) {
      const std::span<const float> values = std::span(x).subspan(row * n, n);
      double mean = 0;
      double variance = 0;
      for (const double value : values) mean += value / n;
      for (const double value : values) variance += (value - mean) * (value - mean) / n;
      for (std::size_t i = 0; i < n; ++i)
        wanted.push_back(((values[i] - mean) / std::sqrt(variance + eps) * w[i]) + b[i]);
    }
    const Buffer<float> y = device.allocate<float>(m * n);
    layernorm(device.upload(x), device.upload(w), device.upload(b), y, m, n, eps);
    EXPECT_THAT(widened(y.download()), Pointwise(DoubleNear(1e-5), wanted)) << n;
  }
}

TEST_P(Example, TransposeTakesAnyShape) {
  const Kernel transpose = load("transpose", device);
  for (const auto& [m, n] : {std::pair{70, 131}, {80, 128}}) {
    const auto x = iota<float>(m * n);
    std::vector<float> wanted(x.size());
    for (int i = 0; i < m * n; ++i) wanted[(i % n * m) + (i / n)] = x[i];
    const Buffer<float> y = device.allocate<float>(x.size());
    transpose(device.upload(x), y, m, n);
    EXPECT_EQ(y.download(), wanted) << m << " by " << n;
  }
}

template <typename T>
void expect_product(const Kernel& matmul, const Device& device, int m, int n, int k, double tolerance) {
  const auto a = random_values<T>(m * k, 1);
  const auto b = random_values<T>(k * n, 2);
  const std::vector<double> left = widened(a);
  const std::vector<double> right = widened(b);
  std::vector<double> wanted(m * n);
  for (int i = 0; i < m * n; ++i) {
    for (int step = 0; step < k; ++step) wanted[i] += left[(i / n * k) + step] * right[(step * n) + (i % n)];
  }
  const Buffer<T> c = device.allocate<T>(m * n);
  matmul(device.upload(a), device.upload(b), c, m, n, k);
  EXPECT_THAT(widened(c.download()), Pointwise(DoubleNear(tolerance), wanted)) << m << ", " << n << ", " << k;
}

TEST_P(Example, MatmulOfHalvesTakesAnyShape) {
  const Kernel matmul = load("matmul", device);
  expect_product<Half>(matmul, device, 130, 48, 80, 1e-2);
  expect_product<Half>(matmul, device, 37, 131, 45, 1e-2);
}

TEST_P(Example, MatmulOfFloatsKeepsFullPrecision) {
  expect_product<float>(load("matmul", device, {.defines = {{"TYPE", "float"}}}), device, 37, 131, 45, 1e-5);
}

TEST_P(Example, RadixPassOrdersEachRunByItsDigitAndIsStable) {
  std::mt19937 engine(1);
  std::vector<unsigned> keys(301);
  for (unsigned& key : keys) key = engine();
  std::vector<unsigned> wanted;
  for (std::size_t first = 0; first < keys.size(); first += 32) {
    const auto run = std::span(keys).subspan(first, std::min<std::size_t>(32, keys.size() - first));
    for (unsigned digit = 0; digit < 16; ++digit) {
      std::ranges::copy_if(run, std::back_inserter(wanted), [&](unsigned key) { return (key >> 12 & 15) == digit; });
    }
  }
  const Buffer<unsigned> sorted = device.allocate<unsigned>(keys.size());
  load("radix_pass", device)(device.upload(keys), sorted, keys.size(), 12);
  EXPECT_EQ(sorted.download(), wanted);
}

TEST_P(Example, PrefixSumRunsAcrossPrograms) {
  std::vector<int> x = iota<int>(9001);
  for (int& value : x) value = (value * value % 201) - 100;
  std::vector<int> wanted(x.size());
  std::inclusive_scan(x.begin(), x.end(), wanted.begin());
  const Buffer<int> y = device.allocate<int>(x.size());
  load("prefix_sum", device)(device.upload(x), y, device.allocate<int>(1), device.allocate<unsigned long>(9), x.size());
  EXPECT_EQ(y.download(), wanted);
}

TEST_P(Example, FftMatchesTheDefinition) {
  const int rows = 9;
  const int points = 32;
  const auto parts = random_values<float>(2 * rows * points);
  std::vector<std::complex<float>> x;
  for (std::size_t i = 0; i < parts.size(); i += 2) x.emplace_back(parts[i], parts[i + 1]);
  const auto y = device.allocate<std::complex<float>>(x.size());
  load("fft", device)(device.upload(x), y, rows);
  const auto got = y.download();
  for (int i = 0; i < rows * points; ++i) {
    std::complex<double> wanted = 0;
    for (int n = 0; n < points; ++n) {
      wanted += std::complex<double>(x[i - (i % points) + n]) * std::polar(1.0, -2 * std::numbers::pi * i * n / points);
    }
    EXPECT_LT(std::abs(std::complex<double>(got[i]) - wanted), 1e-5) << i;
  }
}

}  // namespace
}  // namespace tilec::test
