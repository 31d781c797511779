"""Ctrl-C while a loop is being compiled."""

import ctypes
import signal

import pytest
from numba.core.registry import cpu_target

from vfa_book import compiled


def test_ctrl_c_waits_for_a_safe_moment_and_is_not_lost(monkeypatch):
    context, survived = cpu_target.target_context, []
    refresh = context.refresh

    @ctypes.CFUNCTYPE(None)
    def press():  # in a callback, like LLVM's, which swallows exceptions
        signal.raise_signal(signal.SIGINT)
        survived.append(True)

    def interrupted_refresh():
        monkeypatch.undo()
        press()
        refresh()

    @compiled
    def treble(x):
        return 3 * x

    monkeypatch.setattr(context, "refresh", interrupted_refresh)
    with pytest.raises(KeyboardInterrupt):
        treble(1)
    assert survived
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert treble(2) == 6
