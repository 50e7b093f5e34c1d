"""Whether an atom of a model lies at an observation (Equation 2).

If the atom moves with a continuous draw, it hits the observation on a null set of runs, and yet adds to the density of
the data. No weight on the runs can express that, so it is refused.
"""

from collections.abc import Callable
from typing import Any

from measures.execution.symbolic_tape import SymbolicTape
from spaces import Real
from spaces.exact.deciding import current_judge
from spaces.values import canonical, is_number
from tte import BadInput


def lies_at(observation: Any) -> Callable[[Any], bool]:
    """A test for atoms. It looks out for the draws that have been made by now."""
    judge = current_judge()

    def hits_by_chance(atom: Any, place: Any) -> bool:
        if isinstance(atom, tuple) and isinstance(place, tuple) and len(atom) == len(place):
            pairs = list(zip(atom, place, strict=True))
            fixed = [pair for pair in pairs if not hits_by_chance(*pair)]
            return len(fixed) < len(pairs) and all(part == other for part, other in fixed)
        moves = isinstance(atom, Real) and atom.has_variables and is_number(place)
        return moves and isinstance(judge, SymbolicTape) and judge.may_vanish(atom - place)

    def test(atom: Any) -> bool:
        if hits_by_chance(atom := canonical(atom), observation):
            raise BadInput(
                f"the model has an atom whose place depends on a continuous draw, and may be {observation!r}; "
                "give it a density, or a fixed place, as in `dirac(0) if x < 0 else ...`"
            )
        return bool(atom == observation)

    return test
