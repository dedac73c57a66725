#!/usr/bin/env python3
"""Times examples/matmul.tl in float on the cpu device and NumPy's matmul in turn, and prints the ratio of speeds."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MATMUL = Path(__file__).resolve().parent.parent / "examples" / "matmul.tl"

# NumPy runs in a process of its own, as tilec does, so that neither's idle threads spin while the other is timed.
NUMPY_TIMER = """
import json, sys, timeit
import numpy as np
a, b, c = (np.load(f"{sys.argv[1]}/{name}.npy") for name in "ABC")
times = sorted(timeit.repeat(lambda: np.matmul(a, b, out=c), number=1, repeat=30))
print(json.dumps({"min_us": times[0] * 1e6, "median_us": times[len(times) // 2] * 1e6}))
"""


def output_of(*words: str) -> str:
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        sys.exit(f"{words[0]} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def check_result(tilec: str, words: list[str], folder: Path, m: int, n: int, k: int) -> None:
    """Writes the operands to the folder, and runs the kernel once on them."""
    import numpy as np  # noqa: PLC0415 (OpenBLAS reads the environment as it loads)

    random = np.random.default_rng(0)
    a, b = random.random((m, k), np.float32) - 0.5, random.random((k, n), np.float32) - 0.5
    for name, array in (("A", a), ("B", b), ("C", np.zeros((m, n), np.float32))):
        np.save(folder / f"{name}.npy", array)
    output_of(tilec, "run", *words, "--out", f"C={folder / 'result.npy'}")
    expected = a @ b
    error = np.abs(np.load(folder / "result.npy") - expected).max() / np.abs(expected).max()
    if not error < 1e-4:
        sys.exit(f"wrong result: the relative error is {error:.3g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilec", default="build/tilec")
    parser.add_argument("--size", type=int, nargs=3, default=[1024] * 3, metavar=("M", "N", "K"))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: every core")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="picks a tile size")
    options = parser.parse_args()
    tilec = shutil.which(options.tilec) or parser.error(f"{options.tilec} is not an executable")
    if min(options.threads, options.rounds, *options.size) < 1:
        parser.error("--size, --threads and --rounds take positive numbers")
    # These two would hold OpenBLAS to kernels and blocks meant for another processor.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(options.threads)

    m, n, k = options.size
    times: dict[str, list[dict[str, float]]] = {"tilec": [], "NumPy": []}
    with tempfile.TemporaryDirectory() as folder:
        words = [str(MATMUL), "--device=cpu", f"--threads={options.threads}", "-DTYPE=float",
                 *(f"--set={pick}" for pick in options.set), *(f"--arg={name}={folder}/{name}.npy" for name in "ABC"),
                 f"--arg=M={m}", f"--arg=N={n}", f"--arg=K={k}"]
        check_result(tilec, words, Path(folder), m, n, k)
        for _ in range(options.rounds):
            times["tilec"].append(json.loads(output_of(tilec, "bench", *words, "--json")))
            times["NumPy"].append(json.loads(output_of(sys.executable, "-c", NUMPY_TIMER, folder)))

    print(f"float matmul, {m} x {n} x {k}, threads: {options.threads}; the best of {options.rounds} rounds")
    for label, key in (("fastest run", "min_us"), ("median run", "median_us")):
        ours, theirs = (2 * m * n * k / min(run[key] for run in runs) / 1e3 for runs in times.values())
        print(f"{label}: tilec {ours:.1f} GFLOP/s, NumPy {theirs:.1f} GFLOP/s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
