"""Every mean and sd of posteriordb's models.

    python benchmarks/models.py DIRECTORY [regressions] [hierarchies] [scaling]

The directory has posteriordb's data as JSON: `eight_schools.json` and `radon_mn.json` as published, and
`regressions.json`, which maps each posterior's name to its `columns`, `y`, `coefficient_priors` and `sigma_prior`.
"""

import json
import sys
from pathlib import Path

import numpy as np
from timing import cpu_seconds, print_table

from measures import flat, half_cauchy, half_normal, infer, normal


def load(name):
    return json.loads((Path(sys.argv[1]) / f"{name}.json").read_text())


def regression(case):
    X, y = np.array(case["columns"]).T, np.array(case["y"])
    kind, scale = case["sigma_prior"] or (None, None)

    def model(tape):
        b = np.array([tape.draw(normal(*prior) if prior else flat()) for prior in case["coefficient_priors"]])
        sigma = tape.draw({"cauchy": half_cauchy, "normal": half_normal}[kind](scale) if kind else flat(low=0))
        tape.observe(normal(X @ b, sigma), y)
        return [*b, sigma]

    return model, X.shape[1] + 1


def eight_schools(data):
    def model(tape):
        mu, tau = tape.draw(normal(0, 5)), tape.draw(half_cauchy(5))
        theta = tape.draw(normal(mu, tau), size=8)
        tape.observe(normal(theta, data["sigma"]), data["y"])
        return [mu, tau, *theta]

    return model, 10


def radon(data):
    county, floor = np.array(data["county_idx"]) - 1, np.array(data["floor_measure"])

    def model(tape):
        sigma_y, sigma_a = tape.draw(half_normal(1)), tape.draw(half_normal(1))
        mu, slope = tape.draw(normal(0, 10)), tape.draw(normal(0, 10))
        a = tape.draw(normal(mu, sigma_a), size=county.max() + 1)
        tape.observe(normal(a[county] + slope * floor, sigma_y), data["log_radon"])
        return [slope, mu, sigma_y, sigma_a, *a]

    return model, county.max() + 5


def summarise(model, count, share):
    """Each mean and sd to this share of the sd."""
    post = infer(model)
    for law in map(post.__getitem__, range(count)):
        sd = law.sd().enclose(relative=share, seconds=600)
        law.mean().enclose(share * float(sd.lo), seconds=600)


def regressions():
    times = {name: cpu_seconds(lambda x=x: summarise(*regression(x), 1e-8)) for name, x in load("regressions").items()}
    slowest = max(times, key=times.get)
    row = len(times), float(np.median([*times.values()])), times[slowest], slowest, sum(t > 2 for t in times.values())
    print_table(["Regressions, to 1e-8 sd", "Median, s", "Slowest, s", "Which", "Over 2 s"], [row])


def hierarchies():
    cases = [
        ("eight schools", eight_schools(load("eight_schools")), 1e-8, 2),
        ("radon", radon(load("radon_mn")), 1e-6, 10),
    ]
    print_table(
        ["Model", "Parameters", "Width, in sd", "Seconds", "Target"],
        ((name, x[1], w, cpu_seconds(lambda x=x, w=w: summarise(*x, w)), target) for name, x, w, target in cases),
    )


def scaling():
    random = np.random.default_rng(0)

    def rows(n):
        X = random.normal(size=(3, n)).round(3)
        y = (X.sum(axis=0) + random.normal(size=n)).round(3)
        return regression({"columns": X, "y": y, "coefficient_priors": [(0, 10)] * 3, "sigma_prior": ("normal", 5)})

    def groups(n):
        county, floor = np.repeat(np.arange(n), 5), random.integers(2, size=5 * n)
        y = (random.normal(1, 0.5, size=n)[county] - floor / 2 + random.normal(size=5 * n)).round(3)
        return radon({"county_idx": county + 1, "floor_measure": floor, "log_radon": y})

    def seconds(model):
        return cpu_seconds(lambda: summarise(model[0], 2, 1e-6))

    print_table(
        ["Two means and sds, to 1e-6 sd", "n", "Seconds", "10 n, seconds"],
        ((make.__name__, n, seconds(make(n)), seconds(make(10 * n))) for make, n in ((rows, 2000), (groups, 100))),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (regressions, hierarchies, scaling)}
    for name in sys.argv[2:] or parts:
        parts[name]()
