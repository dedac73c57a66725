#!/usr/bin/env python3
"""Runs the conformance cases against a tilec executable. Needs NumPy 1.24 or later."""

from __future__ import annotations

import argparse
import importlib
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True

from harness import CASES, Case, Skip, Tester  # noqa: E402, RUF100

ALL_DEVICES = "interp,cpu,sim:sm_80,sim:sm_90,sim:gfx942,sim:gfx1100"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="files in cases/, without .py (default: all)")
    parser.add_argument("--tilec", default="build/tilec")
    parser.add_argument("--devices", default=ALL_DEVICES)
    parser.add_argument("--cases", type=Path, default=Path(__file__).parent / "cases")
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases whose name contains this")
    parser.add_argument("--keep", action="store_true", help="keep the folders of failed cases")
    parser.add_argument("--per-device", action="store_true", help="only cases that depend on the device")
    parser.add_argument("--verbose", action="store_true", help="name the cases that pass or skip, too")
    return parser.parse_args()


def is_chosen(case: Case, options: argparse.Namespace) -> bool:
    return options.k in case.name and (case.per_device or not options.per_device)


def run_case(case: Case, device: str, tilec: str, options: argparse.Namespace) -> str:
    keep = options.keep
    folder = Path(tempfile.mkdtemp(prefix=f"{case.name}-"))
    try:
        case.body(Tester(tilec, device, folder, case.name))
        outcome = "passed"
    except Skip:
        outcome = "skipped"
    except Exception as failure:  # noqa: BLE001 (malformed output can raise anything; it fails this case only)
        outcome = "failed"
        place = f" in {folder}" if keep else ""
        print(f"FAIL {case.group}.{case.name} on {device}{place}: {failure}\n", end="", flush=True)
    if options.verbose and outcome != "failed":
        print(f"{outcome[:4].upper()} {case.group}.{case.name} on {device}\n", end="", flush=True)
    if not (keep and outcome == "failed"):
        shutil.rmtree(folder)
    return outcome


def main() -> int:
    options = parse_options()
    tilec = shutil.which(options.tilec)
    if tilec is None:
        sys.exit(f"{options.tilec} is not an executable; build first, or pass --tilec")
    sys.path.insert(0, str(options.cases))
    groups = options.groups or sorted(path.stem for path in options.cases.glob("[!_]*.py"))
    for group in groups:
        importlib.import_module(group)
    devices = options.devices.split(",")
    jobs = [(case, device) for case in CASES if case.group in groups and is_chosen(case, options)
            for device in (devices if case.per_device else devices[:1])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tally = Counter(pool.map(lambda job: run_case(*job, os.path.abspath(tilec), options), jobs))
    print(f"{tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    return 0 if tally["passed"] and not tally["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
