#!/usr/bin/env python3
"""Print the tables of docs/performance.md: a release build beside kustomize, in the same run.

Needs kustomize 5.8.1, helm, hyperfine and GNU time on PATH, and the shared suites beside the checkout.
"""

import argparse
import contextlib
import json
import os
import runpy
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
CORPUS = SHARED / "corpus/real"
RENDER = str(CHECKOUT / "target/release/render")
ROUNDS = 3

Command = list[str]


def output(command: Command) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def milliseconds(statistic: str, options: Command, *commands: Command) -> list[float]:
    with tempfile.NamedTemporaryFile("r") as report:
        timer = ["hyperfine", "--shell=none", "--ignore-failure", "--style=none", f"--export-json={report.name}"]
        output([*timer, *options, *map(shlex.join, commands)])
        return [result[statistic] * 1000 for result in json.load(report)["results"]]


def fastest(*commands: Command, rounds: int = ROUNDS) -> list[float]:
    """Milliseconds for each. They take turns, so that a busy moment does not fall on one alone."""
    results = [milliseconds("min", ["--min-runs=1", "--max-runs=100"], *commands) for _ in range(rounds)]
    return [min(turns) for turns in zip(*results)]


def peak_mib(command: Command) -> float:
    runs = (subprocess.run(["time", "--format=%M", *command], check=True, capture_output=True) for _ in range(5))
    return statistics.median(int(run.stderr.split()[-1]) for run in runs) / 1024


def row(work: str, ours: float, other: float, unit: str, ratio: float) -> None:
    print(f"| {work} | {ours:,.1f} {unit} | {other:,.1f} {unit} | {ratio:.2f} |", flush=True)


def speedup(work: str, tree: Path) -> float:
    ours, theirs = ([program, "build", str(tree)] for program in (RENDER, "kustomize"))
    if output(ours) != output(theirs):
        sys.exit(f"{work}: the output differs from kustomize's")
    own, other = fastest(ours, theirs)
    row(work, own, other, "ms", other / own)
    return other / own


def public_trees() -> list[Path]:
    return [CORPUS / name for name in runpy.run_path(str(SHARED / "bin/speed"))["TREES"]]


def label(tree: Path) -> str:
    parts = tree.relative_to(CORPUS).parts
    return parts[2] if parts[0] == "kubeflow-manifests" else parts[0]


