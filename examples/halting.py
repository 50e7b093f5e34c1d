"""Theorem 1: conditioning on ever smaller windows looks settled, until the machine halts.

Writes halting.png in the current folder.
"""

from fractions import Fraction

from matplotlib.figure import Figure

from theorems import TuringMachine, distribution_of, halting_gadget

MACHINES = {
    "2-state busy beaver": "1RB1LB_1LA1RZ",
    "3-state busy beaver": "1RB1RZ_1LB0RC_1LC1LA",
    "4-state busy beaver": "1RB1LB_1LA0LC_1RZ1LD_1RD0RA",
    "a machine that loops": "1RA1RA",
}
WINDOWS = [1, 6, 7, 21, 22, 107, 108, 120]

joint = distribution_of(halting_gadget(map(TuringMachine.parse, MACHINES.values())))


def ratios(digits):
    """2ⁿ P(N = n | window) / P(N = 0 | window) for each machine n, where the window holds η = 1/3."""
    low, high = (Fraction(2**digits // 3 + end, 2**digits) for end in (0, 1))
    n = joint.given(lambda v: low < v[1] < high).map(lambda v: v[0])
    return [(2**k * n.probability({k}) / n.probability({0})).enclose(width=0.01) for k in range(1, len(MACHINES) + 1)]


print("digits", *(f"{name:22}" for name in MACHINES))
rows = []
for digits in WINDOWS:
    rows.append(ratios(digits))
    print(f"{digits:6}", *(f"{ratio!s:22}" for ratio in rows[-1]))

figure = Figure(figsize=(7, 6), layout="constrained")
for axes, name, column in zip(
    figure.subplots(len(MACHINES), sharex=True), MACHINES, zip(*rows, strict=True), strict=True
):
    lows, highs = [float(ratio.lo) for ratio in column], [float(ratio.hi) for ratio in column]
    axes.fill_between(WINDOWS, lows, highs, step="post", color="C0", linewidth=2)
    axes.set(title=name, ylim=(0.5, 1.5), yticks=[2 / 3, 1, 4 / 3], yticklabels=["2/3", "1", "4/3"])
figure.supxlabel("binary digits of η that are known")
figure.supylabel("ratio of conditional probabilities")
figure.savefig("halting.png")
