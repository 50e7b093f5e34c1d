"""A majorant is never below its formula, whatever the parameters."""

from itertools import product

import pytest

from measures import beta, gamma
from measures.asymptotics.models import likelihood_on_boxes
from measures.conditioning import joint_likelihood
from measures.densities.log_densities import majorant
from spaces import above, real
from spaces.exact.number import substitute, variable


@pytest.mark.parametrize("family", [gamma, beta])
def test_it_lies_above(family):
    a, b, data = variable(), variable(), [(real(0.25), 2), (real(0.5), 1)]
    ((piece, _),) = likelihood_on_boxes(
        lambda: joint_likelihood(lambda p: family(*p), data, (a, b)), [(a, above(0)), (b, above(0))]
    )
    ratio = majorant([a, b], piece) / piece.formula
    for x, y in product(map(real, (1e-6, 0.1, 1, 3, 100, 300)), repeat=2):
        assert substitute([ratio], [(a, x), (b, y)])[0] > 1
