#!/usr/bin/env python3
"""Checks each kernel in kernels/ against NumPy on one device, then times it with its first listed configuration."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
KERNELS = Path(__file__).resolve().parent / "kernels"


@dataclass
class Workload:
    kernel: str
    arguments: dict[str, Array | float]
    output: str
    expected: Array
    tolerance: float
    """The largest error allowed, over the largest expected value."""
    flops: int = 0
    """0 for a kernel that memory bounds."""
    options: list[str] = field(default_factory=list)


def random(*shape: int, dtype: str = "float32", seed: int = 0) -> Array:
    return (np.random.default_rng([seed, *shape]).random(shape, np.float32) * 2 - 1).astype(dtype)


def softmax_rows(x: Array) -> Array:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def add(count: int) -> Workload:
    x, y = random(count), random(count, seed=1)
    return Workload("add", {"X": x, "Y": y, "Z": np.zeros_like(x), "N": count}, "Z", x + y, 0)


def by_rows(kernel: str, reference: Callable[[Array], Array], rows: int, columns: int) -> Workload:
    x = random(rows, columns)
    return Workload(kernel, {"X": x, "Y": np.zeros_like(x), "M": rows, "N": columns}, "Y", reference(x), 1e-5,
                    options=["--set", f"TILE={columns}"])


def layernorm(rows: int, columns: int) -> Workload:
    weight, bias, epsilon = random(columns), random(columns, seed=1), 1e-5

    def reference(x: Array) -> Array:
        normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon)
        return np.asarray(normal * weight + bias)

    workload = by_rows("layernorm", reference, rows, columns)
    workload.arguments.update(W=weight, B=bias, eps=epsilon)
    return workload


def transpose(size: int) -> Workload:
    x = random(size, size)
    return Workload("transpose", {"X": x, "Y": np.zeros_like(x), "M": size, "N": size}, "Y", x.T, 0)


def matmul(size: int) -> Workload:
    a, b = random(size, size, dtype="float16"), random(size, size, dtype="float16", seed=1)
    return Workload("matmul", {"A": a, "B": b, "C": np.zeros_like(a), "M": size, "N": size, "K": size}, "C",
                    a.astype("float32") @ b.astype("float32"), 2e-3, flops=2 * size**3)


def attention(heads: int, length: int, head: int) -> Workload:
    q, k, v = (random(heads, length, head, dtype="float16", seed=seed) for seed in range(3))
    scale = head**-0.5
    weights = softmax_rows(q.astype("float32") @ k.astype("float32").swapaxes(1, 2) * np.float32(scale))
    return Workload("attention", {"Q": q, "K": k, "V": v, "O": np.zeros_like(q), "H": heads, "L": length,
                                  "scale": scale}, "O", weights @ v.astype("float32"), 5e-3,
                    flops=4 * heads * length * length * head, options=["--set", f"HEAD={head}"])


# The most telling come first, in case time runs out.
WORKLOADS: dict[str, Callable[[], Workload]] = {
    "add-16M": partial(add, 1 << 24),
    "matmul-1024": partial(matmul, 1024),
    "softmax-16384x1024": partial(by_rows, "softmax", softmax_rows, 16384, 1024),
    "layernorm-4096x4096": partial(layernorm, 4096, 4096),
    "transpose-4096": partial(transpose, 4096),
    "cumsum-16384x1024": partial(by_rows, "cumsum", partial(np.cumsum, axis=1), 16384, 1024),
    "attention-32x1024x64": partial(attention, 32, 1024, 64),
    "matmul-4096": partial(matmul, 4096),
}


class Failure(Exception):
    """A kernel did not run, or gave a wrong result."""


def argument_words(workload: Workload, folder: Path) -> Iterator[str]:
    for name, value in workload.arguments.items():
        if isinstance(value, np.ndarray):
            np.save(folder / f"{name}.npy", value)
        yield f"--arg={name}={folder / f'{name}.npy' if isinstance(value, np.ndarray) else value}"


def output_of(*words: str) -> str:
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise Failure(f"exit {done.returncode}: {done.stderr[:1500]}")
    return done.stdout


def measure(workload: Workload, tilec: str, device: str, folder: Path) -> str:
    words = [str(KERNELS / f"{workload.kernel}.tl"), "--device", device, *workload.options,
             *argument_words(workload, folder)]
    output_of(tilec, "run", *words, "--out", f"{workload.output}={folder / 'result.npy'}")
    error = np.abs(np.load(folder / "result.npy") - workload.expected).max() / np.abs(workload.expected).max()
    if not error <= workload.tolerance:
        raise Failure(f"wrong result: the relative error is {error:.3g}")
    microseconds = json.loads(output_of(tilec, "bench", *words, "--json"))["median_us"]
    moved = sum(value.nbytes for value in workload.arguments.values() if isinstance(value, np.ndarray))
    amount, unit = (workload.flops, "GFLOP/s") if workload.flops else (moved, "GB/s")
    return f"{microseconds:.1f} us, {amount / microseconds / 1e3:.1f} {unit}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilec", default="build/tilec")
    parser.add_argument("--device", default="auto")
    parser.add_argument("-k", default="", metavar="TEXT", help="only workloads whose name contains this")
    options = parser.parse_args()
    tilec = shutil.which(options.tilec) or parser.error(f"{options.tilec} is not an executable")
    names = [name for name in WORKLOADS if options.k in name] or parser.error(f"choose from {', '.join(WORKLOADS)}")
    status = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            try:
                line = f"PASS {name}: {measure(WORKLOADS[name](), tilec, options.device, Path(folder))}"
            except Failure as failure:
                line, status = f"FAIL {name}: {failure}", 1
        print(line, flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
