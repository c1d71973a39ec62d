"""Prints `constants.rs`. Needs mpmath, and rustfmt on the path."""

import subprocess
from collections.abc import Callable
from typing import Any, NamedTuple

from mpmath import mp

mp.prec = 400

Real = Any
Function = Callable[[Real], Real]


class Format(NamedTuple):
    name: str
    digits: int
    bias: int

    def round(self, x: Real) -> Real:
        with mp.workprec(self.digits):
            return +x

    def parts(self, x: Real, count: int) -> list[Real]:
        """Numbers whose sum is ever closer to `x`."""
        first = self.round(x)
        return [first, *self.parts(x - first, count - 1)] if count > 1 else [first]

    def fit(self, f: Function, weight: Function, low: Real, high: Real, terms: int) -> list[Real]:
        """A polynomial, lowest power first, by least squares on Chebyshev's nodes, which is close to minimax.

        Each coefficient is rounded before the later ones are fitted, so that they make up for its error.
        """
        nodes = [(low + high + (high - low) * mp.cospi(mp.mpf(2 * n + 1) / 128)) / 2 for n in range(64)]
        rest = mp.matrix([weight(x) * f(x) for x in nodes])
        powers = mp.matrix([[weight(x) * x**n for n in range(terms)] for x in nodes])
        coefficients = []
        for n in range(terms):
            coefficients.append(self.round(mp.lu_solve(powers[:, n:], rest)[0]))
            rest -= coefficients[-1] * powers[:, n]
        return coefficients

    def two_over_pi(self) -> list[Real]:
        """Its digits in groups, each as a fraction, as far as the largest argument needs them."""
        width = self.digits - 1
        count = (self.bias - 2) // width + 5
        with mp.workprec(width * (count + 2)):
            return [mp.floor(mp.frac(mp.ldexp(2 / mp.pi, width * n)) * 2**width) / 2**width for n in range(count)]


def constants(form: Format, column: int) -> dict[str, list[Real]]:
    def fit(f: Function, weight: Function, low: Real, high: Real, terms: tuple[int, int]) -> list[Real]:
        return form.fit(f, weight, low, high, terms[column])

    def odd(f: Function, high: Real, terms: tuple[int, int]) -> list[Real]:
        """P in f(x) = x + x^3 P(x^2)."""
        return fit(lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, lambda z: z, 0, high**2, terms)

    def ln_tail(z: Real) -> Real:
        return (2 * mp.atanh(mp.sqrt(z) / 2) / mp.sqrt(z) - 1 - z / 12) / z**2

    # Rounding lets a reduced argument stray a little past its range.
    half_ln_2, eighth_turn, root_2 = mp.ln2 / 2 * 1.001, mp.pi / 4 * 1.005, mp.sqrt(2)
    ln_range = (2 * (root_2 - 1) / (root_2 + 1) * 1.001) ** 2
    return {
        "ln_2": form.parts(mp.ln2, 2),
        "log2_e": form.parts(1 / mp.ln2, 2),
        "log10_e": form.parts(1 / mp.ln10, 2),
        "twelfth": form.parts(mp.mpf(1) / 12, 2),
        "half_pi": form.parts(mp.pi / 2, 3),
        "exp": fit(lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.exp(r), -half_ln_2, half_ln_2, (5, 10)),
        "exp_m1": fit(lambda r: (mp.expm1(r) - r - r**2 / 2) / r**3, lambda r: r**2, -half_ln_2, half_ln_2, (5, 10)),
        "ln": fit(ln_tail, lambda z: z**2, 0, ln_range, (2, 6)),
        "ln_long": fit(ln_tail, lambda z: z**2, 0, ln_range, (3, 8)),
        "cbrt": fit(lambda m: 1 / mp.cbrt(m), mp.cbrt, 1 / root_2, root_2, (3, 6)),
        "cbrt_steps": [form.round(mp.cbrt(2)), form.round(1 / mp.cbrt(2))],
        "sin": odd(mp.sin, eighth_turn, (4, 7)),
        "cos": fit(lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2, lambda z: z**2, 0, eighth_turn**2, (3, 6)),
        "asin": odd(mp.asin, mp.mpf(0.5), (6, 13)),
        "atan": odd(mp.atan, mp.mpf(0.5), (6, 13)),
        "two_over_pi": form.two_over_pi(),
    }


def main() -> None:
    text = "//! Printed by `derive.py`.\n\n#![allow(clippy::approx_constant)]\n\nuse super::format::Constants;\n"
    for column, form in enumerate([Format("SINGLE", 24, 127), Format("DOUBLE", 53, 1023)]):
        fields = (f"{name}: &{[float(x) for x in values]}," for name, values in constants(form, column).items())
        text += f"\npub const {form.name}: Constants = Constants {{ {' '.join(fields)} }};\n"
    subprocess.run(["rustfmt", "--edition", "2024"], input=text, text=True, check=True)


if __name__ == "__main__":
    main()
