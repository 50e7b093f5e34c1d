"""A space written from outside the library: the circle ℝ/ℤ. A point is any `Real`, counted in whole turns."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from measures import Cell
from spaces import REALS, OpenInterval, Real, cos, less, pi, real, sqrt
from tte import Facts, Semidecision, Space, Transformer, decode_rational, encode_rational, pair, unpair

HALF = Fraction(1, 2)


class Arc(NamedTuple):
    """Open, and empty unless its length is positive. It spans at most half a turn, so two meet in one arc."""

    start: Fraction
    length: Fraction


class Circle(Space[Real, Arc]):
    def encode(self, arc: Arc) -> int:
        return 1 + pair(encode_rational(arc.start), encode_rational(arc.length))

    def decode(self, code: int) -> Arc:
        start, length = map(decode_rational, unpair(code - 1))
        return Arc(start, min(length, HALF))

    def includes(self, outer: Arc, inner: Arc) -> bool:
        return inner.length <= 0 or (inner.start - outer.start) % 1 + inner.length <= outer.length

    def disjoint(self, a: Arc, b: Arc) -> bool:
        return min(a.length, b.length) <= 0 or a.length <= (b.start - a.start) % 1 <= 1 - b.length

    def contains(self, arc: Arc, x: Real) -> Semidecision:
        if arc.length <= 0:
            return Semidecision.known(False)
        return less(cos(pi * arc.length), cos(2 * pi * (x - arc.start - arc.length / 2)))

    def describe(self, x: Real, effort: int) -> Iterator[Arc]:
        for near in REALS.describe(x, effort):
            if near.high <= near.low + HALF:
                yield Arc(Fraction(near.low) % 1, Fraction(near.high - near.low))

    def rebuild(self, facts: Facts[Arc]) -> Real:
        def unrolled(arc: Arc) -> list[OpenInterval]:
            """The copy of the arc on the real line that can meet the first one."""
            low = arc.start + math.floor(facts.first().start - arc.start + HALF)
            return [OpenInterval(low, low + arc.length)]

        return REALS.rebuild(facts.derive(unrolled))

    def dense_point(self, index: int) -> Real:
        """Optional: lets the laws choose their own points."""
        return real(decode_rational(index))

    def cells(
        self, shift: Fraction, margin: Fraction, start: Fraction = Fraction(0), size: Fraction = HALF / 2
    ) -> Iterator[Cell]:
        """Optional: lets a measure on the circle be sampled from its name (Lemma 3)."""
        for k in range(4 if size == HALF / 2 else 2):
            arc = Arc(start + k * size + shift + margin, min(size - 2 * margin, HALF))
            yield Cell((arc,), partial(self.cells, shift, margin, start + k * size, size / 2))


CIRCLE = Circle()

if __name__ == "__main__":
    doubling = Transformer.lift(lambda x: 2 * x, CIRCLE, CIRCLE)
    angle = CIRCLE.point(doubling(CIRCLE.name(sqrt(2))))
    print("Twice √2 turns, rebuilt from integers alone:", (angle % 1).digits(20))
