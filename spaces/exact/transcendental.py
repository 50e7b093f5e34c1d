"""The operations of the expression graph, each defined here once for every evaluator: roots and analytic functions."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import methodcaller
from typing import Any

from attrs import evolve
from flint import acb, arb, arb_series, fmpq, fmpz

from spaces.exact import intervals
from spaces.exact.intervals import (
    INFINITY,
    NAN,
    NONNEGATIVE,
    ONE,
    SIGNED_UNIT,
    WHOLE_LINE,
    ZERO,
    Interval,
    down,
    monotone,
    up,
)
from spaces.exact.primitives import NAN_BOX, NotSmooth, Primitive
from tte.errors import DomainError


def analytic(
    name: str,
    function: Callable[[Any], Any],
    interval: Callable[[Interval], Interval],
    *,
    smooth_at: Callable[[arb], bool] = arb.is_finite,
    holomorphic_on: Callable[[acb], bool] | None = None,
    series: Callable[[arb_series], arb_series] | None = None,
    values: Mapping[int, int] | Callable[[fmpq], fmpq | None] = lambda x: None,
) -> Primitive:
    """A primitive of one argument. Unless told more, it is holomorphic wherever it is smooth at the real part."""
    on_series = series or function
    allows_box = holomorphic_on or (lambda box: smooth_at(box.real))

    def checked_series(x: arb_series) -> arb_series:
        if not smooth_at(x[0]):
            raise NotSmooth
        return on_series(x)

    def exactly(x: fmpq) -> fmpq | None:
        if callable(values):
            return values(x)
        return fmpq(values[int(x.p)]) if x.q == 1 and int(x.p) in values else None

    return Primitive(
        name,
        lambda x: function(x) if smooth_at(x) else NAN,
        interval,
        lambda x: function(x) if x.is_finite() and allows_box(x) else NAN_BOX,
        checked_series,
        exactly,
    )


def _method(name: str) -> Callable[[Any], Any]:
    return methodcaller(name)


def _increasing(name: str, image: Interval, at_zero: int, **details: Any) -> Primitive:
    """Increasing on the whole line."""
    return analytic(name, _method(name), monotone(name, _method(name), image=image), values={0: at_zero}, **details)


def _is_positive(x: arb) -> bool:
    return x > 0 and x.is_finite()


def _avoids_negative_axis(box: acb) -> bool:
    return box.real > 0 or box.imag > 0 or box.imag < 0


PI = Primitive("pi", arb.pi, lambda: Interval.around(arb.pi()), acb.pi, lambda: arb_series([arb.pi()]))

EXP = _increasing("exp", NONNEGATIVE, 1)
EXPM1 = _increasing("expm1", Interval(-ONE, INFINITY), 0, series=lambda x: x.exp() - 1)
SINH = _increasing("sinh", WHOLE_LINE, 0, series=lambda x: (x.exp() - (-x).exp()) / 2)
TANH = _increasing("tanh", SIGNED_UNIT, 0, series=lambda x: 1 - 2 * ((2 * x).exp() + 1).inv())
ERF = _increasing("erf", SIGNED_UNIT, 0)
ERFC = analytic(
    "erfc", _method("erfc"), monotone("erfc", arb.erfc, image=Interval(ZERO, arb(2)), increasing=False), values={0: 1}
)
ATAN = analytic(
    "atan",
    _method("atan"),
    lambda x: Interval(down(x.lo.atan()), up(x.hi.atan())),
    holomorphic_on=lambda box: box.real > 0 or box.real < 0 or abs(box.imag) < 1,
    values={0: 0},
)


def _log_gumbel_range(x: Interval) -> Interval:
    def at(end: arb) -> arb:
        return end - end.exp()

    ends = [Interval.around(at(end)) if end.is_finite() and end < _FAR else None for end in x]
    if x.lo >= _FAR:
        return Interval(-INFINITY, up(at(_FAR)))
    least = min(down(end.lo) if end else -INFINITY for end in ends)
    top = ends[0] if x.lo > 0 else ends[1] if x.hi < 0 else None
    return Interval(least, top.hi if top else -ONE)


_FAR = arb(1 << 16)
LOG_GUMBEL = analytic("x - exp(x)", lambda x: x - x.exp(), _log_gumbel_range, values={0: -1})
"""One operation, as intervals cannot see that it is at most -1."""

LOG = analytic(
    "log",
    _method("log"),
    monotone("log", arb.log, domain=NONNEGATIVE, closed=False),
    smooth_at=_is_positive,
    holomorphic_on=_avoids_negative_axis,
    values={1: 0},
)
LOG1P = analytic(
    "log1p",
    _method("log1p"),
    monotone("log1p", arb.log1p, domain=Interval(-ONE, INFINITY), closed=False),
    smooth_at=lambda x: x > -1 and x.is_finite(),
    series=lambda x: (1 + x).log(),
    values={0: 0},
)
ASIN, ACOS = (
    analytic(
        name,
        _method(name),
        monotone(name, _method(name), domain=SIGNED_UNIT, increasing=name == "asin"),
        smooth_at=lambda x: abs(x) < 1,
        values={zero_at: 0},
    )
    for name, zero_at in (("asin", 0), ("acos", 1))
)


@lru_cache(maxsize=256)
def nth_root(degree: int) -> Primitive:
    """The root of degree at least 2, of a number that is not negative."""
    name = "sqrt" if degree == 2 else "root"

    def function(x: Any) -> Any:
        if isinstance(x, acb) and not x.imag.is_zero():  # across the real axis, Arb's root is as wide as the radius's
            return (x.log() / degree).exp()
        return x.sqrt() if degree == 2 else x.root(degree)

    def exactly(x: fmpq) -> fmpq | None:
        if x < 0:
            raise DomainError(f"{name} is not defined at {x}")
        root = fmpq(fmpz(x.p).root(degree), fmpz(x.q).root(degree))
        return root if root**degree == x else None

    root = analytic(
        name,
        function,
        monotone(name, lambda x: x if x.is_zero() else function(x), domain=NONNEGATIVE, image=NONNEGATIVE),
        smooth_at=_is_positive,
        holomorphic_on=_avoids_negative_axis,
        series=None if degree == 2 else lambda x: (x.log() / degree).exp(),
        values=exactly,
    )
    return evolve(root, degree=degree)


SQRT = nth_root(2)


def _may_pass(x: Interval, quarter_turn: int, period: int) -> bool:
    """Whether x may hold (quarter_turn + k * period) * π/2 for a whole k."""
    first, last = ((2 * end / arb.pi() - quarter_turn) / period for end in x)
    return not (down(first).ceil() > up(last))


def _wave(name: str, crest: int, at_zero: int) -> Primitive:
    def on_interval(x: Interval) -> Interval:
        if not x.is_bounded:
            return SIGNED_UNIT
        lo, hi = Interval.around(getattr(x.lo, name)()).hull(Interval.around(getattr(x.hi, name)())).meet(SIGNED_UNIT)
        return Interval(-ONE if _may_pass(x, crest + 2, 4) else lo, ONE if _may_pass(x, crest, 4) else hi)

    return analytic(name, _method(name), on_interval, values={0: at_zero})


SIN, COS = _wave("sin", 1, 0), _wave("cos", 0, 1)


def _tan_interval(x: Interval) -> Interval:
    return Interval(down(x.lo.tan()), up(x.hi.tan())) if x.is_bounded and not _may_pass(x, 1, 2) else WHOLE_LINE


def _tan_series(x: arb_series) -> arb_series:
    if not x[0].tan().is_finite():
        raise NotSmooth
    return x.tan()


TAN = analytic("tan", _method("tan"), _tan_interval, series=_tan_series, values={0: 0})
COSH = analytic(
    "cosh",
    _method("cosh"),
    lambda x: monotone("cosh", arb.cosh, image=Interval(ONE, INFINITY))(intervals.absolute(x)),
    series=lambda x: (x.exp() + (-x).exp()) / 2,
    values={0: 1},
)


def _log_gamma_interval(x: Interval) -> Interval:
    """log Γ is convex: it is greatest at an end, and above its tangents."""
    part = intervals.within("log_gamma", x, NONNEGATIVE, closed=False)
    left, right = (end.lgamma() if _is_positive(end) else NAN for end in part)
    if part.lo >= 1.5:
        least = down(left)
    elif part.hi <= 1.25:
        least = down(right)
    else:
        near = min(max(arb(1.4616321449683623), part.lo), part.hi)  # any point would do; this one is near the minimum
        reach = part.meet(Interval(arb(1.25), arb(1.5))).ball() - near
        least = down(near.lgamma() + near.digamma() * reach)
    return Interval(least, max(up(left), up(right)))


LOG_GAMMA = analytic("log_gamma", _method("lgamma"), _log_gamma_interval, smooth_at=_is_positive, values={1: 0, 2: 0})
