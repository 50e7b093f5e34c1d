from measures import normal
from spaces.exact.number import variable
from spaces.symbolic.tracing import branches, trace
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


def test_a_trace_proves_nothing_if_the_function_swallows_what_ended_it():
    x = variable()

    def hides(test):
        try:
            return test()
        except BaseException:
            return 7

    assert trace(lambda: hides(lambda: x > 0)) is None
    assert trace(lambda: hides(lambda: float(x))) is None
    assert trace(lambda: 1 if x > 0 else 2, lambda margin: False) == 2
