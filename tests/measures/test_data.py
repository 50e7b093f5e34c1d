from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from measures.data import tally
from tte import BadInput

BITS = [1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    "data",
    [
        BITS,
        tuple(BITS),
        iter(BITS),
        Counter(BITS),
        {1.0: 2.0, False: np.int64(3), 7: 0},
        [True, 0.0, Fraction(0), Decimal("1.0"), np.float32(0)],
        *(np.array(BITS, dtype=kind) for kind in (int, bool, float, np.float32, np.uint8, object)),
        *(pd.Series(BITS, dtype=kind) for kind in ("int64", "Int64", "boolean", "Float64", "category")),
        pd.Series(BITS).value_counts().to_dict(),
    ],
)
def test_every_way_of_holding_data_reads_alike(data):
    counts = tally(data)
    assert sorted(counts) == [(0, 3), (1, 2)]
    assert {type(value) for value, _ in counts} <= {int, bool} and {type(count) for _, count in counts} == {int}


def test_labels_rows_and_no_data():
    assert sorted(tally(pd.Series(["a", "b", "a"], dtype="category"))) == [("a", 2), ("b", 1)]
    assert tally(np.array([[1, 2], [1, 2]])) == tally([(1, 2.0), [1, 2]]) == [((1, 2), 2)]
    assert tally(pd.Series([0.1], dtype="float32")) == tally(np.float32([0.1])) == [(Fraction(1, 10), 1)]
    assert tally([]) == tally({}) == tally(np.array([])) == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([1, None], "None"),
        ([1.0, float("nan")], "nan"),
        ([1.0, float("inf")], "Inf"),
        (pd.Series([1, None], dtype="Int64"), "NA"),
        (pd.Series(["a", None], dtype="category"), "missing"),
        (np.ma.masked_array([1, 0], [False, True]), "missing"),
        ({1: -2}, "-2"),
        ({1: 2.5}, "2.5"),
        ({1: float("nan")}, "nan"),
        ({1: "2"}, "'2'"),
        ("0110", "str"),
        (7, "int"),
        ({0, 1}, "set"),
        (pd.DataFrame({"x": BITS}), "DataFrame"),
        (pd.Series(BITS).value_counts(), "to_dict"),
        (pd.DataFrame({"x": BITS}).groupby("x").size(), "to_dict"),
        (pd.Series([1, None], dtype="Float32"), "missing"),
        ([{1: 2}], "observation"),
    ],
)
def test_bad_data_is_named(data, cause):
    with pytest.raises(BadInput, match=cause):
        tally(data)
