#!/usr/bin/env python3
"""Shows that the time and memory of `tilec --emit ir` grow in step with the source.

Each kind of source is compiled at two sizes, the second ten times the first. The cost of an empty kernel is taken off
both, so a ratio near 10 is linear and one near 100 is quadratic.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

GROWTH = 10


def kernel(body: str, before: str = "") -> str:
    return f"{before}\nkernel void k(int* Y, int N) grid(1) {{\n{body}\n}}\n"


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(n) + "\n" for n in range(count))


SOURCES: dict[str, Callable[[int], str]] = {
    "statements": lambda size: kernel(
        "int v0 = N;\n" + lines(size, lambda n: f"int v{n + 1} = v{n} * 33 ^ {n};") + f"*Y = v{size};"),
    "one long sum": lambda size: kernel("*Y = N" + lines(size, lambda n: f" + (N ^ {n})") + ";"),
    "else if": lambda size: kernel(lines(size, lambda n: f"if (N == {n}) *Y = {n % 1009}; else") + "*Y = -1;"),
    "early returns": lambda size: kernel(lines(size, lambda n: f"if (N == {n}) return; Y[{n}] = N;")),
    "loops": lambda size: kernel(
        lines(size, lambda n: f"int v{n} = N; for (int i = 0; i < N; i++) v{n} += i; Y[{n}] = v{n};")),
    "masked tiles": lambda size: kernel(
        "int i[64] = 0 ... 64;\n" + lines(size, lambda n: f"@(i < N) Y[i + {n}] = Y[i] + 1;")),
    "functions": lambda size: kernel(
        lines(size, lambda n: f"N = f{n}(N);") + "*Y = N;",
        lines(size, lambda n: f"int f{n}(int v) {{ return v * v + {n}; }}")),
    "kernels": lambda size: lines(size, lambda n: f"kernel void k{n}(int* Y, int N) grid(1) {{ *Y = N + {n}; }}"),
    "macros": lambda size: kernel(
        lines(size, lambda n: f"N = M{n}(N);") + "*Y = N;",
        lines(size, lambda n: f"#define M{n}(v) ((v) * (v) + {n})")),
    "a table": lambda size: kernel(
        f"Y[0 ... {size * 10}] = TABLE;",
        f"const int TABLE[{size * 10}] = {{" + lines(size * 10, lambda n: f"{n * n % 1009},") + "};"),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def measure(tilec: Path, source: str, repeats: int) -> Cost:
    """The least processor time and peak memory of several runs."""
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "k.tl")
        path.write_text(source)
        # A child's peak starts from its parent's size, so GNU time, which is small, stands between.
        report = Path(folder, "peak")
        command = ["/usr/bin/time", "-f", "%M", "-o", str(report), str(tilec), str(path), "--emit", "ir", "--no-cache"]
        for _ in range(repeats):
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
                _, status, usage = os.wait4(child.pid, 0)
            if status != 0:
                sys.exit(f"tilec failed on:\n{source[:300]}")
            costs.append(Cost(usage.ru_utime + usage.ru_stime, int(report.read_text()) / 1024))
    return Cost(min(cost.seconds for cost in costs), min(cost.mebibytes for cost in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilec", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "tilec")
    parser.add_argument("--size", type=int, default=4000, help="lines, terms or functions in the smaller source")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    empty = measure(options.tilec, kernel(""), options.repeats)
    print(f"An empty kernel: {empty.seconds * 1000:.0f} ms, {empty.mebibytes:.0f} MiB. Past that:\n")
    print(f"| Source | KiB at {GROWTH}x | ms at 1x | ms at {GROWTH}x | Ratio | MiB at 1x | MiB at {GROWTH}x | Ratio |")
    print("|---" * 8 + "|")
    for name, make in SOURCES.items():
        texts = make(options.size), make(options.size * GROWTH)
        costs = [measure(options.tilec, text, options.repeats) for text in texts]
        row = f"| {name} | {len(texts[1]) // 1024} |"
        for small, large in ([(cost.seconds - empty.seconds) * 1000 for cost in costs],
                             [cost.mebibytes - empty.mebibytes for cost in costs]):
            row += f" {small:.0f} | {large:.0f} | {f'{large / small:.1f}' if small > 0 else '-'} |"
        print(row, flush=True)


if __name__ == "__main__":
    main()
