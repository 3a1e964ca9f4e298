#!/usr/bin/env python3
"""Write hot_functions.ld, which makes the linker put together the functions that short runs call.

Needs valgrind and nm on PATH, and the shared suites beside the checkout.
"""

import collections
import contextlib
import os
import re
import subprocess
import tempfile

from run import CHECKOUT, RENDER, Command, output, public_trees

HEADER = """/* Written by benches/hot_functions.py. A run maps only the parts of the binary that it touches, so it starts
   sooner and takes less memory if those lie together. A name that matches nothing does no harm. */
"""


def pattern(symbol: str) -> str:
    """Without the hash, which changes with the compiler. So it also matches a generic function's other instances."""
    return re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)


def function_sizes() -> dict[str, int]:
    rows = (line.split() for line in output(["nm", "--print-size", RENDER]).decode().splitlines())
    return {row[3]: int(row[1], 16) for row in rows if len(row) == 4 and row[2] in "tT"}


def called_by(arguments: Command) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        tracer = ["valgrind", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={profile.name}"]
        output([*tracer, RENDER, *arguments])
        return set(re.findall(r"^c?fn=\(\d+\) ([^\s']+)", profile.read(), re.MULTILINE))


def main() -> None:
    with_symbols = {**os.environ, "CARGO_PROFILE_RELEASE_STRIP": "false"}
    subprocess.run(["cargo", "build", "--quiet", "--locked", "--release"], cwd=CHECKOUT, env=with_symbols, check=True)
    sizes = function_sizes()
    matched_bytes: collections.Counter[str] = collections.Counter()
    for symbol, size in sizes.items():
        matched_bytes[pattern(symbol)] += size

    builds = [["build", str(tree)] for tree in public_trees()]
    patterns: dict[str, None] = {}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for runs in (builds[:1], builds[1:], [["--overlay", "nodeport"]]):
            called = set().union(*map(called_by, runs)) & sizes.keys()
            # What matches much more than was called goes last.
            for symbol in sorted(called, key=lambda one: (matched_bytes[pattern(one)] > 4 * sizes[one], one)):
                patterns.setdefault(pattern(symbol))
    rules = "".join(f"*(.text*.{one})\n" for one in patterns)
    script = HEADER + "SECTIONS { .text.together : {\n" + rules + "} } INSERT BEFORE .text;\n"
    (CHECKOUT / "hot_functions.ld").write_text(script)


if __name__ == "__main__":
    main()
