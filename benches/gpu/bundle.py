"""Builds one file that checks and times foehn on a machine with a GPU, Python and CUDA 13. See docs/gpu.md."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ["--package=foehn-tests", "--package=foehn-benches", "--features=cuda", "--bin=workload", "--test=gpu"]
# `lints` never chooses the GPU, and `inside` writes to cargo's target folder.
LEFT_OUT = {"lints", "inside"}


def add_binaries(folder: Path) -> None:
    """`workload`, and the tests as tests/PACKAGE-NAME."""
    suites = {path.stem for path in (ROOT / "tests" / "tests").iterdir()} - LEFT_OUT
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", *BUILD]
    command += [f"--test={name}" for name in sorted(suites)]
    messages = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    (folder / "tests").mkdir()
    for built in map(json.loads, messages.splitlines()):
        if built.get("executable"):
            name, package = built["target"]["name"], Path(built["manifest_path"]).parent.name
            place = folder / "tests" / f"{package}-{name}" if built["profile"]["test"] else folder / name
            subprocess.run(["strip", "-o", place, built["executable"]], check=True)


def add_wheels(folder: Path, python: str) -> None:
    """A folder for each of the peers' environments, and one that they share."""
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:"]
    install += ["--disable-pip-version-check", "--root-user-action=ignore", f"--python-version={python}"]
    install += ["--ignore-requires-python"]  # pip would hold it against its own Python.
    install += ["--no-binary=dace"]  # It has no wheel, but is pure Python.
    for name, packages in tomllib.loads((HERE / "wheels.toml").read_text()).items():
        if name != "common":
            lines = (HERE.parent / "peers" / "pins" / f"{name}.txt").read_text().split()
            pins = {re.split(r"[\[=]", line)[0]: line for line in lines}
            packages = [pins[package] for package in packages]
        subprocess.run([*install, f"--target={folder / name}", *packages], check=True)
    for viewer in folder.glob("*/dace/viewer"):  # A web page, and most of DaCe's size.
        shutil.rmtree(viewer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "target" / "foehn-gpu.pyz", help="default: %(default)s")
    parser.add_argument("--python", default="3.12", help="the other machine's version (default: %(default)s)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tree, packed = Path(scratch) / "tree", Path(scratch) / "tree.tar.xz"
        for part in ("gpu", "peers"):
            shutil.copytree(HERE.parent / part, tree / part, ignore=shutil.ignore_patterns("__pycache__"))
        commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, check=False)
        (tree / "commit").write_bytes(commit.stdout or b"unknown")
        add_binaries(tree)
        add_wheels(tree / "wheels", args.python)
        # One stream with a long memory, since the binaries have much in common.
        env = os.environ | {"XZ_OPT": "--threads=1 --lzma2=preset=3,dict=64MiB"}
        subprocess.run(["tar", "--sort=name", "-cJf", packed, "-C", tree, "."], env=env, check=True)
        args.output.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(args.output, "w") as bundle:
            bundle.write(HERE / "unpack.py", "__main__.py")
            bundle.write(packed, packed.name)
    print(f"{args.output} has {args.output.stat().st_size / 2**20:.1f} MiB. Run it with Python {args.python}.")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"error: {' '.join(map(str, failure.cmd[:4]))} failed")
