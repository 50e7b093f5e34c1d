"""`executor=`, through the public calls."""

import multiprocessing
import os
import signal
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction

import pytest
from distributed import Client, LocalCluster

from measures import bayes, cauchy, mixture, normal, uniform
from spaces import between, cos, sin
from theorems import distribution_of
from tte import BadInput, BudgetExhausted, DomainError, WorkerFailed

HALF = Fraction(1, 2)


def overlap(first, second):
    return first.lo <= second.hi and second.lo <= first.hi


def clusters(scale=1, cut=0):
    """A half at 0, by symmetry."""
    centre = normal(0, 2).given(between(-4, 4))
    prior = distribution_of(lambda tape: (tape.draw(centre), tape.draw(centre)))
    data = [-2.5, -2, -1.7, 1.7, 2, 2.5]
    posterior = bayes(prior, lambda m: mixture([(1, cauchy(m[0], scale)), (1, cauchy(m[1], scale))]), data)
    return posterior.map(lambda m: m[0]).cdf(cut)


def square():
    return distribution_of(lambda tape: (tape.draw(uniform(0, 1)), tape.draw(uniform(0, 1))))


class Watched(Executor):
    """Keeps the futures, and calls `meddle` after the fourth job."""

    def __init__(self, executor, meddle=lambda: None):
        self.executor, self.meddle, self.futures = executor, meddle, []

    def submit(self, call):
        self.futures.append(self.executor.submit(call))
        if len(self.futures) == 4:
            self.meddle()
        return self.futures[-1]

    @property
    def replies(self):
        return [future.result() for future in self.futures if future.done() and not future.cancelled()]


class Silent(Executor):
    def submit(self, call):
        return Future()


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture
def threads():
    with ThreadPoolExecutor(2) as pool:
        yield pool


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as connected:
        yield connected


@pytest.fixture
def dask(client):
    return client.get_executor()


@pytest.mark.parametrize("kind", ["threads", "processes", "dask"])
def test_workers_share_a_model_made_of_lambdas(request, kind):
    executor = Watched(request.getfixturevalue(kind))
    found = clusters().enclose(1e-9, executor=executor)
    assert HALF in found and found.width <= 1e-9
    assert len(executor.replies) > 4 and all(executor.replies)


def test_a_constant_that_only_the_caller_can_refine_is_refined(processes):
    executor = Watched(processes)
    shared = clusters(uniform(0, 1).expectation(cos), 2).enclose(1e-9, executor=executor)
    assert overlap(shared, clusters(sin(1), 2).enclose(1e-9)) and any(executor.replies)


@pytest.mark.parametrize(
    ("function", "width"),
    [
        (lambda p: sin(5 * p[0] * p[1]) + cos(3 * p[1] + p[0]) < 0.5, 0.01),
        (lambda p: abs(p[0] - cos(3 * p[1] + p[0])) * sin(5 * p[0] * p[1]), 0.01),
    ],
)
def test_boundaries_and_kinks_survive_the_journey(processes, function, width):
    executor = Watched(processes)
    shared = square().expectation(function).enclose(width, executor=executor)
    assert overlap(shared, square().expectation(function).enclose(width)) and any(executor.replies)


def test_an_error_in_the_model_is_raised_as_itself(threads):
    with pytest.raises(DomainError):
        square().expectation(lambda p: (sin(9 * p[0] * p[1]) + 0.5) ** 0.5).enclose(1e-9, executor=threads)


def test_a_killed_process_is_an_error_and_asking_again_resumes():
    answer = clusters()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        worker = pool.submit(os.getpid).result()
        with pytest.raises(WorkerFailed):
            answer.enclose(1e-30, executor=Watched(pool, lambda: os.kill(worker, signal.SIGTERM)))
    assert HALF in answer.enclose(1e-9)


def test_dask_retries_the_jobs_of_a_killed_worker(client, dask):
    worker, *_ = client.run(os.getpid).values()
    executor = Watched(dask, lambda: os.kill(worker, signal.SIGKILL))
    assert HALF in clusters().enclose(1e-12, executor=executor) and len(executor.futures) > 4


def test_an_executor_that_never_answers_spends_only_the_budget(threads):
    answer, silent = clusters(), Watched(Silent())
    while not silent.futures:
        with pytest.raises(BudgetExhausted) as failure:
            answer.enclose(1e-9, seconds=0.3, executor=silent)
        assert HALF in failure.value.best
    assert all(future.cancelled() for future in silent.futures)
    assert HALF in answer.enclose(1e-6, executor=threads)
    assert HALF in answer.enclose(1e-9)


def test_a_closed_executor_is_named(threads):
    threads.shutdown()
    with pytest.raises(WorkerFailed, match="shutdown"):
        clusters().bounds(executor=threads)


def test_only_an_executor_will_do(client):
    for wrong, cause in [(4, "not 4"), (ThreadPoolExecutor, "ThreadPoolExecutor"), (client, "get_executor")]:
        with pytest.raises(BadInput, match=cause):
            clusters().enclose(1e-9, executor=wrong)
