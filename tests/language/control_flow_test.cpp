// Random programs of loops, chains of `else if` and early exits, against a model that runs them as C would.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "tests/fixture/on_every_device.h"

namespace tilec::test {
namespace {

enum class Exit : std::uint8_t { None, Break, Continue, Return };
using State = std::array<std::uint32_t, 3>;

struct Piece {
  std::string text;
  std::function<Exit(State&)> run;
};

struct Condition {
  std::string text;
  std::function<bool(State&)> holds;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : engine_(seed) {}

  /// Its first variable is declared part of the way through, and read at its end.
  Piece block(int depth, bool in_loop) {
    std::vector<Piece> pieces(depth == 0 ? 20 : 1 + below(3));
    for (Piece& piece : pieces) piece = statement(depth + 1, in_loop);
    const unsigned declared_at = below(pieces.size());
    std::string text = "{\n";
    for (std::size_t k = 0; k < pieces.size(); ++k)
      text += (k == declared_at ? "uint held = v1;\n" : "") + pieces[k].text;
    return {text + "v0 += held;\n}\n", [=](State& state) {
              std::uint32_t held = 0;
              for (std::size_t k = 0; k < pieces.size(); ++k) {
                if (k == declared_at) held = state[1];
                if (const Exit exit = pieces[k].run(state); exit != Exit::None) return exit;
              }
              state[0] += held;
              return Exit::None;
            }};
  }

 private:
  unsigned below(std::size_t limit) { return engine_() % limit; }

  /// True about one time in `odds`. Some have a side effect.
  Condition condition(unsigned odds) {
    const unsigned a = below(3);
    if (below(3) == 0)
      return {fmt::format("++v{} % {} == 0", a, odds), [=](State& state) { return ++state[a] % odds == 0; }};
    const unsigned shift = below(20);
    return {fmt::format("(v{} >> {}) % {} == 0", a, shift, odds),
            [=](State& state) { return (state[a] >> shift) % odds == 0; }};
  }

  Piece statement(int depth, bool in_loop) {
    const unsigned kind = below(depth > 3 ? 2 : 4);
    if (kind == 1) return exit(in_loop);
    if (kind == 2) return choice(depth, in_loop);
    if (kind == 3) return loop(depth);
    const unsigned a = below(3);
    const unsigned b = below(3);
    return {fmt::format("v{0} = v{0} * 69069 + v{1} / 7 + 1;\n", a, b), [=](State& state) {
              state[a] = state[a] * 69069 + state[b] / 7 + 1;
              return Exit::None;
            }};
  }

  Piece exit(bool in_loop) {
    const auto exit = in_loop ? static_cast<Exit>(1 + below(3)) : Exit::Return;
    const Condition when = condition(exit == Exit::Return ? 23 : 3);
    const char* word = exit == Exit::Return ? "return v2" : exit == Exit::Break ? "break" : "continue";
    return {fmt::format("if ({}) {};\n", when.text, word),
            [=](State& state) { return when.holds(state) ? exit : Exit::None; }};
  }

  Piece choice(int depth, bool in_loop) {
    const unsigned count = below(4) == 0 ? 14 : 1 + below(2);
    std::vector<Condition> conditions;
    std::vector<Piece> arms;
    std::string text;
    for (unsigned k = 0; k < count; ++k) {
      conditions.push_back(condition(count + 1));
      arms.push_back(block(count > 2 ? 3 : depth, in_loop));
      text += fmt::format("{}if ({}) {}", k > 0 ? "else " : "", conditions[k].text, arms[k].text);
    }
    if (below(2) == 0) text += "else " + arms.emplace_back(block(depth, in_loop)).text;
    return {text, [=](State& state) {
              std::size_t taken = 0;
              while (taken < count && !conditions[taken].holds(state)) ++taken;
              return taken < arms.size() ? arms[taken].run(state) : Exit::None;
            }};
  }

  Piece loop(int depth) {
    const Piece body = block(depth, true);
    constexpr std::array kForms = {"{{ int n; for (n = 0; n < 3; n++) {} v2 += n; }}\n",
                                   "{{ int n = 0; do {} while (++n < 3); v2 += n; }}\n",
                                   "{{ int n = -1; while (++n < 3) {} v2 += n; }}\n"};
    return {fmt::format(fmt::runtime(kForms[below(3)]), body.text), [=](State& state) {
              std::uint32_t n = 0;
              for (; n < 3; ++n) {
                const Exit exit = body.run(state);
                if (exit == Exit::Return) return exit;
                if (exit == Exit::Break) break;
              }
              state[2] += n;
              return Exit::None;
            }};
  }

  std::mt19937 engine_;
};

// The front end gives every device the same IR, so the reference device is enough.
class ControlFlow : public OnEveryDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, ControlFlow, testing::Values("interp"), test_name);

TEST_P(ControlFlow, RandomProgramsRunAsInC) {
  constexpr int kInputs = 16;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Piece program = Generator(seed).block(0, false);
    std::vector<std::uint32_t> want;
    for (std::uint32_t input = 0; input < kInputs; ++input) {
      State state = {input, input * 7919, seed};
      const std::uint32_t result = program.run(state) == Exit::Return ? state[2] : 12345;
      want.insert(want.end(), {state[0], state[1], state[2], result});
    }
    const std::string source = fmt::format(R"(
uint f(uint& v0, uint& v1, uint& v2) {{ {} return 12345; }}
kernel void k(uint* O) {{
  for (uint input = 0; input < {}; input++, O += 4) {{
    uint a = input, b = input * 7919, c = {};
    O[3] = f(a, b, c);
    O[0] = a, O[1] = b, O[2] = c;
  }}
}})",
                                           program.text, kInputs, seed);
    ASSERT_EQ(run(source, std::vector<std::uint32_t>(want.size())), want) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tilec::test
