"""What a user can ask of a number: bounds of a given width, within a given budget."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from fractions import Fraction
from functools import lru_cache, wraps
from numbers import Integral
from typing import Any, TypeVar, cast

from flint import arb, fmpq, fmpz

from spaces.exact.deciding import notice_printing, require_value
from spaces.exact.evaluators import shallow_ball
from spaces.exact.graph import HAS_DEFERRED, HAS_SOURCE, Node
from spaces.exact.intervals import MAX_EXPONENT, WHOLE_LINE, ZERO, Interval, down, exponent_of, power_of_two
from spaces.exact.literals import Scalar, read_rational, to_fraction
from spaces.exact.precision import MAX_PRECISION, START_PRECISION, at_precision
from spaces.exact.refining import Goal, likely_cause, refine, refine_until
from spaces.exact.sources import Source
from tte.budget import DEFAULT_SECONDS, Budget, within_budget
from tte.enclosure import Enclosure
from tte.errors import BadInput, BudgetExhausted, LimitExceeded, TTEError
from tte.progress import Progress
from tte.watchdog import finishes_by

_AMPLE_BITS = 3400  # a thousand digits
_GLANCE_PRECISION = 512
_UNREACHABLE = power_of_two(-MAX_PRECISION - 1)
_PAST_THE_EXPONENTS = f"the bounds need an exponent past the limit of 2 to the power ±{MAX_EXPONENT}"


Query = TypeVar("Query", bound=Callable[..., Any])


def _on_the_formula(query: Query) -> Query:
    """Spend the budget first on the formulas of deferred numbers, so that what is exact comes out exact."""

    @wraps(query)
    def on_formula(self: "Refinable", *arguments: Any, **options: Any) -> Any:
        if self.traits & HAS_DEFERRED:
            budget, started = Budget(options.get("seconds", DEFAULT_SECONDS), 1), time.monotonic()
            found: list[Refinable] = []
            budget.drain(map(found.append, map(type(self)._formula, [self])))
            self = found[0] if found else self
            options["seconds"] = max(round(budget.seconds - (time.monotonic() - started), 2), 0)
            options["steps"] = options.get("steps") if found else 0
        return query(self, *arguments, **options)

    return cast(Query, on_formula)


class Refinable(Node):
    __slots__ = ()

    def _formula(self) -> "Refinable":
        """The same number, with each deferred one in it replaced by its formula."""
        raise NotImplementedError

    @_on_the_formula
    def enclose(
        self,
        width: Scalar | str | None = None,
        *,
        relative: Scalar | str | None = None,
        seconds: float = DEFAULT_SECONDS,
        steps: int | None = None,
        executor: Executor | None = None,
    ) -> Enclosure:
        """Bounds no wider than `width`, or than `relative` times their larger end; given both, whichever comes first.

        Raises `BudgetExhausted`, with the best bounds so far. Asking again resumes. An `executor` shares the work.
        """
        if width is None and relative is None:
            raise BadInput("say how tight the bounds must be: enclose(width=...) or enclose(relative=...)")
        budget = Budget(seconds, steps, executor=executor)
        (absolute, bits), (share, more_bits) = _tolerance("width", width), _tolerance("relative", relative)
        allowed = _allowance(absolute, share)

        def is_enough(known: Interval) -> bool:
            return known.is_bounded and known.width <= allowed(known)

        def is_out_of_reach(known: Interval) -> bool:
            """The arithmetic is sure to need more precision than there is, unless it turns out exact."""
            least = max(known.lo, known.hi.neg(exact=True))
            return not self.traits & HAS_SOURCE and allowed(known) < least * _UNREACHABLE

        known = self._glance(max(bits, more_bits))
        if self.rational is not None:
            return self._enclosure(known)
        if not (reached := is_enough(known)):
            known = self._pursue(allowed, budget, lambda known: is_enough(known) or is_out_of_reach(known))
            reached = is_enough(known)
        best = known.enclosure()
        if reached:
            if not _may_be_clamped(best) or known.fits_fractions() or (width and best.width <= _fraction(width)):
                return best
            raise LimitExceeded(_PAST_THE_EXPONENTS)
        asked = f"width {_brief(width)}" if relative is None else f"relative width {_brief(relative)}"
        cause = f"precision is limited to {MAX_PRECISION} bits" if is_out_of_reach(known) else likely_cause(self)
        if width is None and 0 in best:
            cause += "; if the number is exactly zero, only `width=` can be met"
        raise BudgetExhausted(
            f"{asked} was not reached (the budget was {budget}); the best bounds are {best}: {cause}", best
        )

    @_on_the_formula
    def bounds(
        self, *, seconds: float = DEFAULT_SECONDS, steps: int | None = None, executor: Executor | None = None
    ) -> Enclosure:
        """The best bounds that the budget buys. Stops early at a thousand digits."""
        return self._enclosure(self._within_bits(_AMPLE_BITS, Budget(seconds, steps, executor=executor)))

    def refinements(
        self, *, seconds: float = DEFAULT_SECONDS, steps: int | None = None, executor: Executor | None = None
    ) -> Iterator[Enclosure]:
        """Nested enclosures, each at most half as wide as the last. The budget is for each one."""
        current = self.bounds(seconds=seconds, steps=1)
        yield current
        if self.traits & HAS_DEFERRED:
            self = within_budget(self._formula, "the function")
        while current.width:
            known = self.known or WHOLE_LINE
            half = down(known.width / 2) if known.is_bounded else None
            budget = Budget(seconds, steps, executor=executor)

            def is_halved(bounds: Interval, half: arb | None = half) -> bool:
                return bounds.is_bounded and (half is None or bounds.width <= half)

            def goal(bounds: Interval, half: arb | None = half) -> arb | None:
                return half

            known = self._pursue(goal, budget, is_halved)
            before, current = current, self._enclosure(known)
            if not is_halved(known):
                raise BudgetExhausted(f"{current} did not halve within {budget}: {likely_cause(self)}", current)
            if _may_be_clamped(current) and not (current.is_bounded and 2 * current.width <= before.width):
                raise LimitExceeded(_PAST_THE_EXPONENTS)
            yield current

    def at(self, effort: int) -> Enclosure:
        """Bounds after a bounded amount of work, which tend to the number as effort grows: about `effort` bits."""
        if self.traits & HAS_DEFERRED:
            return within_budget(self._formula, "the function").at(effort)
        known = self._glance(effort)
        if self.rational is None and not known.width <= power_of_two(-min(effort, MAX_PRECISION)):
            known = refine_until(self, effort, known, lambda _: False)
        return self._enclosure(known)

    def digits(
        self,
        places: int,
        *,
        seconds: float = DEFAULT_SECONDS,
        steps: int | None = None,
        executor: Executor | None = None,
    ) -> str:
        """The number with this many places after the point, off by less than one in the last."""
        if not isinstance(places, (int, Integral)) or places < 0:
            raise BadInput(f"places must be a whole number that is not negative, not {places!r}")
        if (places := int(places)) > MAX_PRECISION // 4:
            raise LimitExceeded(f"{_brief(places)} places are past the limit of {MAX_PRECISION // 4}")
        width = Fraction(1, 4 << (places * 3322 // 1000 + 1))
        enclosure = self.enclose(width, seconds=seconds, steps=steps, executor=executor)
        top, bottom = enclosure.lo.as_integer_ratio()
        scaled = (2 * top * fmpz(10) ** places + bottom) // (2 * bottom)
        text = str(abs(scaled)).rjust(places + 1, "0")
        return ("-" if scaled < 0 else "") + (f"{text[:-places]}.{text[-places:]}" if places else text)

    @_on_the_formula
    def approx(self, *, seconds: float = DEFAULT_SECONDS, steps: int | None = None) -> float:
        """A float, without a guarantee: the middle of the bounds at double precision, or when the budget ends."""
        known = self._within_bits(60, Budget(seconds, steps), floor=1100)
        if not known.is_bounded:
            raise BudgetExhausted(f"no finite bounds were found: {likely_cause(self)}", known.enclosure())
        if self.rational is not None:
            return at_precision(2 * START_PRECISION, lambda: float(arb(self.rational)))
        return at_precision(2 * START_PRECISION, lambda: float((known.lo + known.hi) / 2))

    def __repr__(self) -> str:
        if self.has_variables:
            notice_printing()
            return "Real(depends on variables)"
        if self.rational is not None and self.rational.height_bits() <= 128:
            return f"Real({self.rational})"
        try:
            if self.traits & HAS_DEFERRED:
                formula = finishes_by(time.monotonic() + 0.2, self._formula)
                return "Real(not worked out yet)" if formula is None else repr(formula)
            glance = Budget(0.2, 32 if self.traits & HAS_SOURCE else 4)
            return f"Real({self._enclosure(self._within_bits(50, glance, floor=50))})"
        except TTEError as error:
            return f"Real(<{error}>)"

    def _within_bits(self, bits: int, budget: Budget, floor: int | None = None) -> Interval:
        """Refine to this relative accuracy, or to the absolute accuracy `floor` while the sign is unknown."""
        relative, tiny = power_of_two(-bits), power_of_two(-(floor or bits))

        def is_ample(known: Interval) -> bool:
            return known.is_bounded and known.width <= (
                tiny if known.lo <= 0 <= known.hi else relative * known.magnitude
            )

        known = self._glance(bits)
        return known if self.rational is not None or is_ample(known) else self._pursue(lambda _: None, budget, is_ample)

    def _glance(self, bits: int) -> Interval:
        """The fast lane for a small graph and a modest accuracy: one evaluation, too quick to need a budget."""
        require_value(self, "bound")
        if self.rational is not None:
            return Interval.around(self.rational)
        if isinstance(self.operation, Source):
            return self.operation.bounds()
        precision = max(bits + 16, START_PRECISION)
        if precision > _GLANCE_PRECISION or (precision <= self.precision and not self.traits & HAS_SOURCE):
            return WHOLE_LINE if self.traits & HAS_SOURCE else self.known or WHOLE_LINE
        return at_precision(precision, self._learn_from_ball, precision)

    def _learn_from_ball(self, precision: int) -> Interval:
        ball = shallow_ball(self)
        if not ball.is_finite():
            return WHOLE_LINE
        known = Interval(ball.lower(), ball.upper())
        known = self.known = known.meet(self.known) if self.known else known
        self.precision = max(precision, self.precision)
        return known

    def _pursue(self, goal: Goal, budget: Budget, is_enough: Callable[[Interval], bool]) -> Interval:
        def steps() -> Iterator[None]:
            stream = refine(self, goal)
            if not is_enough(next(stream)):  # what is already known costs no step, so that asking again gains
                for known in stream:
                    if is_enough(known):
                        return
                    progress.update(self._describe_width)
                    yield

        progress = Progress(budget.seconds)
        try:
            budget.drain(steps())
        finally:
            progress.close()
        return self.known or self._glance(0)

    def _describe_width(self) -> str:
        known = self.known or WHOLE_LINE
        return f"width {known.width.str(2, radius=False)}" if known.is_bounded else "no finite bounds yet"

    def _enclosure(self, known: Interval) -> Enclosure:
        if self.rational is None:
            return known.enclosure()
        exact = to_fraction(self.rational)
        return Enclosure(exact, exact)


def _fraction(value: Scalar | str) -> Fraction:
    return to_fraction(read_rational(value))


def _brief(value: Scalar | str | None) -> str:
    return str(value) if isinstance(value, float) else arb(read_rational(value)).str(3, radius=False)


def _may_be_clamped(bounds: Enclosure) -> bool:
    """A quick test that clears nearly all bounds."""
    lo, hi = bounds.lo, bounds.hi
    if isinstance(lo, float) or isinstance(hi, float):
        return True
    return max(lo.denominator, hi.denominator).bit_length() > MAX_EXPONENT


def _tolerance(name: str, value: Scalar | str | None) -> tuple[arb, int]:
    """The tolerance rounded down, and its number of binary places."""
    if value is None:
        return ZERO, 0
    return _common_tolerance(name, value) if type(value) is float else _read_tolerance(name, value)


def _read_tolerance(name: str, value: Scalar | str) -> tuple[arb, int]:
    try:
        tolerance = read_rational(value)
    except BadInput:
        tolerance = fmpq(0)
    if tolerance <= 0:
        raise BadInput(f"{name} must be a positive number, not {value!r}")
    rounded = at_precision(START_PRECISION, lambda: down(arb(tolerance)))
    return rounded, -exponent_of(rounded)


_common_tolerance = lru_cache(maxsize=64)(_read_tolerance)


def _allowance(width: arb, relative: arb) -> Callable[[Interval], arb]:
    if relative.is_zero():
        return lambda known: width
    return lambda known: max(width, down(relative * known.magnitude)) if known.is_bounded else relative
