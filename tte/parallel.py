"""Independent jobs, done here or by the workers of a `concurrent.futures.Executor`, which does all the scheduling.

A stream calls `gather`, which never blocks. The waiting is left to the loop that takes the stream's steps, between
two of them: it then holds no lock that a worker thread needs, and can keep its deadline.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Protocol, TypeVar

from tte.budget import context
from tte.streams import Steps
from tte.workers import WorkerFailed, Workers

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Job(Protocol[Result_co]):
    """Pure work. Wherever `None` is returned, it cannot be done elsewhere, and so is done here."""

    def run(self) -> Result_co: ...

    def pack(self) -> Callable[[], bytes | None] | None:
        """What a worker is to call."""

    def unpack(self, reply: bytes, /) -> Result_co | None: ...


def gather(jobs: Sequence[Job[Result]]) -> Steps[list[Result]]:
    """The results in order. It may be resumed by a later call, which has another executor or none."""
    results: dict[int, Result] = {}
    away: dict[int, Future[bytes | None]] = {}
    unsent, at_home = [*range(len(jobs))], list[int]()
    sender: Workers | None = None
    while True:
        if (workers := context().workers) is not sender:
            is_same = workers is not None and sender is not None and workers.executor is sender.executor
            for index, future in list(away.items()):
                has_succeeded = future.done() and not future.cancelled() and future.exception() is None
                if not (has_succeeded or (is_same and not future.done())):
                    del away[index]
                    unsent.append(index)
            sender = workers
        while workers and unsent and len(jobs) > 1:
            if call := jobs[index := unsent.pop(0)].pack():
                away[index] = workers.submit(call)
            else:
                at_home.append(index)
        for index in [index for index, future in away.items() if future.done()]:
            reply = _reply(away.pop(index))
            if reply is None or (result := jobs[index].unpack(reply)) is None:
                at_home.append(index)
            else:
                results[index] = result
        if queue := at_home or unsent:
            index = queue.pop(0)
            results[index] = jobs[index].run()
        elif workers and away:
            workers.await_any(away.values())
        if len(results) == len(jobs):
            return [results[index] for index in range(len(jobs))]
        yield


def _reply(future: Future[bytes | None]) -> bytes | None:
    if future.cancelled():
        raise WorkerFailed("the executor cancelled a job; it may have been shut down")
    if (error := future.exception()) is not None:
        raise WorkerFailed(f"a worker died, or could not start its job: {error!r}") from error
    return future.result()
