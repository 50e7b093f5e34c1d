"""Property tests are seeded and quick by default.

`--hypothesis-profile=long` searches much further. With `--interrupts`, each answer is interrupted at random moments,
as by Ctrl-C, before it is left to finish.
"""

import math
import random
import signal
import threading
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, assume, currently_in_test_context, settings

from spaces import Real
from tte import InvalidName
from tte.budget import seconds_left

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=600, derandomize=False)
settings.load_profile("quick")


class Interrupt(BaseException):
    pass


def pytest_addoption(parser):
    parser.addoption("--interrupts", action="store_true", help="interrupt each answer at random, and ask again")


@pytest.fixture(autouse=True, scope="session")
def interrupts(request):
    if not request.config.getoption("--interrupts"):
        yield
        return
    pursue, moments = Real._pursue, random.Random()

    def interrupt(*_):
        raise Interrupt

    def interrupted(*arguments, **options):
        if seconds_left() == math.inf and threading.current_thread() is threading.main_thread():
            for _ in range(moments.randrange(4)):
                with suppress(Interrupt):
                    try:
                        signal.setitimer(signal.ITIMER_REAL, 10 ** moments.uniform(-5, -1.5))
                        return pursue(*arguments, **options)
                    finally:
                        signal.setitimer(signal.ITIMER_REAL, 0)
        return pursue(*arguments, **options)

    def unless_a_foreign_name_died(*arguments, **options):
        try:
            return interrupted(*arguments, **options)
        except InvalidName as error:  # a test's own generator cannot be started again
            if currently_in_test_context():
                assume("interrupted" not in str(error))
            raise

    signal.signal(signal.SIGALRM, interrupt)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Real, "_pursue", unless_a_foreign_name_died)
        yield
