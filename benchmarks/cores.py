"""Wall time of long queries, alone and with two workers. The target is 1.6 times. It needs two idle cores."""

import time
from concurrent.futures import ProcessPoolExecutor

from distributed import Client, LocalCluster
from timing import print_table

from measures import bayes, mixture, normal, uniform
from spaces import between, cos, sin
from theorems import distribution_of


def three_clusters():
    centre = normal(0, 2).given(between(-4, 4))
    prior = distribution_of(lambda tape: tuple(tape.draw(centre) for _ in range(3)))
    data = [-2, -2.5, -1.7, -1.9, -2.2, 1.5, 2.2, 3, 1.2, 2.8, 0.1, -0.3, 0.4, 0.2]
    posterior = bayes(prior, lambda centres: mixture([(1, normal(c, 1)) for c in centres]), data)
    return posterior.map(lambda centres: centres[0]).cdf(1)


def curved_region():
    square = distribution_of(lambda tape: (tape.draw(uniform(0, 1)), tape.draw(uniform(0, 1))))
    return square.probability(lambda p: sin(5 * p[0] * p[1]) + cos(3 * p[1] + p[0]) < 0.5)


JOBS = {"three clusters (quadrature)": (three_clusters, 1e-22), "curved region (bisection)": (curved_region, 2e-4)}


def wall_seconds(build, width, executor):
    started = time.perf_counter()
    build().enclose(width, seconds=600, executor=executor)
    return time.perf_counter() - started


def row(name, executors):
    alone = wall_seconds(*JOBS[name], None)
    shared = [wall_seconds(*JOBS[name], executor) for executor in executors]
    return name, alone, *(f"{seconds:.3g} ({alone / seconds:.2f}×)" for seconds in shared)


def main():
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with ProcessPoolExecutor(2) as pool:
        wall_seconds(three_clusters, 1e-3, pool)  # start the workers
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, **loopback) as cluster,
            Client(cluster) as client,
        ):
            wall_seconds(three_clusters, 1e-3, client.get_executor())
            rows = (row(name, [pool, client.get_executor()]) for name in JOBS)
            print_table(["Job", "Alone, s", "ProcessPoolExecutor(2), s", "Dask with 2 workers, s"], rows)


if __name__ == "__main__":
    main()
