"""An outsider's space passes the laws and the type checker, and misuse does not."""

import os
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

from examples.circle import CIRCLE
from measures import probability_measures, uniform
from spaces import CANTOR, cos, pi, product, sqrt
from tte import Transformer
from tte.laws import check_space, check_transformer

ROOT = Path(__file__).parents[2]

MISUSE = """
import math
from examples.circle import CIRCLE
from spaces import BITS, CANTOR, REALS, STRINGS, LowerReal, exp, functions, pi, product
from tte import Space, Transformer

class Unfinished(Space[int, int]):
    def encode(self, element: int) -> int:
        return element + 1

REALS.name(exp(CIRCLE.point(CIRCLE.name(pi))))
product(REALS, STRINGS).name((pi, "a"))
REALS.name("pi")  # arg-type
CANTOR.name(pi)  # arg-type
product(REALS, STRINGS).name(("a", pi))  # arg-type
functions(REALS, STRINGS).name(exp)  # arg-type
Unfinished()  # abstract
math.exp(pi)  # arg-type
LowerReal.of(1) - LowerReal.of(1)  # operator
Transformer.lift(len, STRINGS, BITS).then(Transformer.lift(exp, REALS, REALS))  # arg-type
"""


def test_the_circle_obeys_the_laws():
    check_space(CIRCLE, examples=8)
    check_space(CIRCLE, [sqrt(2), pi - pi], examples=3)
    check_space(product(CIRCLE, CANTOR), examples=3)
    check_transformer(Transformer.lift(lambda x: 2 * x, CIRCLE, CIRCLE), CIRCLE, CIRCLE, examples=4)
    assert len((ROOT / "examples/circle.py").read_text().splitlines()) < 80


def test_a_measure_on_the_circle_is_integrated_from_its_name():
    space = probability_measures(CIRCLE)
    law = space.point(space.name(uniform(0, 1).map(lambda x: x, space=CIRCLE)))
    assert Fraction(1, 2) in law.probability(lambda x: cos(2 * pi * x) > 0).enclose(0.4)


def test_mypy_accepts_the_circle_and_rejects_misuse(tmp_path):
    (script := tmp_path / "misuse.py").write_text(MISUSE)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "examples/circle.py", script]
    report = subprocess.run(
        [*command, "--explicit-package-bases"],
        cwd=ROOT,
        env=os.environ | {"MYPYPATH": ""},
        capture_output=True,
        text=True,
    ).stdout
    found = {
        (Path(file).name, int(line), code) for file, line, code in re.findall(r"(.*):(\d+): error.*\[(.*)\]", report)
    }
    lines = enumerate(MISUSE.splitlines(), 1)
    assert found == {("misuse.py", number, line.split("# ")[1]) for number, line in lines if "# " in line}, report
