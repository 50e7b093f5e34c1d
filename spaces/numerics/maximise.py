"""Branch and bound for the point where a function is greatest.

The search keeps boxes that together hold every global maximum, and prunes them all in each sweep. Their hull is the
answer, so it is valid at every stage, and no claim that a maximum is unique is ever needed for a bound.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count

from flint import arb

from spaces.exact.evaluators import Program
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, WHOLE_LINE, power_of_two, up
from spaces.exact.number import Real, streamed
from spaces.exact.precision import MAX_PRECISION, at_precision, steps_at
from spaces.exact.sources import Aim, Bounds
from spaces.numerics.boxes import Box, describe, hull_of, narrowness
from spaces.numerics.diagnosis import (
    DIAGNOSIS_PRECISION,
    TIE_BITS,
    ModeOnBoundary,
    SeveralModes,
    SingularInformation,
    UnboundedDensity,
    find_pole,
    find_ridge,
)
from spaces.numerics.krawczyk import FARTHEST, Candidate, is_beyond, prune
from spaces.numerics.objective import Objective, sharpen
from spaces.symbolic.matrices import is_negative_definite
from tte import BadInput, LimitExceeded
from tte.streams import Resumable, Steps

MAX_BOXES = 50_000
_FAR = 64  # bits of magnitude, or of narrowness, past which a search that has not ended is diagnosed


class Maximum:
    """The maximum of a function that is given in pieces. `subject` names the function in errors."""

    def __init__(self, pieces: Sequence[Objective], subject: str) -> None:
        self._pieces, self._subject = pieces, subject
        self._places = {id(piece): Program(piece.chart.places, piece.chart.coordinates) for piece in pieces}
        self._state: tuple[list[Candidate], arb] = [Candidate.whole(piece) for piece in pieces], MINUS_INFINITY
        self._wanted_bits, self._waiting_on = 0, ""
        self._sweeps = Resumable(self._search)
        self.point = tuple(streamed(partial(self._coordinate, i)) for i in range(len(pieces[0].chart.domain)))

    point: tuple[Real, ...]

    def certify_regular(self) -> Steps[int]:
        """The index of the piece, once the maximum is proved to be one inner point of negative curvature."""
        while True:
            candidates, _ = self._state
            piece, hull = candidates[0].objective, hull_of(candidate.box for candidate in candidates)
            bits, is_resolved = self._precision(hull), self._is_resolved(hull)
            where = f"{self._subject} is greatest at {describe(self._hull())}"
            edges = [side for i, side in enumerate(hull) if Candidate(piece, hull, ()).touches_edge(i)]
            if any(candidate.objective is not piece for candidate in candidates):
                if self._is_resolved(self._hull()):
                    raise ModeOnBoundary(f"{where}, on the boundary between two of its formulas")
            elif any(side.lo == side.hi for side in edges):
                raise ModeOnBoundary(f"{where}, on the boundary of its support")
            elif edges:
                if is_resolved:
                    raise ModeOnBoundary(f"{where}, on the boundary of its support or too near it to tell")
            elif (hessian := at_precision(bits, piece.curvature, hull)) and at_precision(
                bits, is_negative_definite, hessian
            ):
                return self._pieces.index(piece)
            elif is_resolved:
                fault = "its curvature is zero, or too small to tell" if hessian else "it has no second derivative"
                raise SingularInformation(f"the information is singular: {where}, where {fault}")
            while not next(self._sweeps):
                yield None
            yield None

    @property
    def hindrance(self) -> str:
        if self._waiting_on:
            return self._waiting_on
        if all(side.is_bounded for side in self._hull()):
            return f"the maximum of {self._subject} may still lie in any of {len(self._state[0])} boxes"
        return f"{self._subject} has not been bounded far out; restrict the parameters to a bounded range"

    def _coordinate(self, axis: int, aim: Aim) -> Bounds:
        while True:
            self._wanted_bits, aim.cause, candidates = aim.bits, self.hindrance, self._state[0]
            side = self._hull()[axis] if candidates[0].ceiling < INFINITY else WHOLE_LINE  # there may be no maximum
            yield side
            if side.width > aim.width:
                if self._precision(candidates[0].box) >= MAX_PRECISION:
                    return
                while not next(self._sweeps):
                    aim.cause = self._waiting_on or aim.cause
                    yield None

    def _precision(self, box: Box) -> int:
        bits = narrowness(box)
        return min(128 + 3 * (bits if any(side.lo < side.hi for side in box) else self._wanted_bits), MAX_PRECISION)

    def _locate(self, objective: Objective, box: Box) -> Box:
        program = self._places[id(objective)]
        return tuple(at_precision(max(self._precision(box), 128), program.on_intervals, *box))

    def _hull(self) -> Box:
        groups = ([other.box for other in self._state[0] if other.objective is piece] for piece in self._pieces)
        return hull_of(
            self._locate(piece, hull_of(boxes)) for piece, boxes in zip(self._pieces, groups, strict=True) if boxes
        )

    def _is_level(self) -> bool:
        """Whether the greatest height is known to TIE_BITS."""
        candidates, floor = self._state
        return up(candidates[0].ceiling - floor) < power_of_two(-TIE_BITS)

    def _is_resolved(self, hull: Box) -> bool:
        return narrowness(hull) >= _FAR and self._is_level()

    def _search(self) -> Iterator[bool | None]:
        """The endless search. It yields True after each sweep."""
        crowd = 64
        for sweep in count(1):
            yield from self._sweep()
            candidates = self._state[0]
            if len(candidates) >= crowd:
                crowd = 2 * len(candidates)
                yield from steps_at(DIAGNOSIS_PRECISION, self._refuse_ridge())
            if sweep in (8, 16) or sweep % 32 == 0:
                yield from steps_at(DIAGNOSIS_PRECISION, self._refuse_pole())
            self._refuse_ties_and_escapes()
            yield True

    def _sweep(self) -> Iterator[None]:
        candidates, floor = self._state
        coarsest = min(narrowness(candidate.box) for candidate in candidates)
        is_exact = all(not candidate.open_axes for candidate in candidates)
        needed = 16 + (self._wanted_bits if is_exact else min(2 * coarsest, max(coarsest, self._wanted_bits)))
        for piece in {id(candidate.objective): candidate.objective for candidate in candidates}.values():
            for cause in chain(piece.sharpen(needed), sharpen(self._places[id(piece)].sources, needed)):
                self._waiting_on = cause
                yield None
        self._waiting_on = ""
        kept: list[Candidate] = []
        for index, candidate in enumerate(candidates, 1):
            if narrowness(candidate.box) > 2 * coarsest + _FAR and candidate.open_axes:  # let the others catch up
                kept.append(candidate)
            elif not candidate.ceiling < floor:
                bits = max(self._precision(candidate.box), 128 + 3 * min(coarsest, 2 * TIE_BITS))
                parts, floor = yield from steps_at(bits, prune(candidate, floor))
                kept += parts
                if index % 8 == 0:
                    yield None
        kept = sorted((part for part in kept if not part.ceiling < floor), key=lambda part: part.ceiling, reverse=True)
        if not kept:
            raise BadInput(f"{self._subject} is zero or undefined everywhere")
        if len(kept) > MAX_BOXES:
            raise LimitExceeded(f"the maximum of {self._subject} may lie in any of more than {MAX_BOXES} boxes")
        self._state = kept, floor

    def _refuse_ridge(self) -> Steps[None]:
        candidates, floor = self._state
        bounded = [candidate for candidate in candidates if all(side.is_bounded for side in candidate.box)]
        if len(bounded) >= 16 and (ridge := (yield from find_ridge(bounded, floor))):
            first, second = (describe(self._locate(*point)) for point in ridge[:2])
            raise SingularInformation(
                f"the information is singular: {self._subject} is level, to 30 digits, along a ridge through {first} "
                f"and {second}, so the parameters are not identified and no single point is the mode"
            )

    def _refuse_pole(self) -> Steps[None]:
        candidates, _ = self._state
        suspects = [x for x in candidates if x.ceiling == INFINITY and all(side.is_bounded for side in x.box)]
        if pole := (yield from find_pole(suspects[:64])):
            where = describe(self._locate(pole.objective, pole.box))
            raise UnboundedDensity(f"{self._subject} is unbounded: it keeps rising toward {where}, for 24 digits")
        if stuck := next((suspect for suspect in suspects if narrowness(suspect.box) > TIE_BITS), None):
            where = describe(self._locate(stuck.objective, stuck.box))
            raise LimitExceeded(f"{self._subject} could not be bounded near {where}; keep the range away from there")

    def _refuse_ties_and_escapes(self) -> None:
        candidates, _ = self._state
        hull = self._hull()
        if not all(side.is_bounded for side in hull):
            is_stuck = any(is_beyond(side, FARTHEST) for candidate in candidates for side in candidate.box)
            if all(any(is_beyond(side, _FAR) for side in candidate.box) for candidate in candidates):
                if is_stuck or self._is_level():
                    raise ModeOnBoundary(f"{self._subject} keeps rising toward the boundary at {describe(hull)}")
            elif is_stuck:
                raise LimitExceeded(
                    f"{self._subject} could not be bounded at infinity; restrict the parameters to a bounded range"
                )
        elif self._is_level() and all(narrowness(x.box) >= narrowness(hull) + _FAR for x in candidates):
            places = sorted({describe(self._locate(x.objective, x.box)) for x in candidates})
            if len(places) > 1:
                raise SeveralModes(
                    f"{self._subject} has several modes, equally high to 30 digits: {', '.join(places[:4])}"
                )
