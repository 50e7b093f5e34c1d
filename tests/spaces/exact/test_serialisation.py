import pickle

import pytest
from flint import arb, fmpq, fmpq_poly

from spaces import exp, pi, real, sqrt
from spaces.exact.graph import shape_of
from spaces.exact.horner import polynomial_at
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, NAN, UNIT
from spaces.exact.number import apply, somewhere_in, streamed, substitute, variable
from spaces.exact.precision import at_precision
from spaces.exact.primitives import Primitive
from spaces.exact.serialisation import Parcel
from spaces.exact.special import beta_cdf, beta_survival, log_gamma_quantile, log_gamma_upper_quantile


def elsewhere(function, *arguments):
    parcel = Parcel(function, arguments, {})
    call = parcel.pack()
    reply = call and pickle.loads(pickle.dumps(call))()
    return reply and parcel.unpack(reply)


def test_balls_come_back_whole():
    third = at_precision(500, lambda: arb(1) / 3)
    balls = [third, third.mid(), arb((1, -(10**30))), INFINITY, MINUS_INFINITY, NAN]
    inexact, *exact, nan = elsewhere(list, balls)
    assert inexact.contains(third) and inexact.rel_accuracy_bits() > 490
    assert exact == balls[1:-1] and nan.is_nan()


def test_a_reply_is_built_on_the_callers_own_variables_and_sources():
    x, y, source = variable(), variable(), somewhere_in(UNIT)
    (found,) = elsewhere(substitute, [exp(x) ** 3 + sqrt(x) * source], [(x, y + pi)])
    assert shape_of(found) is shape_of(exp(y + pi) ** 3 + sqrt(y + pi) * source)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: beta_cdf(pi, real(2), x),
        lambda x: beta_survival(pi, real(2), x),
        lambda x: log_gamma_quantile(pi, x),
        lambda x: log_gamma_upper_quantile(pi, x),
        lambda x: polynomial_at(fmpq_poly([1, fmpq(2, 3), 5]), x) ** "2/7",
    ],
)
def test_operations_keep_their_meaning(function):
    x = variable()
    (found,) = elsewhere(substitute, [function(x)], [(x, 1 / pi)])
    assert found.digits(20) == function(1 / pi).digits(20)


def test_parts_that_a_worker_has_kept_stand_for_those_of_each_caller():
    for _ in range(2):
        x, y = variable(), variable()
        graph = exp(x) * y
        parcel = Parcel(substitute, ([graph], [(x, pi)]), {}, recurring=[graph])
        assert shape_of(*parcel.unpack(parcel.pack()())) is shape_of(exp(pi) * y)


def test_a_deep_graph_travels():
    x = total = variable()
    for _ in range(5000):
        total = total + x
    assert elsewhere(substitute, [total], [(x, real(2))]) == [10_002]


class Foreign:
    pass


def test_users_code_stays_at_home():
    own_operation = apply(Primitive("exp", arb.sin, lambda x: UNIT), variable())
    for value in (Foreign(), elsewhere, lambda: 0, own_operation):
        assert Parcel(list, ([value],), {}).pack() is None


def test_a_source_is_neither_refined_nor_made_elsewhere():
    assert elsewhere(max, streamed(lambda aim: iter(()), UNIT), real("1/2")) is None
    assert elsewhere(somewhere_in, UNIT) is None
