"""Every mean of three models beside NumPyro's NUTS, which is warm and compiled, and which must be installed.

    taskset -c 0 python benchmarks/nuts.py DIRECTORY

The directory is that of `models.py`.
"""

import time

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from models import eight_schools, load, radon, regression
from numpyro import sample
from timing import cpu_seconds, print_table

from measures import infer

WIDTH = 1e-2  # of a posterior sd
DRAWS_NEEDED = (2 * 1.96 / WIDTH) ** 2  # effective ones, for a 95% interval of that width

numpyro.enable_x64()
schools, houses, kidiq = load("eight_schools"), load("radon_mn"), load("regressions")["kidiq-kidscore_momiq"]


def their_schools():
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    theta = numpyro.deterministic("theta", mu + tau * sample("z", dist.Normal().expand([8])))
    sample("y", dist.Normal(theta, np.array(schools["sigma"])), obs=np.array(schools["y"]))


def their_kidiq():
    b = sample("b", dist.ImproperUniform(dist.constraints.real, (), (2,)))
    mean = b @ np.array(kidiq["columns"])
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfCauchy(2.5))), obs=np.array(kidiq["y"]))


def their_radon():
    sigma_y, sigma_a = (sample(name, dist.HalfNormal(1)) for name in ("sigma_y", "sigma_a"))
    mu, slope = (sample(name, dist.Normal(0, 10)) for name in ("mu", "slope"))
    a = numpyro.deterministic("a", mu + sigma_a * sample("z", dist.Normal().expand([max(houses["county_idx"])])))
    mean = a[np.array(houses["county_idx"]) - 1] + slope * np.array(houses["floor_measure"])
    sample("y", dist.Normal(mean, sigma_y), obs=np.array(houses["log_radon"]))


def row(name, ours, theirs):
    chain = numpyro.infer.MCMC(numpyro.infer.NUTS(theirs), num_warmup=1000, num_samples=20_000, progress_bar=False)
    chain.warmup(jax.random.key(0))
    chain.run(jax.random.key(1))  # which compiles
    started = time.process_time()
    chain.run(jax.random.key(2))
    draws = {key: np.asarray(x)[None] for key, x in chain.get_samples().items() if key != "z"}
    took = time.process_time() - started
    peer = took * DRAWS_NEEDED / min(np.min(numpyro.diagnostics.effective_sample_size(x)) for x in draws.values())
    order = {"theta": 2, "a": 4, "b": 0, "sigma": 1, "slope": -1, "mu": 0, "tau": 1, "sigma_y": 2, "sigma_a": 3}
    sds = np.concatenate([np.ravel(draws[key].std(axis=1)) for key in sorted(draws, key=order.get)])

    def means():
        post = infer(ours[0])
        for k, sd in enumerate(sds):
            post[k].mean().enclose(WIDTH * sd, seconds=600)

    return name, (own := cpu_seconds(means)), float(peer), float(peer / own)


if __name__ == "__main__":
    cases = [
        ("eight schools", eight_schools(schools), their_schools),
        ("kidiq", regression(kidiq), their_kidiq),
        ("radon", radon(houses), their_radon),
    ]
    print_table(["Every mean, to 1e-2 sd", "Ours, s", "NUTS, s", "NUTS / ours"], (row(*case) for case in cases))
