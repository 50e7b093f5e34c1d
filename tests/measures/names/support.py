"""Shared by the tests of everything that works from a bare name."""

from fractions import Fraction
from itertools import chain, repeat

from measures import MassAbove, probability_measures
from spaces import Open


def bare(measure, disguise=iter, space=None):
    """The measure as it is rebuilt from integers alone."""
    measures = probability_measures(space or measure.space)
    return measures.point(disguise(measures.name(measure)))


def told(space, *facts):
    """The measure whose name gives these (elements of a union, bound) and then no news."""
    measures = probability_measures(space)
    codes = [measures.encode(MassAbove(Open.union(space, union), Fraction(bound))) for union, bound in facts]
    return measures.point(chain(codes, repeat(0)))


def check(quantity, truth, width):
    """Containment and progress."""
    enclosure = quantity.enclose(width, seconds=120)
    assert truth in enclosure
    assert enclosure.width <= width
