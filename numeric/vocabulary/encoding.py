"""Positional encodings that are dense in the plane, in the box [-1, 1]^2, or in a small ball.

Position j has the Halton point (phi_2(j), phi_3(j)), where phi_b reflects the base-b digits of j about the radix point.
The last a digits of j fix the first a digits of phi_b(j). So the positions whose point lies in a cell of size 2^-a by
3^-b are one residue class modulo 2^a 3^b, and a position is found by arithmetic, however far out it is.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import floor, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnproof.symbolic.errors import InputError

BASES = (2, 3)
Point = tuple[Fraction, ...]


@dataclass(frozen=True)
class Encoding:
    """The Halton sequence, stretched over the ball of the maximum norm with this centre and radius."""

    name: str
    centre: Point
    radius: Fraction | None  # None for the whole plane.

    def __call__(self, position: int) -> Point:
        return tuple(self._stretch(axis, _reflect(position, base)) for axis, base in enumerate(BASES))

    def table(self, length: int) -> NDArray[np.float64]:
        """The encodings of positions 1 to `length` in float64, one a column."""
        rows = []
        for axis, base in enumerate(BASES):
            left, reflected, scale = np.arange(1, length + 1), np.zeros(length, dtype=np.int64), 1
            while left.any():
                left, digit = np.divmod(left, base)
                reflected, scale = reflected * base + digit, scale * base
            signed = 2 * reflected - scale  # Integers up to the last division, so nothing cancels.
            stretched: Any = signed / (scale - abs(signed)) if self.radius is None else signed / scale
            rows.append(float(self.centre[axis]) + float(self.radius or 1) * stretched)
        return np.array(rows)

    def cell(self, start: int, stride: int) -> list[tuple[Fraction, Fraction]]:
        """For each coordinate, an interval that holds the encoding of every position `start + k stride`."""
        sides = []
        for axis, base in enumerate(BASES):
            modulus = 1
            while stride % (modulus * base) == 0:
                modulus *= base
            low = _reflect(start % modulus, base)
            high = low + Fraction(1, modulus)
            if self.radius is None and (low == 0 or high == 1):
                raise InputError(f"the encodings of the run that starts at position {start} are unbounded")
            sides.append((self._stretch(axis, low), self._stretch(axis, high)))
        return sides

    def classes(self, points: list[Point], within: Fraction) -> tuple[list[int], int]:
        """A first position for each point, and one stride: every position of a class is `within` of its point."""
        moduli, residues = [], []
        for axis, base in enumerate(BASES):
            units = [[self._shrink(axis, point[axis] + step) for step in (-within, 0, within)] for point in points]
            width = min(min(mid - low, high - mid) for low, mid, high in units)
            modulus = base
            while modulus * width.numerator < width.denominator:
                modulus *= base
            moduli.append(modulus)
            residues.append([int(_reflect(floor(mid * modulus), base) * modulus) for _, mid, _ in units])
        stride = prod(moduli)
        basis = [stride // modulus * pow(stride // modulus, -1, modulus) for modulus in moduli]
        starts = (sum(r * b for r, b in zip(pair, basis, strict=True)) for pair in zip(*residues, strict=True))
        return [start % stride or stride for start in starts], stride

    def _stretch(self, axis: int, unit: Fraction) -> Fraction:
        signed = 2 * unit - 1
        return self.centre[axis] + (signed / (1 - abs(signed)) if self.radius is None else self.radius * signed)

    def _shrink(self, axis: int, value: Fraction) -> Fraction:
        offset = value - self.centre[axis]
        return (1 + offset / (1 + abs(offset) if self.radius is None else self.radius)) / 2


def _reflect(position: int, base: int) -> Fraction:
    reflected, scale = 0, 1
    while position:
        position, digit = divmod(position, base)
        reflected, scale = reflected * base + digit, scale * base
    return Fraction(reflected, scale)


_ORIGIN = (Fraction(0), Fraction(0))
ENCODINGS = {
    "plane": Encoding("plane", _ORIGIN, None),
    "box": Encoding("box", _ORIGIN, Fraction(1)),
    "ball": Encoding("ball", (Fraction(1, 2), Fraction(0)), Fraction(1, 10)),
}
