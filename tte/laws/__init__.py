"""One-call checks of a space, a transformer or a measure. They need hypothesis: install the `testing` extra."""

from tte.laws.evidence import LawViolation
from tte.laws.of_measures import check_measure
from tte.laws.of_spaces import check_space
from tte.laws.of_transformers import check_transformer
from tte.laws.strategies import Disguise, awkward_names, disguises, elements, open_sets, points

__all__ = [
    "Disguise",
    "LawViolation",
    "awkward_names",
    "check_measure",
    "check_space",
    "check_transformer",
    "disguises",
    "elements",
    "open_sets",
    "points",
]
