"""Prints the least microseconds for a call of tra_adv on a tiny cube: from Rust, and from Python."""

from timeit import timeit

import nemo
import numpy as np

SIDE, CALLS = 4, 10000

t, a = np.zeros((2, SIDE, SIDE, SIDE))
plane, column = a[0], a[0, 0]


def call() -> None:
    nemo.tra_adv(t, a, a, a, a, a, a, a, plane, plane, plane, column, 1)


rounds = [(nemo.time_from_rust(SIDE, CALLS), 1e6 * timeit(call, number=CALLS) / CALLS) for _ in range(20)]
print(*np.min(rounds, axis=0).round(3))
