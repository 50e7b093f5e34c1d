"""The inverses of the increasing primitives."""

from collections.abc import Callable
from typing import NamedTuple

from spaces.exact.elementary import exp, expm1, log, log1p, pi, tan
from spaces.exact.number import Real, real
from spaces.exact.transcendental import ATAN, EXP, EXPM1, LOG, LOG1P, TANH


class Increasing(NamedTuple):
    inverse: Callable[[Real], Real]
    image: tuple[Real | None, Real | None] = (None, None)  # open
    defined_from: int | None = None


INCREASING = {
    EXP: Increasing(log, (real(0), None)),
    EXPM1: Increasing(log1p, (real(-1), None)),
    LOG: Increasing(exp, defined_from=0),
    LOG1P: Increasing(expm1, defined_from=-1),
    ATAN: Increasing(tan, (-pi / 2, pi / 2)),
    TANH: Increasing(lambda t: (log1p(t) - log1p(-t)) / 2, (real(-1), real(1))),
}
