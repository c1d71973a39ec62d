"""Times foehn beside the fastest peer of each workload and prints the ratios. Run it from foehn's root."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

from run import HERE, case_files, error, load, read

FASTEST: dict[str, dict[str, list[str]]] = tomllib.loads((HERE / "fastest.toml").read_text())
RUNNER = ["cargo", "run", "--quiet", "--release", "--bin", "workload", "--"]


def wait_until_idle() -> None:
    """A busy core slows threaded peers a thousandfold, which would flatter foehn."""

    def ticks() -> tuple[int, int]:
        counts = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
        return counts[3] + counts[4], sum(counts)

    for _ in range(120):
        idle, total = ticks()
        time.sleep(0.5)
        idle_after, total_after = ticks()
        if idle_after - idle > 0.85 * (total_after - total):
            return
    sys.exit("The machine stayed busy for a minute, so the race would mean nothing.")


def json_lines(command: list[str]) -> list[dict[str, Any]]:
    wait_until_idle()
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def best_peer(workload: str, size: str, every: bool, seconds: float) -> dict[str, Any] | None:
    command = [sys.executable, "-B", str(HERE / "run.py"), workload, "--size", size, "--seconds", str(seconds)]
    if not every:
        command += [f"--peer={peer}" for peer in FASTEST[workload][size]]
    correct = [row for row in json_lines(command) if row["correct"]]
    return min(correct, key=lambda row: row["median_ms"], default=None)


def foehn_ms(workload: str, size: str, seconds: float) -> float | None:
    """None if the runner failed or gave a wrong answer."""
    inputs, expected = case_files(workload, size)
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder) / "out.npz"
        rows = json_lines([*RUNNER, workload, str(inputs), str(outputs), "--seconds", str(seconds)])
        if not rows or not error(read(outputs), read(expected)) <= load(workload, "problem").TOLERANCE:
            return None
    return float(rows[-1]["median_ms"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(FASTEST), help="default: all")
    parser.add_argument("--size", action="append", choices=["small", "large"])
    parser.add_argument("--every-peer", action="store_true", help="not only those in fastest.toml; much slower")
    parser.add_argument("--seconds", type=float, default=2.0, help="time spent sampling each contestant")
    args = parser.parse_args()
    for workload in args.workloads:
        if workload not in FASTEST:
            parser.error(f"there is no workload {workload}; there are {', '.join(FASTEST)}")
    ratios, failures = [], 0
    print(
        f"{os.cpu_count()} cores\n\n| workload | size | fastest peer | its ms | foehn ms | ratio |\n|---|---|---|--:|--:|--:|"
    )
    for workload in args.workloads:
        for size in args.size or ["small", "large"]:
            ours = foehn_ms(workload, size, args.seconds)
            peer = best_peer(workload, size, args.every_peer, args.seconds) if ours else None
            if ours is None or peer is None:
                failures += 1
                print(f"| {workload} | {size} | {'no peer ran' if ours else 'foehn failed or was wrong'} | | | |")
                continue
            ratios.append(peer["median_ms"] / ours)
            cells = f"{peer['peer']} | {peer['median_ms']:.4g} | {ours:.4g} | {ratios[-1]:.2f}"
            print(f"| {workload} | {size} | {cells} |", flush=True)
    summary = (
        f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}" if ratios else "no ratio"
    )
    print(f"\n{summary}, {failures} failed")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
