"""A workload's race: foehn on the GPU against its own bits on the CPU, then its time, then the peers'."""

import json
import os
import sys
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from jobs import Command, JobError, Jobs
from report import Row
from results import Results, Task
from run import HERE, HOME, READY, case_paths, variants

SECONDS = "0.5"


def last_row(output: str) -> Row:
    row: Row = json.loads([line for line in output.splitlines() if line.startswith('{"')][-1])
    return row


def copy_bandwidth(jobs: Jobs) -> Row:
    return last_row(jobs.run_alone([sys.executable, HOME / "gpu" / "bandwidth.py", SECONDS], PEERS_DEVICE="cuda"))


def require_same_bits(got: Path, want: Path) -> None:
    with np.load(got) as ours, np.load(want) as theirs:
        for name, expected in theirs.items():
            if not np.isfinite(expected).all():
                raise JobError(f"`{name}` blew up on the CPU, so equal bits would prove little")
            if wrong := np.count_nonzero(ours[name].view(np.uint64) != expected.view(np.uint64)):
                raise JobError(f"{wrong} elements of `{name}` differ from the CPU's")
    got.unlink()


def stored_bytes(file: Path) -> int:
    with zipfile.ZipFile(file) as archive:
        return sum(entry.file_size for entry in archive.infolist())


@dataclass(frozen=True)
class Contest:
    jobs: Jobs
    workload: str
    size: str

    def plan(self, results: Results, wanted: list[str]) -> tuple[Task, Task, list[Task]]:
        """The task that writes the case's files, then foehn's and the peers', which need them."""
        return (
            results.plan("case", self.workload, self.write_case),
            results.plan("foehn", self.workload, self.foehn),
            [
                results.plan("peers", f"{self.workload} {name}", partial(self.peer, name, environment))
                for name, environment in variants(self.workload, True, wanted)
            ],
        )

    def harness(self, *options: str) -> Command:
        return [sys.executable, HERE / "run.py", self.workload, "--size", self.size, *options]

    def runner(self, target: str, output: Path, *options: str) -> Command:
        inputs, _ = case_paths(self.workload, self.size)
        return [HOME / "workload", self.workload, inputs, output, "--target", target, *options]

    def write_case(self) -> Row:
        """NumPy's reference would take minutes, so foehn's result on the CPU is what all must match."""
        files = case_paths(self.workload, self.size)
        if not files[1].exists():
            self.jobs.run(self.harness("--inputs"))
            self.jobs.run(self.runner("cpu", files[1]))
        # Each input is read once and each output written once.
        return {"size": self.size, "compulsory_bytes": sum(map(stored_bytes, files))}

    def foehn(self) -> Row:
        """The first run compiles the kernels, while the other jobs go on. The second also replays the graphs."""
        _, expected = case_paths(self.workload, self.size)
        output = expected.with_suffix(".gpu.npz")
        self.jobs.run(self.runner("cuda", output))
        require_same_bits(output, expected)
        row = last_row(self.jobs.run_alone(self.runner("cuda", output, "--seconds", SECONDS)))
        require_same_bits(output, expected)
        return row

    def peer(self, name: str, environment: str) -> Row:
        if not case_paths(self.workload, self.size)[1].exists():
            raise JobError("the case is missing")
        work = HOME / "build" / self.workload / name.replace(":", "-")
        work.mkdir(parents=True, exist_ok=True)
        path = os.pathsep.join(str(HOME / "wheels" / part) for part in (environment, "common"))
        command = self.harness("--seconds", SECONDS, "--in-process", name, "--wait")
        row = last_row(self.jobs.run(command, work, READY, PEERS_DEVICE="cuda", PYTHONPATH=path))
        if not row["correct"]:
            row["failure"] = f"wrong by {row['error']:.1e}, in {row['median_ms']:.4g} ms"
        return row
