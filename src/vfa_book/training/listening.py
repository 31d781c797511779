"""Hearing Ctrl-C during a long series of updates, such as those at the end of an episode.

A loop learns that it should stop when it takes a step. Between steps, the one thing that every
update asks for is its step size, so that is what listens.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfa_book.engine import compiled
from vfa_book.schedules import Rate


@compiled
class Abandonment(NamedTuple):
    """Ends a loop on a worker thread, once the main thread has given up waiting for it."""

    flag: NDArray[np.bool_]

    def listen(self) -> None:
        if self.flag[0]:
            raise InterruptedError


@compiled
class ListeningRate(NamedTuple):
    rate: Rate
    listener: Any

    def now(self) -> float:
        self.listener.listen()
        return self.rate.now()
