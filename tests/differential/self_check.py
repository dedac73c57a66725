#!/usr/bin/env python3
"""Checks the tester itself: given a compiler that gets `min` wrong, it must object, and shrink the kernel."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
from devices import Trial
from generator.blocks import generate
from model.elements import Undefined
from model.kernel import Kernel
from shrinker import shrink

SEEDS = 30
LENGTH = 6


def fails_when_miscompiled(kernel: Kernel, tilec: Path, folder: Path) -> bool:
    try:
        trial = Trial(kernel.trimmed(), folder)
    except Undefined:
        return False
    source = folder / "kernel.tl"
    source.write_text("#define min(a, b) max(a, b)\n" + source.read_text())
    failure = trial.run(tilec, "interp")
    return failure is not None and failure.kind == "wrong result"


def check(tilec: Path, folder: Path) -> None:
    kernels = (generate(seed, LENGTH) for seed in range(SEEDS))
    kernel = next((each for each in kernels if fails_when_miscompiled(each, tilec, folder)), None)
    assert kernel, "the wrong results went unnoticed"
    small = shrink(kernel, lambda candidate: fails_when_miscompiled(candidate, tilec, folder)).trimmed()
    print(small.source())
    assert "min(" in small.source()
    assert len(small.source()) < len(kernel.trimmed().source()) / 3
    assert Trial(small, folder).run(tilec, "interp") is None, "the shrunk kernel fails for another reason"


if __name__ == "__main__":
    np.seterr(all="ignore")
    with tempfile.TemporaryDirectory() as temporary:
        check(Path(sys.argv[1]).resolve(), Path(temporary))
