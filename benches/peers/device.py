"""Where the peers run: on the CPU, or with PEERS_DEVICE=cuda on a GPU, through CuPy."""

import importlib
import os
from typing import Any

import numpy as np

from harness import Fields

ON_GPU = {"cpu": False, "cuda": True}[os.environ.get("PEERS_DEVICE", "cpu")]

xp: Any = importlib.import_module("cupy" if ON_GPU else "numpy")
"""The library whose arrays are on the device."""

if ON_GPU:
    # Left to itself, JAX falls back to the CPU, and takes most of the GPU's memory.
    os.environ.update(JAX_PLATFORMS="cuda", XLA_PYTHON_CLIENT_PREALLOCATE="false")


def on_device(fields: Fields) -> Fields:
    """On the CPU, the arrays stay the same ones."""
    return {name: xp.asarray(value) if isinstance(value, np.ndarray) else value for name, value in fields.items()}


def to_host(array: Any) -> np.ndarray:
    return xp.asnumpy(array) if ON_GPU else np.asarray(array)


def finish() -> None:
    """Returns once the device has done all that it was given, on any stream."""
    if ON_GPU:
        xp.cuda.runtime.deviceSynchronize()