def fleet(scratch: Path, resources: int) -> Path:
    out = scratch / f"fleet-{resources}"
    output([str(SHARED / "bin/make-tree"), str(out), "--apps", str(resources // 4)])
    # Or the kernel would write its many files out while they are timed.
    os.sync()
    return out / "overlay"


def trees(scratch: Path) -> None:
    mean = statistics.geometric_mean([speedup(label(tree), tree) for tree in public_trees()])
    print(f"| Geometric mean of those ten | | | {mean:.2f} |")
    speedup("Fleet of 1,000 resources", fleet(scratch, 1000))


def large(scratch: Path) -> None:
    documents = output([RENDER, "build", str(public_trees()[7])]).decode().split("\n---\n")
    definitions = [document for document in documents if "\nkind: CustomResourceDefinition\n" in document]
    inputs.large_file(scratch / "large", "\n---\n".join(definitions), 12_000_000)
    speedup("One file of 12 MB of CRDs", scratch / "large")


def parsers(_: Path) -> None:
    files = [str(path) for path in sorted((SHARED / "corpus").rglob("*.y*ml")) if path.is_file()]
    cargo = ["cargo", "run", "--quiet", "--locked", "--release", "--features", "fuzzing", "--example", "parsers"]
    subprocess.run([*cargo, "--", *files], cwd=CHECKOUT, check=True)


def policies(scratch: Path) -> None:
    top, count = scratch / "policies", 200
    inputs.workloads_under_50_policies(top, count)
    inputs.write(top / "kustomization.yaml", {"resources": ["all.yaml"]})
    ours = [RENDER, "check", "--strict", str(top)]
    output(ours)
    own, other = fastest(ours, ["kustomize", "build", str(top)])
    row(f"`check` of {count} workloads under 50 policies, beside only building them", own, other, "ms", other / own)


def memory(_: Path) -> None:
    for tree in sorted(public_trees(), key=lambda tree: len(output([RENDER, "build", str(tree)])))[-3:]:
        own, other = (peak_mib([program, "build", str(tree)]) for program in (RENDER, "kustomize"))
        row(f"Peak memory, {label(tree)}", own, other, "MiB", own / other)


def start(_: Path) -> None:
    own, other = fastest([RENDER, "--overlay", "nodeport"], ["/bin/true"], rounds=10)
    row("`render --overlay nodeport`, beside `/bin/true`", own, other, "ms", own / other)


def after_pause(_: Path) -> None:
    """A virtual machine may give free memory back to its host, and a huge page is then slow to get."""
    for work in (["--overlay", "nodeport"], ["build", str(public_trees()[7])]):
        commands = [["env", f"MIMALLOC_ALLOW_THP={allowed}", RENDER, *work] for allowed in (1, 0)]
        own, other = milliseconds("median", ["--runs=9", "--prepare=sleep 3"], *commands)
        name = label(Path(work[1])) if work[0] == "build" else "`render --overlay nodeport`"
        row(f"{name} after a pause, beside itself without huge pages", own, other, "ms", own / other)


def check(_: Path) -> None:
    top = CORPUS / "redhat-cop-gitops-catalog"
    directories = sorted({str(path.parent) for path in top.rglob("kustomization.y*ml")})
    loop = ["sh", "-c", 'for directory; do kustomize build "$directory"; done', "sh", *directories]
    own, other = fastest([RENDER, "check", str(top)], loop)
    work = f"`check` of {len(directories)} kustomizations, beside a loop"
    row(work, own, other, "ms", other / own)


def charts(scratch: Path) -> None:
    top, cache, count = scratch / "charts", str(scratch / "cache"), 40
    cached = ["env", f"XDG_CACHE_HOME={cache}", RENDER, *inputs.helm_releases(top, count)]
    output(["helm", "create", str(top / "chart")])
    first = ["sh", "-c", 'rm -rf "$0" && "$@"', cache, *cached]
    if output(first).strip() or len(list(Path(cache).glob("render/helm/*"))) < count:
        sys.exit("the releases were not all rendered, or have findings")
    each = 'for at; do helm template "a$at" "$0" --set "replicaCount=$at"; done'
    loop = ["sh", "-c", each, str(top / "chart"), *map(str, range(count))]
    cold, warm, other = fastest(first, cached, loop)
    row(f"`check` of {count} HelmReleases, beside a loop of `helm template`", cold, other, "ms", other / cold)
    row("The same again, beside its first run", warm, cold, "ms", cold / warm)


def growth(scratch: Path) -> None:
    fleets = [[RENDER, "build", str(fleet(scratch, size))] for size in (20000, 2000)]
    more, fewer = map(peak_mib, fleets)
    row("Memory, fleet: 20,000 beside 2,000", more, fewer, "MiB", more / fewer)
    pairs = {"Fleet: 20,000 beside 2,000": fleets}
    # Neither of these fits in the processor's cache.
    pairs["Fleet: 100,000 beside 10,000"] = [[RENDER, "build", str(fleet(scratch, size))] for size in (100000, 10000)]
    for writer, size in inputs.GROWING:
        work = (
            f"{writer.__name__.replace('_', ' ').capitalize().replace('Json', 'JSON')}: {size * 10:,} beside {size:,}"
        )
        pairs[work] = [[RENDER, *writer(scratch / f"{writer.__name__}-{n}", n)] for n in (size * 10, size)]
    for work, commands in pairs.items():
        output(commands[0])
        more, fewer = fastest(*commands)
        row(work, more, fewer, "ms", more / fewer)
        if work.startswith("Flux"):
            more, fewer = map(peak_mib, commands)
            row(f"Memory, {work}", more, fewer, "MiB", more / fewer)


def main() -> None:
    tables = {
        "| Speed-up | render | Peer | Ratio |": (trees, large, check, charts, policies, parsers),
        "| Cost | render | Peer | Ratio |": (memory, start, after_pause),
        "| Ten times the input | Large | Small | Ratio |": (growth,),
    }
    names = [part.__name__ for parts in tables.values() for part in parts]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=names, help="run just this part; repeatable")
    chosen = parser.parse_args().only or names
    subprocess.run(["cargo", "build", "--quiet", "--locked", "--release"], cwd=CHECKOUT, check=True)
    # In the checkout, the catalogue would be read from disk, and `check` would refuse bases outside it.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for heading, parts in tables.items():
            print(f"\n{heading}\n|---|--:|--:|--:|", flush=True)
            for part in parts:
                if part.__name__ in chosen:
                    part(Path(scratch))


if __name__ == "__main__":
    main()
