import os
import sys
from contextlib import suppress
from itertools import repeat

import pytest

import tte.progress
from spaces.exact.intervals import UNIT
from spaces.exact.number import streamed
from tte import show_progress


@pytest.fixture
def stall(monkeypatch):
    monkeypatch.setattr(tte.progress, "_QUIET_SECONDS", 0)
    return lambda: streamed(lambda aim: repeat(None), UNIT).bounds(steps=3)


def on_a_terminal(work):
    termios = pytest.importorskip("termios")
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (24, 80))
    with open(device, "w") as terminal, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        work()
        print("done", file=terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as reader, suppress(OSError):
        while b"done" not in shown and (more := reader.read(4096)):
            shown += more
    return shown.decode().replace("done", "")


def test_a_long_call_shows_its_width_and_then_clears_the_line(stall):
    shown = on_a_terminal(stall)
    assert "width 1.0 |" in shown and "of at most 60 s" in shown and not shown.rstrip("\r\n").split("\r")[-1].strip()


def test_a_quick_call_shows_nothing():
    assert not on_a_terminal(lambda: streamed(lambda aim: repeat(None), UNIT).bounds(steps=3)).strip()


def test_nothing_is_shown_when_piped_or_switched_off(stall, capsys):
    stall()
    assert capsys.readouterr() == ("", "")
    try:
        show_progress(False)
        assert not on_a_terminal(stall).strip()
    finally:
        show_progress(True)
