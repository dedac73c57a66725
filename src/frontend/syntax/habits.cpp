#include "frontend/syntax/habits.h"

#include <algorithm>

#include "frontend/syntax/diagnostics.h"

namespace tilec::syntax {
namespace {

constexpr std::string_view kC = "C";
constexpr std::string_view kCpp = "C++";
constexpr std::string_view kCuda = "CUDA";
constexpr std::string_view kPython = "Python";

constexpr std::string_view kUseIf = "use 'if' and 'else if'";
constexpr std::string_view kAlwaysInlined = "leave it out: every function runs on the device, and is inlined";
constexpr std::string_view kUseCast = "write '(T)x' to convert, or 'bitcast<T>(x)' to keep the bits";
constexpr std::string_view kNoImports = "built-in functions need no import; '#include' reads other files";
constexpr std::string_view kKernelForm = "a kernel is written 'kernel void name(float* X, int N) { ... }'";

constexpr Habit kHabits[] = {
    {"case", kC, kUseIf},
    {"default", kC, kUseIf},
    {"switch", kC, kUseIf},
    {"goto", kC, "use a loop with 'break' or 'continue', or a function with 'return'"},
    {"enum", kC, "declare each value as a 'const int'"},
    {"union", kC, "'bitcast<T>(x)' reads a value's bits as another type"},
    {"extern", kC, "leave it out: a file is compiled by itself, and kernels keep their names as symbols", true},
    {"register", kC, "leave it out: the compiler places values", true},
    {"volatile", kC, "'atomic_load' and 'atomic_store' reach memory that other programs change", true},
    {"_Atomic", kC, "use 'atomic_add' and its kin on a plain pointer", true},
    {"_Alignas", kC, "'align(N)' promises a pointer's alignment"},
    {"_Alignof", kC, "each arithmetic type is aligned to its 'sizeof'"},
    {"_Complex", kC, "the library has the structs 'complex_float' and 'complex_double'", true},
    {"_Imaginary", kC, "the library has the structs 'complex_float' and 'complex_double'", true},
    {"_Generic", kC, "an 'auto' parameter takes any type"},
    {"_Noreturn", kC, "leave it out", true},
    {"_Thread_local", kC, "a local variable belongs to its program", true},

    {"class", kCpp, "a 'struct' holds data; functions stand outside it"},
    {"constexpr", kCpp, "a 'const' scalar with a constant initialiser is a constant", true},
    {"namespace", kCpp, "all of a file's names are in one scope"},
    {"template", kCpp, "an 'auto' parameter takes any type and shape; a 'tunable' constant is picked when compiling"},
    {"using", kCpp, "'typedef' names a type"},
    {"static_cast", kCpp, kUseCast},
    {"reinterpret_cast", kCpp, kUseCast},

    {"__device__", kCuda, kAlwaysInlined, true},
    {"__host__", kCuda, kAlwaysInlined, true},
    {"__forceinline__", kCuda, kAlwaysInlined, true},
    {"__inline__", kCuda, kAlwaysInlined, true},
    {"__noinline__", kCuda, kAlwaysInlined, true},
    {"__restrict", kCuda, "write 'restrict'", true},
    {"__restrict__", kCuda, "write 'restrict'", true},
    {"__shared__", kCuda, "declare a plain tile: the compiler decides what goes in shared memory", true},
    {"__launch_bounds__", kCuda, "the metaparameter 'NUM_WARPS' sets the number of threads"},

    {"and", kPython, "write '&&'"},
    {"or", kPython, "write '||'"},
    {"not", kPython, "write '!'"},
    {"elif", kPython, "write 'else if'"},
    {"in", kPython, "a loop is written 'for (int i = 0; i < n; i++)'"},
    {"def", kPython, kKernelForm},
    {"triton", kPython, kKernelForm},
    {"import", kPython, kNoImports},
    {"from", kPython, kNoImports},
};

}  // namespace

const Habit* find_habit(std::string_view word) {
  const Habit* found = std::ranges::find(kHabits, word, &Habit::word);
  return found == std::end(kHabits) ? nullptr : found;
}

void report_habit(const Habit& habit, const Token& token, support::Diagnostics& diagnostics) {
  diagnostics.report(diagnostic::kForeign, token.range(), habit.word, habit.origin)
      .note(diagnostic::kAdvice, habit.advice);
}

}  // namespace tilec::syntax
