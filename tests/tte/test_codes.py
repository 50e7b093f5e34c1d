from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from tte import decode_integer, decode_list, decode_rational, encode_integer, encode_list, encode_rational, pair, unpair

naturals = st.integers(0, 300) | st.integers(0, 1 << 300) | st.integers(1, 300).map(lambda bits: (1 << bits) - 1)


def test_every_small_natural_is_the_code_of_one_pair_list_and_integer():
    for code in range(3000):
        assert pair(*unpair(code)) == encode_list(decode_list(code)) == encode_integer(decode_integer(code)) == code


@given(naturals, naturals)
def test_pairing_is_a_bijection(first, second):
    assert unpair(pair(first, second)) == (first, second)
    assert pair(*unpair(first)) == first


@given(st.lists(naturals), st.fractions())
def test_lists_and_rationals_come_back(items, rational):
    assert decode_list(encode_list(items)) == items
    assert decode_rational(encode_rational(rational)) == rational


def test_codes_grow_linearly_under_nesting():
    assert reduce(pair, [1000] * 100).bit_length() < 2500
    assert encode_list([1000] * 100).bit_length() < 2500
