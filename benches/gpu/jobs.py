"""Runs many processes side by side until a deadline, and lets one of them have the machine to itself."""

import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LONGEST_TURN = 90.0
"""Seconds after which a process that has the machine to itself is taken to hang."""
DRAIN = 0.3
"""Seconds for the GPU to finish what the stopped processes gave it."""
LOGGED = 30_000
"""Characters from either end of an output that go to the log."""

Command = Sequence[str | Path]
Process = subprocess.Popen[str]


class JobError(Exception):
    """Says why a job has no result."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


def send(process: Process, number: signal.Signals) -> None:
    """Signals a process and its children."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)


@contextmanager
def killed_after(process: Process, seconds: float) -> Iterator[None]:
    timer = threading.Timer(seconds, send, (process, signal.SIGKILL))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class Jobs:
    def __init__(self, seconds: float, log: Path, env: Mapping[str, str]) -> None:
        self.deadline, self.log, self.env = time.monotonic() + seconds, log, dict(env)
        self.running: set[Process] = set()
        self.turn = threading.RLock()  # Held to start a process, and for as long as the others are stopped.

    def left(self) -> float:
        return self.deadline - time.monotonic()

    def cancel(self) -> None:
        self.deadline = time.monotonic()
        for process in self.running.copy():
            send(process, signal.SIGKILL)

    def run(self, command: Command, cwd: Path | None = None, cue: str | None = None, **env: str) -> str:
        """Gives the output. If that has the line `cue`, the process is sent a line and runs alone from there on."""
        output = ""
        with ExitStack() as stack:
            process = stack.enter_context(self.started(command, cwd, env))
            assert process.stdin and process.stdout
            for line in process.stdout:
                output += line
                if line.strip() == cue:
                    stack.enter_context(self.alone(process))
                    with suppress(BrokenPipeError):
                        os.write(process.stdin.fileno(), b"\n")
            process.wait()
        return self.conclude(command, process.returncode, output)

    def run_alone(self, command: Command, **env: str) -> str:
        with self.turn, self.started(command, None, env) as process, self.alone(process):
            output = process.communicate()[0]
        return self.conclude(command, process.returncode, output)

    @contextmanager
    def started(self, command: Command, cwd: Path | None, env: dict[str, str]) -> Iterator[Process]:
        with self.turn:
            if self.left() <= 0:
                raise JobError("not started in time")
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=self.env | env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                process_group=0,
            )
            self.running.add(process)
        try:
            with process, killed_after(process, self.left()):
                yield process
        finally:
            self.running.discard(process)

    @contextmanager
    def alone(self, process: Process) -> Iterator[None]:
        with self.turn, killed_after(process, LONGEST_TURN):
            others = self.running - {process}
            for other in others:
                send(other, signal.SIGSTOP)
            try:
                time.sleep(DRAIN)
                yield
            finally:
                for other in others & self.running:
                    send(other, signal.SIGCONT)

    def conclude(self, command: Command, status: int, output: str) -> str:
        kept = output if len(output) < 2 * LOGGED else f"{output[:LOGGED]}\n...\n{output[-LOGGED:]}"
        with self.log.open("a") as log:
            log.write(f"$ {shlex.join(map(str, command))}\n{kept}[status {status}]\n\n")
        if status == -signal.SIGKILL:
            raise JobError("not finished in time" if self.left() <= 0 else "killed: it hung, or memory ran out", output)
        if status != 0:
            last = output.strip().rpartition("\n")[2].strip()
            raise JobError(f"status {status}: {last[:160]}", output)
        return output
