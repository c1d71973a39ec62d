"""Checks foehn on this machine's GPU against the CPU's bits, runs compute-sanitizer, and races the peers."""

import argparse
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import machine
from contest import Contest, copy_bandwidth
from jobs import Jobs
from report import WORKLOADS
from results import Results, Task
from suites import plan_sanitizer, plan_tests

PARTS = ["tests", "sanitizer", "race"]
SLOW_TO_COMPILE = {"graupel"}
MOST_PEERS = 8


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="foehn-gpu.pyz", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all), or report, which only prints")
    add("--out", type=Path, default=Path("gpu-results"), help="the folder for the results (default: %(default)s)")
    add("--minutes", type=float, default=9.0, help="when to stop what is still running (default: %(default)s)")
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, metavar="NAME", help="race only these")
    add("--size", choices=["small", "large", "gpu"], default="gpu", help="of the race (default: %(default)s)")
    add("--peer", action="append", default=[], help="race only this PEER or PEER:VARIANT; repeatable")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at once (default: %(default)s)")
    args = parser.parse_args()
    if unknown := set(args.parts) - {*PARTS, "report"}:
        parser.error(f"there is no part {unknown.pop()}; there are {', '.join(PARTS)} and report")
    if not (0 < args.minutes < 1e6 and args.jobs > 0):
        parser.error("--minutes and --jobs must be positive")
    args.parts = args.parts or PARTS
    return args


def run_all(tasks: list[Task], at_once: int) -> None:
    with ThreadPoolExecutor(at_once) as pool:
        for task in tasks:
            pool.submit(task)


def race(contests: dict[str, tuple[Task, Task, list[Task]]], at_once: int) -> None:
    """Each contestant holds gigabytes of the GPU's memory while it compiles, so only a few are let in at a time."""
    with ThreadPoolExecutor(at_once) as queue:

        def enter(workload: str) -> None:
            write_case, foehn, peers = contests[workload]
            write_case()
            if workload in SLOW_TO_COMPILE:  # These would hold their places to the end, and need all the time.
                run_all([foehn, *peers], 1 + len(peers))
            else:
                foehn()
                for peer in peers:
                    queue.submit(peer)

        with ThreadPoolExecutor(2 * at_once) as entries:
            entries.map(enter, contests)


def main() -> int:
    args = options()
    try:
        args.out.mkdir(parents=True, exist_ok=True)
        results = Results(args.out)
    except OSError as error:
        sys.exit(f"error: cannot keep the results in {args.out}: {error.strerror}")
    except (ValueError, KeyError, TypeError) as error:
        sys.exit(f"error: {args.out / 'results.jsonl'} is damaged ({error!r}); mend it, or name another --out")
    if args.parts != ["report"]:
        check(args, results)
    print(f"\n{results.report()}")
    return 1 if results.lacking else 0


def check(args: argparse.Namespace, results: Results) -> None:
    jobs = Jobs(60 * args.minutes, args.out / "log.txt", machine.environment())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: jobs.cancel())
    results.add("machine", machine.describe(), {})
    # The tests come first, and leave their kernels in the cache for the sanitizer.
    plans = {"tests": plan_tests, "sanitizer": plan_sanitizer}
    suites = [task for part, plan in plans.items() if part in args.parts for task in plan(jobs, results)]
    if "race" not in args.parts:
        run_all(suites, args.jobs)
        return

    contests = {name: Contest(jobs, name, args.size).plan(results, args.peer) for name in args.workloads}
    results.plan("copy", "rate", partial(copy_bandwidth, jobs))()
    half = max(args.jobs // 2, 1)
    with ThreadPoolExecutor() as beside:
        beside.submit(run_all, suites, half)
        race(contests, min(half, MOST_PEERS))


if __name__ == "__main__":
    sys.exit(main())
