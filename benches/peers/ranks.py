"""Times two ranks of one thread beside one process of two threads, at the large sizes. Run it from foehn's root."""

import argparse
import filecmp
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from race import FASTEST
from run import case_files

RUNNER = "target/release/workload"
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader -n 2"


def median_ms(workload: str, ranks: int, output: Path, seconds: float) -> float:
    command = [RUNNER, workload, str(case_files(workload, "large")[0]), str(output), "--seconds", str(seconds)]
    if ranks > 1:
        command = [*MPIRUN.split(), *command, "--target", "mpi"]
    environment = os.environ | {"RAYON_NUM_THREADS": str(2 // ranks)}
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=environment)
    return float(json.loads(done.stdout)["median_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(FASTEST), help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="each side keeps its best median")
    parser.add_argument("--seconds", type=float, default=0.5, help="time spent sampling in each round")
    args = parser.parse_args()
    ratios = []
    print("| workload | two threads, ms | two ranks, ms | ratio |\n|---|--:|--:|--:|")
    for workload in args.workloads:
        with tempfile.TemporaryDirectory() as folder:
            outputs = {ranks: Path(folder) / f"{ranks}.npz" for ranks in (1, 2)}
            rounds = [
                [median_ms(workload, *side, args.seconds) for side in outputs.items()] for _ in range(args.rounds)
            ]
            if not filecmp.cmp(outputs[1], outputs[2], shallow=False):
                sys.exit(f"{workload} has other bits on two ranks")
        threads, ranks = map(min, zip(*rounds, strict=True))
        ratios.append(ranks / threads)
        print(f"| {workload} | {threads:.3g} | {ranks:.3g} | {ratios[-1]:.2f} |", flush=True)
    print(f"\ngeometric mean {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
