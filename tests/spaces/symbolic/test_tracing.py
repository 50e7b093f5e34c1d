from measures import normal
from spaces.exact.number import variable
from spaces.symbolic.tracing import branches
from tte import BadInput


def test_only_a_branch_outside_the_domain_is_left_out():
    x = variable()
    (valid,) = branches(lambda: normal(0, x).valuation.likelihood(1).value)
    assert valid.range_of(x).lo == 0

    def refuses_variables():
        if x > 5:
            raise BadInput("this might not befall a plain number")
        return x

    assert branches(refuses_variables) is None
