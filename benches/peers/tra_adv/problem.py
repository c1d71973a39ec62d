"""NEMO's MUSCL tracer advection mini-app. The stages are those of workloads/tra_adv/SPEC.md."""

import numpy as np
from numpy.typing import NDArray

from harness import Fields

Array = NDArray[np.float64]

# The timed sizes run one iteration, as a model does between other work, so nothing is gained by hoisting stage 1.
# "steps" is a correctness case: it exercises the column that one iteration hands to the next.
SIZES = {
    "small": {"ni": 32, "nj": 32, "nk": 31, "iterations": 1},
    "large": {"ni": 256, "nj": 256, "nk": 75, "iterations": 1},
    "gpu": {"ni": 1024, "nj": 512, "nk": 75, "iterations": 1},
    "steps": {"ni": 21, "nj": 14, "nk": 9, "iterations": 4},
}
TOLERANCE = 1e-13


def make_inputs(ni: int, nj: int, nk: int, iterations: int, seed: int = 1) -> Fields:
    """A basin with islands, shelves, sea ice, river mouths and eddies. Velocities are Courant numbers."""
    rng = np.random.default_rng(seed)
    shape = (nk, nj, ni)
    z, y, x = np.meshgrid(*(np.linspace(0.0, 1.0, n) for n in shape), indexing="ij", sparse=True)

    def waves(vertical: float) -> Array:
        """A smooth field within [-1, 1]."""
        total = np.zeros(shape)
        for _ in range(4):
            a, b, c = rng.uniform(-12.0, 12.0, 3)
            total += 0.25 * np.sin(a * x + b * y + vertical * c * z + rng.uniform(0.0, 2.0 * np.pi))
        return total

    def velocity(mask: Array) -> Array:
        return mask * (0.5 * waves(1.0) + rng.uniform(-0.1, 0.1, shape))

    relief = waves(0.0)[0]
    coast, abyss = np.quantile(relief, [0.2, 0.6])
    tmask = (z < (relief - coast) / (abyss - coast)).astype(np.float64)
    umask = tmask * np.roll(tmask, -1, axis=2)
    vmask = tmask * np.roll(tmask, -1, axis=1)
    t_freeze = -1.9 + rng.uniform(-0.05, 0.05, (nj, ni))
    temp = np.maximum(t_freeze, (22.0 - 30.0 * y) * np.exp(-3.0 * z) + 2.0 * waves(1.0))
    return {
        "tracer": tmask * (35.0 + 2.0 * waves(1.0) + rng.normal(0.0, 0.1, shape)),
        "temp": tmask * temp,
        "u": velocity(umask),
        "v": velocity(vmask),
        "w": velocity(tmask),
        "tmask": tmask,
        "umask": umask,
        "vmask": vmask,
        "t_freeze": t_freeze,
        "river": 0.5 * (rng.random((nj, ni)) < 0.1),
        "river_z": np.clip(1.5 - 4.0 * z.ravel(), 0.0, 1.0),
        "upwind": rng.choice([0.0, 0.25, 0.5], (nj, ni), p=[0.9, 0.05, 0.05]),
        "iterations": iterations,
    }


def slope(a: Array, b: Array) -> Array:
    centred = (a + b) * (0.25 + np.copysign(0.25, a * b))
    return np.copysign(np.minimum(np.abs(centred), 2.0 * np.minimum(np.abs(a), np.abs(b))), centred)


def flux(c: Array, side: float, weight: Array, t0: Array, t1: Array, s0: Array, s1: Array) -> Array:
    half = np.copysign(0.5, c)
    alpha = 0.5 + side * half
    reach = half - 0.5 * c
    return c * (alpha * (t1 + weight * (reach * s1)) + (1.0 - alpha) * (t0 + weight * (reach * s0)))


def reference(inputs: Fields) -> Fields:
    t = inputs["tracer"].copy()
    u, v, w, tmask = (inputs[name] for name in ("u", "v", "w", "tmask"))
    gx, gy, gz, sx, sy, sz, fz = (np.zeros_like(t) for _ in range(7))
    here, below = np.s_[:-1, 1:-1, 1:-1], np.s_[1:, 1:-1, 1:-1]
    west, east = np.s_[:-1, 1:-1, :-2], np.s_[:-1, 1:-1, 2:]
    south, north = np.s_[:-1, :-2, 1:-1], np.s_[:-1, 2:, 1:-1]

    ice = inputs["temp"] <= inputs["t_freeze"] + 0.1
    river = inputs["river"] * inputs["river_z"][:, None, None]
    weight = (1.0 - np.maximum(np.maximum(river, inputs["upwind"]), ice) * tmask)[here]

    for _ in range(inputs["iterations"]):
        gx[:, :, :-1] = inputs["umask"][:, :, :-1] * (t[:, :, 1:] - t[:, :, :-1])
        gy[:, :-1] = inputs["vmask"][:, :-1] * (t[:, 1:] - t[:, :-1])
        sx[:, :, 1:] = slope(gx[:, :, 1:], gx[:, :, :-1])
        sy[:, 1:] = slope(gy[:, 1:], gy[:, :-1])
        fx, fy = gx.copy(), gy.copy()
        fx[here] = flux(u[here], -1.0, weight, t[here], t[east], sx[here], sx[east])
        fy[here] = flux(v[here], -1.0, weight, t[here], t[north], sy[here], sy[north])
        t[here] -= fx[here] - fx[west] + fy[here] - fy[south]

        gz[1:-1] = tmask[1:-1] * (t[:-2] - t[1:-1])
        sz[1:-1] = slope(gz[1:-1], gz[2:])
        fz[0] = w[0] * t[0]
        fz[below] = flux(w[below], 1.0, weight, t[here], t[below], sz[here], sz[below])
        t[here] = -(fz[here] - fz[below])

        gx[0, :, -1] = fz[0, :, -1]
        gx[1:, :, -1] = gz[1:, :, -1]
    return {"tracer": t}
