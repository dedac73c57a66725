#!/usr/bin/env python3
"""Writes the fuzzers' first inputs and their dictionaries, from the project's own files."""

import argparse
import ast
import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MISTAKE = re.compile(r"«(.*?) ?→ ?(.*?)»")
KERNEL = "kernel void k(float* X, int* I, int N) {\n  int i[16] = 0 ... 16;\n  float x[16] = X[i], m[16, 8];\n  %s\n}\n"


def texts(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        for path in sorted(ROOT.glob(pattern)):
            yield path.read_text(encoding="utf-8")


def quoted_in_tests() -> Iterator[str]:
    """The strings of the conformance cases, the raw strings of the C++ tests, and the examples of the docs."""
    for text in texts("tests/conformance/cases/*.py"):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value
    for text in texts("tests/**/*.cpp"):
        yield from (found[2] for found in re.finditer(r'R"(\w*)\((.*?)\)\1"', text, re.DOTALL))
    for text in texts("docs/*.md"):
        yield from re.findall(r"^```\w*\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def is_ir(text: str) -> bool:
    return re.search(r"^\s*%\w+.* = ", text, re.MULTILINE) is not None


def sources() -> Iterator[bytes]:
    yield from (text.encode() for text in texts("bench/**/*.tl", "examples/**/*.tl", "src/**/*.tl"))
    for text in quoted_in_tests():
        if is_ir(text):
            continue
        if re.search(r"void \w+\(|#\s*(define|if)", text):
            yield MISTAKE.sub(r"\1", text).encode(errors="replace")
        elif "«" in text:
            yield from ((KERNEL % MISTAKE.sub(side, text)).encode() for side in (r"\1", r"\2"))
    yield (KERNEL % "").encode("utf-16")


def ir_texts() -> Iterator[bytes]:
    files = list(texts("tests/**/*.tir"))
    version = files[0].partition("\n")[0] + "\n"
    for text in [*files, *filter(is_ir, quoted_in_tests())]:
        yield (text if text.startswith(version) else version + text).encode()


def arrays() -> Iterator[bytes]:
    record = [("key", ">f4"), ("inner", [("é", "|u1"), ("", "|V1"), ("pair", "<i2", (2,))])]
    sizes = [("|b1", 1), (">u2", 2), ("<f4", 4), (">f8", 8), ("<c8", 8), ("|V3", 3), ("|S2", 2), ("<U2", 8),
             ("<M8[s]", 8), (record, 10)]
    for dtype, size in sizes:
        for version, shape in enumerate([(), (3,), (2, 3, 1)], 1):
            header = repr({"descr": dtype, "fortran_order": len(shape) > 1, "shape": shape}) + "\n"
            text = header.encode("utf-8" if version == 3 else "latin-1")
            length = len(text).to_bytes(2 if version == 1 else 4, "little")
            yield b"\x93NUMPY" + bytes([version, 0]) + length + text + bytes(range(size * math.prod(shape)))


def write(folder: Path, seeds: Iterable[bytes], words: Iterable[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)
    folder.with_suffix(".dict").write_text("".join(f'"{word}"\n' for word in sorted(set(words))))


def words_in(pattern: str, *files: str) -> list[str]:
    return [word for text in texts(*files) for word in re.findall(pattern, text)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets a folder NAME and a file NAME.dict for each fuzzer")
    folder = parser.parse_args().folder

    language = words_in(r'"([!#-\[\]-~]{1,24})"', "grammar/lexer.l", "src/frontend/**/*.cpp")
    language += words_in(r"(\w{3,24})\(", "src/stdlib/**/*.tl")
    for name in ("syntax", "source"):
        write(folder / name, sources(), language)
    write(folder / "ir", ir_texts(), words_in(r"\b[a-z_][a-z_0-9]{1,24}\b", "tests/**/*.tir"))
    write(folder / "npy", arrays(), words_in(r'"([\w<>|]{1,24})"', "tools/tilec/npy/*.cpp"))


if __name__ == "__main__":
    main()
