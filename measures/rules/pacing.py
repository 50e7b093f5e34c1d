"""When to end a step. Work is counted, so that `steps` means the same on every machine."""

from collections.abc import Iterator

from attrs import define

from tte.budget import seconds_left

TRACED_CALL, PLAIN_CALL = 1, 8
_WORK_PER_STEP = 512


@define
class Pace:
    _work: int = 0

    def after(self, work: int) -> Iterator[None]:
        """Count this much more work, and pause if that completes a step, or if the budget has ended."""
        self._work += work
        if self._work >= _WORK_PER_STEP or seconds_left() <= 0:
            yield
            self._work = 0
