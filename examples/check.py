"""Runs the lessons and the globe as users do: optimised, on a GPU's stand-in, on four ranks, and into xarray."""

import json
import resource
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import xarray as xr
from ugrid_checks.check import check_dataset

ROOT = Path(__file__).resolve().parents[1]
OPTIMISED = ROOT / "target/release/examples"
WITH_FEATURES = ROOT / "target/debug/examples"
SHIM = ROOT / "tests/shim/run"
FOUR_RANKS = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "mpi_yield_when_idle", "1", "-n", "4"]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=900).stdout


def globe(folder: Path, options: str, *launch: str | Path) -> dict[str, float]:
    output = run(*(launch or [OPTIMISED / "globe"]), "--json", "--output", folder, *options.split())
    return json.loads(output.splitlines()[-1])


def files(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def lessons_run(_: Path) -> None:
    for lesson in sorted((ROOT / "examples/lessons").glob("*.rs")):
        run(OPTIMISED / lesson.stem)
    assert "The GPU gives the same bits" in run(SHIM, WITH_FEATURES / "7_gpu")
    assert "On 4 ranks" in run(*FOUR_RANKS, WITH_FEATURES / "8_mpi")


def the_steady_flow_converges(folder: Path) -> None:
    coarse, fine = (globe(folder, f"--case williamson2 --level {level} --days 5") for level in (4, 5))
    assert fine["l2_height"] < 1e-3 and coarse["l2_height"] > 1.8 * fine["l2_height"], (coarse, fine)
    assert max(coarse["mass_drift"], fine["mass_drift"]) < 1e-13 and fine["energy_drift"] < 1e-8, (coarse, fine)


def the_other_cases_reach_their_last_day(folder: Path) -> None:
    for case, days in [("williamson5", 15), ("williamson6", 14), ("galewsky", 6)]:
        summary = globe(folder, f"--case {case} --level 4 --viscosity 0")
        assert summary["days"] == days and summary["mass_drift"] < 1e-13 and summary["energy_drift"] < 1e-5, summary


def the_jet_rolls_up(folder: Path) -> None:
    """By day 6 the largest wave has carried the jet's southern flank past 55° N, over the north-east Pacific."""
    globe(folder, "--level 6")
    history = xr.load_dataset(folder / "history.nc")
    crest = (history.face_lat > 55) & (abs(history.face_lon + 95) < 15)
    first, last = history.vorticity.where(crest).min("face")[[0, -1]]
    assert first > -1e-6 and last < -3e-5, (first, last)


def xarray_opens_the_history(folder: Path) -> None:
    globe(folder, "--case williamson5 --level 3 --days 2")
    history = xr.load_dataset(folder / "history.nc")
    assert list(history.time.dt.day) == [1, 2, 3] and history.vorticity.shape == (3, 1280)
    mass = ((history.height - history.ground) * history.area).sum("node")
    assert np.allclose(mass, mass[0], rtol=1e-7)
    peak = history.isel(node=int(history.ground.argmax("node")))
    assert abs(peak.node_lon + 90) < 5 and abs(peak.node_lat - 30) < 5
    assert not check_dataset(folder / "history.nc", print_summary=False).logger.report_statement_logrecords()


def every_way_to_run_gives_the_same_files(folder: Path) -> None:
    options, program = "--level 3 --days 0.2", WITH_FEATURES / "globe"
    globe(folder / "cpu", options)
    globe(folder / "plain", f"{options} --target plain")
    globe(folder / "gpu", f"{options} --target cuda", SHIM, program)
    globe(folder / "ranks", options, *FOUR_RANKS, program)
    expected = files(folder / "cpu")
    assert all(files(folder / way) == expected for way in ["plain", "gpu", "ranks"])

    globe(folder / "parts", "--level 3 --days 0.1")
    globe(folder / "parts", f"{options} --restart {folder}/parts/restart.nc", *FOUR_RANKS, program)
    assert files(folder / "parts")["restart.nc"] == expected["restart.nc"]


def a_write_that_fails_costs_no_file(folder: Path) -> None:
    def limit_files_to(size: int) -> Callable[[], None]:
        def limit() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        return limit

    globe(folder, "--level 3 --days 1")
    before = files(folder)
    command = [str(OPTIMISED / "globe"), "--level", "3", "--days", "1", "--output", str(folder)]
    for size in [100, len(before["history.nc"]) - 1, len(before["vorticity.gif"]) - 1]:
        failed = subprocess.run(command, check=False, capture_output=True, text=True, preexec_fn=limit_files_to(size))
        assert failed.returncode == 1 and "error: cannot write" in failed.stderr, failed
        assert files(folder) == before


def main() -> None:
    build = ["cargo", "build", "--quiet", "--manifest-path", str(ROOT / "Cargo.toml"), "-p", "foehn-examples"]
    run(*build, "--release", "--examples")
    run(*build, "--features", "foehn/cuda,foehn/mpi", "--example", "globe", "--example", "7_gpu", "--example", "8_mpi")
    for check in [
        the_steady_flow_converges,
        the_other_cases_reach_their_last_day,
        the_jet_rolls_up,
        xarray_opens_the_history,
        a_write_that_fails_costs_no_file,
        lessons_run,
        every_way_to_run_gives_the_same_files,
    ]:
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder))
        print(f"{check.__name__} ... ok", flush=True)


if __name__ == "__main__":
    main()
