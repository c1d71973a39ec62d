"""The bundle's entry point. It unpacks the rest into the user's cache folder, once, and hands over to `check.py`."""

import os
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

with zipfile.ZipFile(Path(__file__).parent) as bundle:
    packed = bundle.getinfo("tree.tar.xz")
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "foehn-gpu" / f"{packed.CRC:08x}"
    if not home.exists():
        home.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=home.parent))
        with tarfile.open(fileobj=bundle.open(packed), mode="r|xz") as tree:
            tree.extractall(draft, filter="data")
        draft.rename(home)

env = os.environ | {"PYTHONPATH": str(home / "peers"), "PEERS_HOME": str(home), "PEERS_DEVICE": "cpu"}
os.execve(sys.executable, [sys.executable, str(home / "gpu" / "check.py"), *sys.argv[1:]], env)
