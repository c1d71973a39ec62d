"""Calls the samples with good and bad NumPy arrays."""

import faulthandler
import inspect
import multiprocessing
import sys
import threading
import unittest
from collections.abc import Callable
from typing import Any

import numpy as np
import samples
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal


class Calls(unittest.TestCase):
    def fails(self, kind: type[Exception], text: str, function: Callable[..., Any], *given: Any, **named: Any) -> None:
        with self.assertRaises(kind) as raised:
            function(*given, **named)
        self.assertIn(text, str(raised.exception))

    def test_views_are_used_in_place(self) -> None:
        views: list[Callable[[Any], Any]] = [lambda a: a, lambda a: a.T, lambda a: a[::-2, 1:, ::3], lambda a: a[:0]]
        for view in views:
            a, expected = np.full((2, 7, 8, 9), -1.0)
            view(expected)[...] = np.fromfunction(lambda i, j, k: 100 * i + 10 * j + k, view(a).shape)
            samples.number(view(a))
            assert_array_equal(a, expected)
        self.assertEqual(samples.address(a[3, ::-1, 2:]), a[3, ::-1, 2:].ctypes.data)

    def test_optional_arguments_keywords_and_broadcasts(self) -> None:
        y, x = np.zeros((2, 2)), np.broadcast_to([1.0, 2.0], (2, 2))
        samples.add(y, x)
        samples.add(y, x, None, np.eye(2, dtype=bool))
        samples.add(factor=10, x=x, y=y)
        assert_array_equal(y, [[12, 22], [11, 24]])
        time = np.array(0.0)
        samples.advance(time, 5, back=True)
        self.assertEqual(time, -5)

    def test_results(self) -> None:
        self.assertEqual(samples.scalars(-1, 60000, 2**40, 0.5, 7, -3, True), (-(2**40 + 59996.5), 8, False))
        assert_array_equal(samples.halved(np.eye(2, 3)), np.eye(2, 3) / 2, strict=True)
        assert_array_equal(samples.count_to(2), np.array([1, 2], np.int32), strict=True)
        self.fails(RuntimeError, "count_to: cannot count to -1", samples.count_to, -1)

    def test_help(self) -> None:
        self.assertEqual(str(inspect.signature(samples.add)), "(y, x, factor=None, mask=None)")
        self.assertEqual(samples.number.__doc__, "Sets each element from its indices.")
        self.assertEqual(samples.size(1, 2, 3, 4, 0, Δ=5, in_=6, stat=7, size=8), 12345678)

    def test_bad_arrays_are_refused_and_left_alone(self) -> None:
        y, x = np.zeros((2, 3)), np.ones((2, 3))
        cases: list[tuple[Any, type[Exception], str]] = [
            (None, TypeError, "has type NoneType, but must be a NumPy array"),
            (y.tolist(), TypeError, "has type list"),
            (y.astype(np.float32), TypeError, "holds float32, but must hold float64"),
            (y.astype(y.dtype.newbyteorder()), TypeError, "holds >f8"),
            (y.astype(object), TypeError, "holds object"),
            (y[0], TypeError, "has rank 1, but must have rank 2"),
            (y[None, None, None], TypeError, "has rank 5"),
            (np.broadcast_to(y, y.shape), ValueError, "is read-only"),
            (np.zeros((2, 3), "f8,u1")["f0"], ValueError, "is not aligned"),
            (as_strided(y, (2, 3), (8, 8)), ValueError, "is written, and its elements overlap"),
            (x[::-1], ValueError, "is written, and overlaps `x`"),
        ]
        for bad, kind, text in cases:
            self.fails(kind, f"add: `y` {text}", samples.add, bad, x)
        self.fails(ValueError, "neither 0 nor 1", samples.add, y, x, mask=np.full((2, 3), 2, np.uint8).view(bool))
        self.assertTrue((y == 0).all() and (x == 1).all())

    def test_bad_argument_lists(self) -> None:
        self.fails(TypeError, "fail: `letters` is missing", samples.fail)
        self.fails(TypeError, "fail: got 2 arguments, but takes at most 1", samples.fail, 1, 2)
        self.fails(TypeError, "`letters` is given twice", samples.fail, 1, letters=2)
        self.fails(TypeError, "`words` is not a parameter", samples.fail, words=2)
        self.fails(TypeError, "`letters` has type float, but must be int", samples.fail, 1.5)
        self.fails(ValueError, "`letters` is out of range for uint64", samples.fail, -1)

    def test_overlap_is_judged_as_numpy_does(self) -> None:
        rng, a = np.random.default_rng(0), np.zeros((13, 13))

        def section() -> Any:
            starts, steps = rng.integers(0, 4, 2), rng.integers(1, 4, 2)
            return a[:: rng.choice([1, -1])][starts[0] :: steps[0], starts[1] :: steps[1]][:3, :4]

        for _ in range(500):
            y, x = section(), section()
            if np.shares_memory(y, x):
                self.fails(ValueError, "overlaps", samples.add, y, x)
            else:
                self.assertTrue(samples.add_is_compiled(y, x))

    def test_a_panic_is_an_exception(self) -> None:
        values, table, out = np.ones(2), np.array([0, 2], np.int32), np.zeros(2)
        self.fails(RuntimeError, "`values`", samples.gather, values, table, out)
        samples.gather(values, table // 2, out)
        assert_array_equal(out, values)

    def test_a_forked_process_gets_threads_of_its_own(self) -> None:
        a = np.ones(1 << 18)
        self.assertEqual(samples.total_single(a.astype(np.float32)), a.size)
        child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(samples.total_double(a) != a.size))
        child.start()
        child.join(60)
        child.kill()
        self.assertEqual(child.exitcode, 0)

    def test_threads_run_meanwhile_but_not_on_the_same_elements(self) -> None:
        a = np.zeros((4, 6))
        other = threading.Thread(target=samples.meet, args=(2, a[:, :3]))
        other.start()
        samples.meet(1)
        try:
            self.fails(ValueError, "a call in another thread", samples.halved, a[:, 2:])
        finally:
            samples.meet(1, a[:, 3:])
        other.join()
        samples.halved(a)


if __name__ == "__main__":
    faulthandler.dump_traceback_later(300, exit=True)
    unittest.main()
