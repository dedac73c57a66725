#!/usr/bin/env python3
"""Runs random kernels on each device and compares the results with a model of the language, written in NumPy.

A seed always gives the same kernel. A failing kernel is shrunk, printed, and kept with its inputs and command line.
The exit status is 1 if any failed. Besides tilec's devices there is `compile:TARGET`, which only makes a binary.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from devices import Failure, Trial
from generator.blocks import generate
from model.elements import Undefined
from model.kernel import Kernel
from model.tree import walk
from shrinker import shrink

ROOT = Path(__file__).resolve().parents[2]
DEVICES = "interp,cpu,sim:sm_80,sim:sm_90,sim:gfx942,sim:gfx1100"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--tilec", type=lambda path: Path(path).resolve(), default=ROOT / "build/tilec", help="default: build/tilec")
    add("--devices", type=lambda names: names.split(","), default=DEVICES, help="default: %(default)s")
    add("--rotate", action="store_true", help="run each kernel on one of the devices, in turn")
    add("--seed", type=int, default=0, help="that of the first kernel; the others follow on (default: %(default)s)")
    add("--count", type=int, default=100, help="how many kernels (default: %(default)s)")
    add("--length", type=int, default=10, help="statements in a kernel's outermost block (default: %(default)s)")
    add("--shrink-seconds", type=float, default=60, help="the most to spend on one failure (default: %(default)s)")
    add(
        "--keep", type=Path, default=ROOT / "build/differential", help="where failures go (default: build/differential)"
    )
    add("--constructs", action="store_true", help="print how often each construct was used")
    add("--show", action="store_true", help="print the kernels instead of running them")
    options = parser.parse_args()
    if not options.show and not options.tilec.is_file():
        parser.error(f"{options.tilec} does not exist: build it, or pass --tilec")
    return options


def smallest(kernel: Kernel, device: str, failure: Failure, folder: Path, options: argparse.Namespace) -> Kernel:
    deadline = time.monotonic() + options.shrink_seconds

    def still_fails(candidate: Kernel) -> bool:
        if time.monotonic() > deadline:
            return False
        try:
            found = Trial(candidate.trimmed(), folder).run(options.tilec, device)
        except Undefined:
            return False
        return found is not None and found.kind == failure.kind

    return shrink(kernel, still_fails).trimmed()


def report(seed: int, kernel: Kernel, device: str, failure: Failure, options: argparse.Namespace) -> None:
    folder = options.keep / f"{seed}-{device.replace(':', '-')}"
    shutil.rmtree(folder, ignore_errors=True)
    trial = Trial(kernel, folder)
    trial.keep(options.tilec, device)
    print(f"FAILED: seed {seed} on {device}: {failure.kind}; kept in {folder}")
    if options.shrink_seconds > 0:
        failure = trial.run(options.tilec, device) or failure
        print(kernel.source())
    print(failure.report, flush=True)


def print_constructs(used: Counter[str]) -> None:
    cells = [f"{count:7} {name:32}" for name, count in sorted(used.items())]
    rows = -(-len(cells) // 3)
    for row in range(rows):
        print("".join(cells[row::rows]).rstrip())


def main() -> int:
    options = parse_options()
    np.seterr(all="ignore")
    used: Counter[str] = Counter()
    outcomes = {device: Counter[str]() for device in options.devices}
    for seed in range(options.seed, options.seed + options.count):
        whole = generate(seed, options.length)
        kernel = whole.trimmed()
        used.update(node.construct for node in walk(kernel.body))
        if options.show:
            print(f"// Seed {seed}\n{kernel.source()}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            trial, reported = Trial(kernel, Path(folder)), set()
            for device in [options.devices[seed % len(options.devices)]] if options.rotate else options.devices:
                failure = trial.run(options.tilec, device)
                outcomes[device]["right" if not failure else "too large" if failure.is_limit else "failed"] += 1
                if not failure or failure.is_limit:
                    continue
                if failure.kind in reported:
                    print(f"FAILED: seed {seed} on {device} too")
                    continue
                reported.add(failure.kind)
                report(
                    seed, smallest(whole, device, failure, Path(folder, "smaller"), options), device, failure, options
                )
    if options.constructs:
        print_constructs(used)
    for device, counts in outcomes.items() if not options.show else ():
        print(f"{device}: {counts['right']} right, {counts['failed']} failed, {counts['too large']} too large for it")
    return int(any(counts["failed"] for counts in outcomes.values()))


if __name__ == "__main__":
    sys.exit(main())
