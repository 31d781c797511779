"""A compiled loop that calls back into Python for each step of an outside environment.

A linear update is cheaper than one call from Python into machine code, and an interpreted loop
makes a dozen of those a step. Crossing the other way, once, costs far less.
"""

import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from vfa_book.engine import compiled, left_in_python
from vfa_book.envs.base import Dynamics, State
from vfa_book.spaces import Finite, Space
from vfa_book.training.monitor import STOP, Monitor

_RESET, _MOVE = -1, -2  # in place of an action
_LISTEN_EVERY = 64

_hosts: weakref.WeakValueDictionary[int, "Host"] = weakref.WeakValueDictionary()


@left_in_python
def _ask(host: int, action: int) -> None:
    _hosts[host].answer(action)


@left_in_python
def _visit_python() -> None:
    """Python looks for Ctrl-C on entering any function."""


@compiled
class NumberedMailbox(NamedTuple):
    slot: NDArray[np.int64]

    def read(self) -> int:
        return self.slot[0]

    def write(self, state: int) -> bool:
        """Say whether that changed anything."""
        changed, self.slot[0] = self.slot[0] != state, state
        return changed


@compiled
class ArrayMailbox(NamedTuple):
    slot: NDArray[Any]

    def read(self) -> State:
        return self.slot.copy()

    def write(self, state: State) -> bool:
        slot, given, changed = self.slot.ravel(), np.asarray(state).ravel(), False
        if len(given) != len(slot):
            raise ValueError("state has the wrong number of entries")
        for i in range(len(slot)):
            changed |= slot[i] != given[i]
            slot[i] = given[i]
        return changed


@compiled
class Listener(NamedTuple):
    """Only Python sees Ctrl-C, so long work that takes no steps must call back now and then too."""

    calls: NDArray[np.int64]

    def listen(self) -> None:
        self.calls[0] += 1
        if self.calls[0] % _LISTEN_EVERY == 0:
            _visit_python()


@compiled
class Relay(NamedTuple):
    """Rules that ask a host to take each step, and read what it wrote."""

    host: int
    mailbox: Any
    outcome: NDArray[np.float64]
    listener: Listener

    def reset(self, rng: Generator) -> State:
        _ask(self.host, _RESET)
        return self.mailbox.read()

    def step(self, state: State, action: int, rng: Generator) -> tuple[State, float, bool, bool]:
        if self.mailbox.write(state):  # a loop that plans has gone back to another state
            _ask(self.host, _MOVE)
        _ask(self.host, action)
        return self.mailbox.read(), self.outcome[0], self.outcome[1] != 0, self.outcome[2] != 0


@compiled
class RelayedMonitor(Monitor):
    def stopped(self) -> bool:
        relay: Any = self.rules
        relay.listener.listen()
        return self.tally.counts[STOP] != 0


class Host:
    """Runs Python rules for its ``relay``, which works only while the host is kept alive."""

    def __init__(self, rules: Dynamics, states: Space, rng: Generator) -> None:
        self.rules, self.rng = rules, rng
        self.state: State = None
        mailbox = (
            NumberedMailbox(np.zeros(1, np.int64))
            if isinstance(states, Finite)
            else ArrayMailbox(np.zeros(states.shape, states.dtype))
        )
        self.relay = Relay(id(self), mailbox, np.zeros(3), Listener(np.zeros(1, np.int64)))
        _hosts[id(self)] = self

    def answer(self, action: int) -> None:
        _, mailbox, outcome, _ = self.relay
        if action == _RESET:
            self.state = self.rules.reset(self.rng)
        elif action == _MOVE:
            self.state = mailbox.read()
        else:
            step = self.rules.step(self.state, action, self.rng)
            self.state, outcome[0], outcome[1], outcome[2] = step
        mailbox.slot[...] = self.state
