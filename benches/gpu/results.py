"""Keeps results on disk as they come: a line of JSON each, and the report that they add up to."""

import json
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

from jobs import JobError
from report import Row, Table, render

Task = Callable[[], None]


class Results:
    def __init__(self, folder: Path) -> None:
        self.file, self.page, self.lock = folder / "results.jsonl", folder / "report.md", threading.Lock()
        self.lacking: set[tuple[str, str]] = set()  # What this run has planned, and has no result for.
        self.file.touch()
        self.report()

    def report(self) -> str:
        """A later line replaces an earlier one, so a part can be run again, and files can be joined."""
        table: Table = {}
        for row in map(json.loads, self.file.read_text().splitlines()):
            table.setdefault(row["part"], {})[row["name"]] = row
        text = render(table)
        self.page.write_text(text)
        return text

    def add(self, part: str, name: str, row: Row) -> None:
        with self.lock:
            with self.file.open("a") as file:
                print(json.dumps({"part": part, "name": name} | row), file=file)
            self.report()

    def plan(self, part: str, name: str, work: Callable[[], Row]) -> Task:
        """Lists `work` as unfinished. The task runs it, and records its result or its failure."""
        self.add(part, name, {"failure": "not finished"})
        self.lacking.add((part, name))

        def task() -> None:
            try:
                row = work()
            except JobError as error:
                row = {"failure": str(error)}
            except Exception as error:  # noqa: BLE001  # The other jobs must go on.
                traceback.print_exc()
                row = {"failure": repr(error)}
            self.add(part, name, row)
            print(f"{part} {name}: {row.get('failure', 'done')}\n", end="", flush=True)
            if "failure" not in row:
                self.lacking.discard((part, name))

        return task
