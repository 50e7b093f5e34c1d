"""Which histories can be merged: a traced rule reads the counts only through some linear forms, such as a sum.

The values of those forms are the state. Histories in equal states get equal predictions, now and ever after.
"""

from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpq_mat

from spaces import Real
from spaces.symbolic.affine import affine_parts, is_rational

Counts: TypeAlias = tuple[int, ...]


def strides(outputs: Sequence[Real], counts: Sequence[Real]) -> list[Counts]:
    """What one more of each count adds to the state."""
    width, parts = len(counts), affine_parts(outputs, counts, is_rational)
    rows, rank = fmpq_mat(len(parts), width, [slope.rational or 0 for part in parts for slope in part]).rref()
    whole = rows.numer_denom()[0].tolist()[:rank]
    return [tuple(int(row[column]) for row in whole) for column in range(width)]
