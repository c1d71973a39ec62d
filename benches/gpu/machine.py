"""Finds the parts of CUDA that foehn and the peers need, and says what machine this is."""

import os
import platform
import shutil
import site
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from run import HOME

PACKAGES = ("numpy", "jax", "cupy-cuda13x")


def toolkit() -> Path:
    compiler = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc")
    return Path(os.environ.get("CUDA_HOME") or compiler.resolve().parent.parent)


def link_libraries() -> Path:
    """A folder with only NVRTC and the runtime. The toolkit's whole folder would hide the versions that JAX needs."""
    wheels = [Path(packages) / "nvidia" / "cu13" / "lib" for packages in site.getsitepackages()]
    links = HOME / "libraries"
    shutil.rmtree(links, ignore_errors=True)
    links.mkdir()
    for pattern in ("libnvrtc*.so*", "libcudart.so*"):
        found = (list(folder.glob(pattern)) for folder in [toolkit() / "lib64", toolkit() / "lib", *wheels])
        for library in next(filter(None, found), []):
            (links / library.name).symlink_to(library)
    return links


def environment() -> dict[str, str]:
    """The user's own, with what was found added."""
    env = os.environ | {"CUDA_HOME": str(toolkit()), "DACE_compiler_cuda_backend": "cuda"}
    env.pop("FOEHN_TARGET", None)
    # Python's programs come first, since the system's CMake may be too old for DaCe.
    programs = [Path(sys.executable).parent, env.get("PATH"), toolkit() / "bin"]
    libraries = [env.get("LD_LIBRARY_PATH"), link_libraries()]
    for name, folders in {"PATH": programs, "LD_LIBRARY_PATH": libraries}.items():
        env[name] = os.pathsep.join(str(folder) for folder in folders if folder)
    return env


def describe() -> str:
    try:
        query = ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"]
        gpus = subprocess.check_output(query, text=True, timeout=30).strip().replace("\n", "; ")
    except (OSError, subprocess.SubprocessError):
        gpus = "NO GPU that nvidia-smi can name"
    versions = [f"{found.name} {found.version}" for name in PACKAGES for found in distributions(name=name)]
    software = ", ".join([f"Python {platform.python_version()}", *versions])
    return f"foehn {(HOME / 'commit').read_text().strip()} on {gpus}. {software}."
