"""Corollary 1: the posterior from a sufficient statistic alone.

In 200 corps-years of the Prussian army, horse kicks killed 122 men (von Bortkiewicz 1898; the subset of Fisher 1925).
"""

from measures import negative_binomial
from spaces import above, real
from theorems import posterior_from_statistic, predictive_from_statistic


def next_year(years, deaths):
    return negative_binomial(1 + deaths, (1 + years) / (2 + years))


def given(years, deaths, **options):
    return posterior_from_statistic(next_year, lambda x: x, size=years, total=deaths, **options)


if __name__ == "__main__":
    print("P(most years see no death):")
    for route, shortcuts, width in (("by proof", True, 1e-20), ("from predictions alone", False, 1e-2)):
        quiet = given(200, 122, shortcuts=shortcuts).mass_of({0})
        print(f"  {route}: {quiet.probability(above(0.5)).enclose(width=width)}")

    print("The converse gives the prediction back. P(no death next year):")
    for predictive in (next_year, predictive_from_statistic(given)):
        print(" ", predictive(real(200), real(122)).probability({0}).digits(15))
