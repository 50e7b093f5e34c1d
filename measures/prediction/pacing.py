"""When to end a step. Work is counted, so that `steps` means the same on every machine; a clock catches slow rules."""

import time
from collections.abc import Iterator

from attrs import define, field

TRACED_CALL, PLAIN_CALL = 1, 8
_WORK_PER_STEP, _LONGEST_STEP_SECONDS = 512, 0.08


@define
class Pace:
    _work: int = 0
    _since: float = field(factory=time.process_time)

    def after(self, work: int) -> Iterator[None]:
        """Count this much more work, and pause if that completes a step."""
        self._work += work
        if self._work >= _WORK_PER_STEP or time.process_time() > self._since + _LONGEST_STEP_SECONDS:
            yield
            self._work, self._since = 0, time.process_time()
