#!/usr/bin/env python3
"""Times the simulator, with all its checks, on a 256 by 256 by 256 half matmul and an add of a million floats."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

# isort: split
from time_kernels import Failure, add, matmul, measure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilec", default="build/tilec")
    parser.add_argument("--targets", default="sm_80,gfx942", metavar="A,B")
    options = parser.parse_args()
    tilec = shutil.which(options.tilec) or parser.error(f"{options.tilec} is not an executable")
    try:
        for target in options.targets.split(","):
            for name, workload in ("matmul-256", matmul(256)), ("add-1M", add(1 << 20)):
                with tempfile.TemporaryDirectory() as folder:
                    print(f"sim:{target} {name}: {measure(workload, tilec, f'sim:{target}', Path(folder))}", flush=True)
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
