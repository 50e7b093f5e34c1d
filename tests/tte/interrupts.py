"""Ctrl-C at every moment at which Python could deliver it."""

import sys
from itertools import count


def interrupted(work, moment):
    """Run `work`, with a KeyboardInterrupt at the given call or return. Whether it got that far."""
    seen = count()

    def profile(frame, event, argument):
        # Closing an abandoned generator resumes it, and Python would print the interrupt there instead of raising it.
        is_generator = event == "call" and frame.f_code.co_flags & 0x20
        if event in ("call", "c_return") and not is_generator and next(seen) == moment:
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


def after_each_interrupt(make, work, stride=1):
    """Fresh objects, on each of which `work` was interrupted at a later moment."""
    for moment in count(0, stride):
        made = make()
        if not interrupted(lambda made=made: work(made), moment):
            assert moment > 0
            return
        yield made
