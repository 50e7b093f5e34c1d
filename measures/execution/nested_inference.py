"""Drawing from a sampler's law inside another sampler. Its rejections and weights must stay its own."""

from collections.abc import Callable
from typing import Any

from measures.execution.estimates import finished_weights
from measures.execution.expectations import least_mass
from measures.execution.path_tree import PathTree
from measures.execution.residual_bound import EveryTape
from measures.execution.symbolic_tape import SymbolicTape
from measures.integration.paths import SymbolicPath
from measures.tape import Tape
from spaces import real
from spaces.exact.deciding import NotAValue
from spaces.exact.intervals import NONNEGATIVE
from spaces.exact.number import somewhere_in
from tte import BadInput, Undecided

MAX_REJECTIONS = 100_000
_STAGES_TO_LOOK_AT = 3


def draw(law: PathTree, tape: Tape) -> Any:
    if isinstance(tape, EveryTape):
        tape.knows_the_law = False
        return law.any_result(tape)
    # The evidence is refined later, so it must come from the run that `among` freezes, whose variables stay put.
    if isinstance(tape, SymbolicTape) and (normalised := tape.once(lambda: _normaliser(law))):
        return tape.among(law.explore_afresh, normalised)
    if is_weighed(law):
        raise BadInput("a posterior that depends on earlier draws cannot be drawn from, unless its prior is finite")
    for _ in range(MAX_REJECTIONS):
        if accepted := tape.attempt(lambda own: _one_run(law, own)):
            return accepted[0]
    raise Undecided(f"{MAX_REJECTIONS} runs in a row were rejected: the condition may have probability zero")


def is_weighed(law: PathTree) -> bool:
    """By more than the indicator of an event."""
    return any(step.ceiling for step in law.steps)


def _one_run(law: PathTree, tape: Tape) -> Any:
    value = law.sampler(tape)
    for step in law.steps:
        if step.likelihood:
            tape.require(step.likelihood(value).value == 1)
        value = step.image(value)
    return value


def _normaliser(law: PathTree) -> Callable[[SymbolicPath], SymbolicPath | None] | None:
    """Division by the evidence. None where trying again after a rejection is as good, or is the only way."""
    if law.is_being_explored:
        return None
    exploration = law.exploration
    exploration.advance_until(lambda: len(exploration.stages) >= _STAGES_TO_LOOK_AT)
    early = exploration.stages[:_STAGES_TO_LOOK_AT]  # so that the route does not depend on what was asked before
    if early[-1].is_whole:
        return None
    if any(path.has_free_variables for path in (*finished_weights(early), *early[-1].rest)):
        if early[-1].rest or not is_weighed(law):
            return None
        try:
            evidence, dimension = least_mass(finished_weights(early))
        except NotAValue:
            return None
        doubt = real(0)
    else:
        exploration.advance_until(lambda: law.tally_after(len(exploration.stages)).is_settled)
        found = law.tally_after(len(exploration.stages))
        found.require_mass()
        dimension, evidence = found.dimension, found.finished if found.is_complete else law.evidence
        doubt = found.doubt

    def normalised(weight: SymbolicPath) -> SymbolicPath | None:
        share = 1 / evidence + doubt if weight.dimension == dimension else somewhere_in(NONNEGATIVE)
        return weight.times(share, -weight.dimension) if weight.dimension <= dimension else None

    return normalised
