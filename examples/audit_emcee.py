"""Audit emcee on a model of two clusters. Their centres can swap, so the posterior has two equal modes."""

import emcee
import numpy as np

from measures import audit, bayes, mixture, normal
from spaces import between
from theorems import distribution_of

DATA = [-2, -2.5, -1.7, -1.9, -2.2, 1.5, 2.2, 3, 1.2, 2.8]
WALKERS, STEPS, BURN_IN = 24, 800, 200


def first_centre():
    """The guaranteed posterior."""
    centre = normal(0, 2).given(between(-4, 4))
    prior = distribution_of(lambda tape: (tape.draw(centre), tape.draw(centre)))
    posterior = bayes(prior, lambda centres: mixture([(1, normal(c, 1)) for c in centres]), DATA)
    return posterior.map(lambda centres: centres[0])


def log_density(centres):
    """The same model for emcee, with one row of centres for each walker."""
    closeness = -((centres[:, :, None] - np.array(DATA)) ** 2) / 2
    total = np.logaddexp.reduce(closeness, axis=1).sum(axis=1) - (centres**2).sum(axis=1) / 8
    return np.where((abs(centres) < 4).all(axis=1), total, -np.inf)


def run_emcee(start, moves=None):
    """The first centre, with one row for each walker."""
    sampler = emcee.EnsembleSampler(WALKERS, 2, log_density, moves=moves, vectorize=True)
    sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(0).get_state()), STEPS)
    return sampler.get_chain(discard=BURN_IN)[:, :, 0].T


def main():
    random, truth = np.random.default_rng(0), first_centre()

    print("Walkers spread over the prior, with moves that can leap between modes:")
    leaping = [(emcee.moves.DEMove(), 0.5), (emcee.moves.DEMove(gamma0=1), 0.5)]
    good = audit(run_emcee(random.uniform(-4, 4, (WALKERS, 2)), leaping), truth)
    print(good)

    print("\nWalkers started around one mode, with the default move:")
    stuck = audit(run_emcee(random.normal((-2, 2), 0.1, (WALKERS, 2))), truth)
    print(stuck)

    assert good.passed and not stuck.passed


if __name__ == "__main__":
    main()
