"""The test binaries, which compare the GPU's bits with the CPU's, by themselves and under compute-sanitizer."""

import re
import shutil
from functools import partial
from pathlib import Path

from jobs import JobError, Jobs
from report import Row
from results import Results, Task
from run import HOME

# These need cargo, or a stand-in for the GPU.
SKIPS = ["--skip=errors::", "--skip=says_why", "--skip=shim::"]
# It may be stopped for a while as it starts, hence no time limit on that.
SANITIZER = ["compute-sanitizer", "--error-exitcode=86", "--print-limit=20", "--launch-timeout=0"]
# Every suite goes through memcheck. These between them have each kind of kernel, and go through the other tools too.
THOROUGH = {"benches-gpu", "tests-hazards", "tests-reductions"}


def run_suite(jobs: Jobs, binary: Path, wrapper: list[str], **env: str) -> Row:
    if binary.name == "tests-hazards":  # The others choose their own targets.
        env["FOEHN_TARGET"] = "cuda"
    try:
        output = jobs.run([*wrapper, binary, *SKIPS], None, None, **env)
    except JobError as error:
        failed = re.findall(r"^test (\S+) .*FAILED$", error.output, re.MULTILINE)
        if failed:
            raise JobError(f"{len(failed)} failed, such as {failed[0]}") from error
        raise
    counts = re.findall(r"^test result: ok\. (\d+) passed", output, re.MULTILINE)
    if not counts or counts[-1] == "0":
        raise JobError("no test ran")
    return {"passed": int(counts[-1])}


def sanitize(jobs: Jobs, binary: Path, tool: str) -> Row:
    if not shutil.which(SANITIZER[0], path=jobs.env["PATH"]):
        raise JobError("compute-sanitizer is not installed")
    return run_suite(jobs, binary, [*SANITIZER, f"--tool={tool}"], PROPTEST_CASES="16")


def binaries() -> list[Path]:
    return sorted((HOME / "tests").iterdir())


def plan_tests(jobs: Jobs, results: Results) -> list[Task]:
    return [results.plan("tests", binary.name, partial(run_suite, jobs, binary, [])) for binary in binaries()]


def plan_sanitizer(jobs: Jobs, results: Results) -> list[Task]:
    return [
        results.plan("sanitizer", f"{binary.name} {tool}", partial(sanitize, jobs, binary, tool))
        for tool in ("memcheck", "racecheck", "initcheck", "synccheck")
        for binary in binaries()
        if tool == "memcheck" or binary.name in THOROUGH
    ]
