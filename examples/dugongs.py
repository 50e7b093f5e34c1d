"""A tail that MCMC does not find. It takes about a minute.

The ages and lengths of 27 dugongs are from Ratkowsky (1983), and the growth curve is Carlin and Gelfand's (1991), with
the priors of posteriordb. As `rate` nears 1 the curve becomes a line, and the adult length may be as large as its prior
allows. That ridge has little mass but most of the variance, so a chain that misses it reports a far smaller sd.
"""

import numpy as np

from measures import gamma, infer, normal, uniform
from spaces import sqrt

# fmt: off
AGES = np.array([
    1, 1.5, 1.5, 1.5, 2.5, 4, 5, 5, 7, 8, 8.5, 9, 9.5, 9.5,
    10, 12, 12, 13, 13, 14.5, 15.5, 15.5, 16.5, 17, 22.5, 29, 31.5,
])
LENGTHS = np.array([
    1.8, 1.85, 1.87, 1.77, 2.02, 2.27, 2.15, 2.26, 2.47, 2.19, 2.26, 2.4, 2.39, 2.41,
    2.5, 2.32, 2.32, 2.43, 2.47, 2.56, 2.65, 2.47, 2.64, 2.56, 2.7, 2.72, 2.57,
])
# fmt: on


def model(tape):
    length, growth = tape.draw(normal(0, 1000)), tape.draw(normal(0, 1000))
    rate, precision = tape.draw(uniform(0.5, 1)), tape.draw(gamma(1e-4, 1e-4))
    tape.observe(normal(length - growth * rate**AGES, 1 / sqrt(precision)), LENGTHS)
    return length


if __name__ == "__main__":
    length = infer(model)
    print(length.explain())
    print("sd of the adult length:", length.sd().enclose(1e-2, seconds=600))
