"""Turns the results into tables, and sets them against the goals."""

import statistics
from collections.abc import Iterator
from typing import Any

from race import FASTEST

Row = dict[str, Any]
Table = dict[str, dict[str, Row]]
"""Rows by part and name. Those without a result have a `failure`."""

WORKLOADS = list(FASTEST)
BOUND_BY_MEMORY = ("hdiff", "vadv", "tra_adv")
SHARE_GOAL, RATIO_GOAL = 0.8, 2.0


def good(table: Table, part: str) -> dict[str, Row]:
    return {name: row for name, row in table.get(part, {}).items() if "failure" not in row}


def share(table: Table, workload: str) -> float | None:
    """Of the copy's bandwidth, counting compulsory bytes."""
    try:
        case, ours, copy = good(table, "case")[workload], good(table, "foehn")[workload], good(table, "copy")["rate"]
    except KeyError:
        return None
    return case["compulsory_bytes"] / ours["median_ms"] / 1e6 / copy["gb_per_s"]


def peers(table: Table, workload: str) -> list[Row]:
    """Those with the right answer, fastest first."""
    rows = [row for row in good(table, "peers").values() if row["workload"] == workload]
    return sorted(rows, key=lambda row: row["median_ms"])


def ratio(table: Table, workload: str) -> float | None:
    ours, theirs = good(table, "foehn").get(workload), peers(table, workload)
    return theirs[0]["median_ms"] / ours["median_ms"] if ours and theirs else None


def shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def race(table: Table) -> Iterator[str]:
    yield "| workload | size | CPU's bits | foehn ms | share of copy | ratio | peers' ms |\n|---|---|---|--:|--:|--:|---|"
    for workload in filter(table["foehn"].__contains__, WORKLOADS):
        ours = good(table, "foehn").get(workload, {})
        cells = [
            workload,
            table["case"][workload].get("size", "-"),
            "yes" if ours else "see above",
            shown(ours.get("median_ms"), ".4g"),
            shown(share(table, workload) if workload in BOUND_BY_MEMORY else None, ".1%"),
            shown(ratio(table, workload), ".2f"),
            ", ".join(f"{row['peer']} {row['median_ms']:.4g}" for row in peers(table, workload)) or "none",
        ]
        yield f"| {' | '.join(cells)} |"


def verdict(is_met: bool, is_whole: bool) -> str:
    return "not shown" if not is_whole else "met" if is_met else "missed"


def goals(table: Table) -> Iterator[str]:
    for part in ("tests", "sanitizer"):
        runs, clean = table.get(part, {}), good(table, part).values()
        tests = sum(row["passed"] for row in clean)
        yield f"- **{part.capitalize()}:** {len(clean)} of {len(runs)} runs pass, with {tests} tests."

    # A small size, or a stand-in for the GPU, shows nothing.
    copy = good(table, "copy").get("rate", {}).get("gb_per_s")
    is_real = copy is not None and all(row["size"] == "gpu" for row in good(table, "case").values())
    count, same = len(WORKLOADS), len(good(table, "foehn"))
    yield f"- **The CPU's bits** for all workloads, {verdict(True, is_real and same == count)}: {same} of {count}."

    shares = {workload: share(table, workload) for workload in BOUND_BY_MEMORY}
    known = [value for value in shares.values() if value is not None]
    outcome = verdict(min(known, default=0) >= SHARE_GOAL, is_real and len(known) == len(shares))
    each = ", ".join(f"{workload} {shown(value, '.1%')}" for workload, value in shares.items())
    yield f"- **{SHARE_GOAL:.0%} of copy bandwidth**, {outcome}: {each}, of {shown(copy, '.0f')} GB/s."

    ratios = {workload: value for workload in WORKLOADS if (value := ratio(table, workload))}
    mean = statistics.geometric_mean(ratios.values()) if ratios else None
    outcome = verdict((mean or 0) >= RATIO_GOAL, is_real and len(ratios) == count)
    left_out = ", ".join(workload for workload in WORKLOADS if workload not in ratios) or "none"
    yield (
        f"- **{RATIO_GOAL:.0f} times the fastest peer**, {outcome}: the geometric mean is "
        f"{shown(mean, '.2f')} (workloads left out: {left_out}). {len(good(table, 'peers'))} of {len(table.get('peers', {}))} "
        "peers' variants gave a result."
    )


def failures(table: Table) -> Iterator[str]:
    for part, rows in table.items():
        names: dict[str, list[str]] = {}
        for name, row in rows.items():
            if "failure" in row:
                names.setdefault(row["failure"], []).append(name)
        yield from (f"- {part} ({', '.join(group)}): {reason}" for reason, group in names.items())


def render(table: Table) -> str:
    sections = {
        "Machine": list(table.get("machine", {})),
        "Without a result": list(failures(table)),
        "Race": list(race(table)) if "foehn" in table else [],
        "Goals": list(goals(table)),
    }
    return "\n".join("\n".join([f"## {title}\n", *lines, ""]) for title, lines in sections.items() if lines)
