"""Natural numbers that stand for finite things. Every natural decodes, and codes grow linearly in what they hold."""

from collections.abc import Iterable
from fractions import Fraction

__all__ = [
    "decode_integer",
    "decode_list",
    "decode_rational",
    "encode_integer",
    "encode_list",
    "encode_rational",
    "pair",
    "unpair",
]


def _pairs_shorter_than(length: int) -> int:
    return ((length - 1) << length) + 1


def pair(first: int, second: int) -> int:
    """A bijection from pairs of naturals to naturals.

    Read n as the binary digits of n + 1 after the leading one. Pairs are listed by total length, then by the
    length of the first part, then by their digits. Cantor's pairing would double the length at each nesting.

    >>> unpair(pair(3, 2**100)) == (3, 2**100)
    True
    """
    head, tail = (first + 1).bit_length() - 1, (second + 1).bit_length() - 1
    digits = (first + 1 - (1 << head)) << tail | (second + 1 - (1 << tail))
    return _pairs_shorter_than(head + tail) + (head << (head + tail)) + digits


def unpair(code: int) -> tuple[int, int]:
    length = code.bit_length() - code.bit_length().bit_length() + 2
    while _pairs_shorter_than(length) > code:
        length -= 1
    rank = code - _pairs_shorter_than(length)
    head = rank >> length
    tail = length - head
    digits = rank - (head << length)
    return (digits >> tail) + (1 << head) - 1, (digits & ((1 << tail) - 1)) + (1 << tail) - 1


def encode_list(codes: Iterable[int]) -> int:
    """A bijection from finite lists of naturals to naturals."""
    code = 0
    for item in reversed(list(codes)):
        code = 1 + pair(item, code)
    return code


def decode_list(code: int) -> list[int]:
    items = []
    while code:
        item, code = unpair(code - 1)
        items.append(item)
    return items


def encode_integer(number: int) -> int:
    """The position of `number` in 0, 1, -1, 2, -2, …"""
    return 2 * number - 1 if number > 0 else -2 * number


def decode_integer(code: int) -> int:
    return (code + 1) // 2 if code % 2 else -(code // 2)


def encode_rational(number: Fraction) -> int:
    return pair(encode_integer(number.numerator), number.denominator - 1)


def decode_rational(code: int) -> Fraction:
    top, bottom = unpair(code)
    return Fraction(decode_integer(top), bottom + 1)
