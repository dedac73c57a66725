#include "stdlib/stdlib.h"

namespace tilec::stdlib {

namespace {

constexpr File kPrelude[] = {
    {
        "numbers.tl",
#include "numbers.tl.inc"
    },
    {
        "reductions.tl",
#include "reductions.tl.inc"
    },
    {
        "scans.tl",
#include "scans.tl.inc"
    },
    {
        "warp.tl",
#include "warp.tl.inc"
    },
    {
        "complex.tl",
#include "complex.tl.inc"
    },
    {
        "random.tl",
#include "random.tl.inc"
    },
    {
        "triton_c.tl",
#include "triton_c.tl.inc"
    },
};

constexpr File kHeaders[] = {
    {
        "cuda.tl",
#include "cuda.tl.inc"
    },
};

}  // namespace

std::span<const File> prelude() { return kPrelude; }
std::span<const File> headers() { return kHeaders; }

}  // namespace tilec::stdlib
