"""The caller's executor, and the jobs that are outstanding on it."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from contextlib import suppress
from queue import Empty, SimpleQueue

from tte.errors import BadInput, TTEError

__all__ = ["WorkerFailed"]

_PAUSE_SECONDS = 0.05  # as long as a step of real work


class WorkerFailed(TTEError):
    """The executor lost a job, or would not take one. The bounds so far stand, and asking again resumes."""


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
