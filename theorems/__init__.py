"""The results of Freer and Roy (2010), one module each."""

from theorems.asymptotics import credible_interval, kl_projection, normal_approximation, posterior_path
from theorems.halting import (
    HaltingGadget,
    conditional_from_halting_times,
    conditional_from_simulation,
    disguised_coin,
    halting_gadget,
    halting_reduction,
    halting_verdicts,
)
from theorems.machines import TuringMachine
from theorems.mixing import de_finetti, exchangeable_law, posteriors_of, predictive_of, sequence_law
from theorems.posteriors import posterior
from theorems.schroeder import distribution_of, sampler_of
from theorems.sufficiency import posterior_from_statistic, predictive_from_statistic

__all__ = [
    "HaltingGadget",
    "TuringMachine",
    "conditional_from_halting_times",
    "conditional_from_simulation",
    "credible_interval",
    "de_finetti",
    "disguised_coin",
    "distribution_of",
    "exchangeable_law",
    "halting_gadget",
    "halting_reduction",
    "halting_verdicts",
    "kl_projection",
    "normal_approximation",
    "posterior",
    "posterior_from_statistic",
    "posterior_path",
    "posteriors_of",
    "predictive_from_statistic",
    "predictive_of",
    "sampler_of",
    "sequence_law",
]
