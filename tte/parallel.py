"""Independent jobs, done here or by the workers of a `concurrent.futures.Executor`, which does all the scheduling.

A stream calls `gather`, which never blocks. The waiting is left to the loop that takes the stream's steps, between
two of them: it then holds no lock that a worker thread needs, and can keep its deadline.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from typing import Protocol, TypeVar

from tte.errors import BadInput, TTEError
from tte.streams import Steps

__all__ = ["WorkerFailed"]

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)

_PAUSE_SECONDS = 0.05  # as long as a step of real work


class WorkerFailed(TTEError):
    """The executor lost a job, or would not take one. The bounds so far stand, and asking again resumes."""


class Job(Protocol[Result_co]):
    """Pure work. Wherever `None` is returned, it cannot be done elsewhere, and so is done here."""

    def run(self) -> Result_co: ...

    def pack(self) -> Callable[[], bytes | None] | None:
        """What a worker is to call."""

    def unpack(self, reply: bytes, /) -> Result_co | None: ...


class Workers:
    """An executor, for the length of one call."""

    def __init__(self, executor: Executor) -> None:
        if isinstance(executor, type) or not callable(getattr(executor, "submit", None)):
            raise BadInput(f"executor must be a concurrent.futures.Executor, not {executor!r}")
        if hasattr(executor, "get_executor"):
            raise BadInput("executor must be a concurrent.futures.Executor: for Dask, pass client.get_executor()")
        self.executor = executor
        self._outstanding: set[Future[bytes | None]] = set()
        self._finished: SimpleQueue[Future[bytes | None]] = SimpleQueue()  # unlike an Event, it survives Ctrl-C
        self._is_awaited = False

    def submit(self, call: Callable[[], bytes | None]) -> Future[bytes | None]:
        try:
            future = self.executor.submit(call)
        except Exception as error:
            raise WorkerFailed(f"the executor refused a job: {error!r}") from error
        self._follow(future)
        return future

    def _follow(self, future: Future[bytes | None]) -> None:
        if future not in self._outstanding:
            self._outstanding.add(future)
            future.add_done_callback(self._finished.put)

    def await_any(self, futures: Iterable[Future[bytes | None]]) -> None:
        """Ask for a pause after this step."""
        for future in futures:  # some may be from an earlier call
            self._follow(future)
        self._is_awaited = True

    def pause(self, seconds_left: float) -> None:
        timeout = min(max(seconds_left, 0), _PAUSE_SECONDS) if self._is_awaited else 0
        self._is_awaited = False
        with suppress(Empty):
            self._outstanding.discard(self._finished.get(timeout=timeout))
            while True:
                self._outstanding.discard(self._finished.get_nowait())

    def dismiss(self) -> None:
        for future in self._outstanding:
            with suppress(Exception):  # a closed executor must not hide how the call ended
                future.cancel()


current_workers: ContextVar[Workers | None] = ContextVar("current_workers", default=None)


def gather(jobs: Sequence[Job[Result]]) -> Steps[list[Result]]:
    """The results in order. It may be resumed by a later call, which has another executor or none."""
    results: dict[int, Result] = {}
    away: dict[int, Future[bytes | None]] = {}
    unsent, at_home = [*range(len(jobs))], list[int]()
    sender: Workers | None = None
    while True:
        if (workers := current_workers.get()) is not sender:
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
