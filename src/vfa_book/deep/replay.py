"""Which of the remembered transitions each update learns from."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from vfa_book import checks
from vfa_book.deep.memory import Memory
from vfa_book.deep.sum_tree import SumTree, sum_tree
from vfa_book.engine import compiled
from vfa_book.envs.base import State
from vfa_book.schedules import Rate, Schedule, as_schedule
from vfa_book.training import Training

Sample = tuple[tuple[NDArray[Any], ...], NDArray[np.float64]]


class Buffer(Protocol):
    """The part that a replay setting makes for one run."""

    @property
    def memory(self) -> Memory:
        """Where the transitions are."""

    @property
    def slots(self) -> NDArray[np.int64]:
        """Where in the memory those of the last sample are."""

    def add(
        self, state: State, action: int, reward: float, next_state: State, terminated: bool
    ) -> None:
        """Remember a transition."""

    def sample(self, rng: Generator) -> Sample:
        """``(states, actions, rewards, next_states, terminated)``, and their importance weights.

        The next call overwrites the arrays.
        """

    def revise(self, errors: NDArray[np.float64]) -> None:
        """Hear the TD errors of the last sample."""


@compiled
class UniformBuffer(NamedTuple):
    """Every transition held is equally likely. Or, ``in_order``, each is given out once."""

    memory: Memory
    in_order: bool
    slots: NDArray[np.int64]
    ones: NDArray[np.float64]

    def add(
        self, state: State, action: int, reward: float, next_state: State, terminated: bool
    ) -> None:
        self.memory.add(state, action, reward, next_state, terminated)

    def sample(self, rng: Generator) -> Sample:
        self.pick(rng.random(len(self.slots)))
        return self.memory.gathered(), self.ones

    def pick(self, draws: NDArray[np.float64]) -> None:
        memory, size = self.memory, self.memory.size()
        for i in range(len(draws)):
            age = i % size if self.in_order else int(draws[i] * size)
            self.slots[i] = memory.slot(memory.oldest() + age)
        memory.gather(self.slots)

    def revise(self, errors: NDArray[np.float64]) -> None:
        pass


@compiled
class PrioritisedBuffer(NamedTuple):
    """The tree holds each slot's priority, already raised to the exponent."""

    memory: Memory
    tree: SumTree
    exponent: float
    beta: Rate
    floor: float
    highest: NDArray[np.float64]
    slots: NDArray[np.int64]
    importance: NDArray[np.float64]

    def add(
        self, state: State, action: int, reward: float, next_state: State, terminated: bool
    ) -> None:
        memory, oldest = self.memory, self.memory.oldest()
        newest = oldest + memory.size()
        memory.add(state, action, reward, next_state, terminated)
        for forgotten in range(oldest, memory.oldest()):
            self.tree.set(memory.slot(forgotten), 0.0)
        self.tree.set(memory.slot(newest), self.highest[0])

    def sample(self, rng: Generator) -> Sample:
        self.pick(rng.random(len(self.slots)))
        return self.memory.gathered(), self.importance

    def pick(self, draws: NDArray[np.float64]) -> None:
        tree, slots, lowest = self.tree, self.slots, np.inf
        for i in range(len(draws)):  # one from each of as many equal shares of the total
            slots[i] = tree.find((i + draws[i]) / len(draws) * tree.total())
            lowest = min(lowest, tree.get(slots[i]))
        for i in range(len(draws)):
            self.importance[i] = (lowest / tree.get(slots[i])) ** self.beta.now()
        self.memory.gather(slots)

    def revise(self, errors: NDArray[np.float64]) -> None:
        for i in range(len(errors)):
            priority = (abs(errors[i]) + self.floor) ** self.exponent
            if priority < np.inf:  # or else the run is about to stop, as diverged
                self.tree.set(self.slots[i], priority)
                self.highest[0] = max(self.highest[0], priority)


@dataclass
class UniformReplay:
    """Learn from transitions drawn uniformly, with replacement, from the latest ones.

    Images stay bytes, and each frame is held about once, also when states are stacks of frames
    from ``envs.Catch`` or Gymnasium's ``FrameStackObservation``. A truncated episode takes one
    frame more than its transitions; where truncations come more often than one step in sixteen, a
    large buffer holds fewer transitions than its capacity. A buffer that would not fit in memory is
    refused before the run starts.

    Parameters
    ----------
    capacity
        How many transitions to keep. By default the whole run, up to 100,000, or all of ``data``.
    """

    capacity: int | None = None

    bytes_per_transition = 0  # beyond the memory's own

    def __post_init__(self) -> None:
        if self.capacity is not None:
            self.capacity = checks.integer("capacity", self.capacity)

    def buffer(self, memory: Memory, training: Training) -> Buffer:
        """The part that samples from this empty memory."""
        return uniform_buffer(memory, in_order=False)


@dataclass
class PrioritisedReplay(UniformReplay):
    """Learn most from the transitions whose TD errors were largest when last seen.

    Transition *i* is drawn with probability P(i) proportional to (\\|δᵢ\\| + floor)^exponent. A new
    one gets the highest priority so far. Its loss is weighted by P(i)^−β, scaled so that the
    largest weight in the batch is 1. Sampling takes time logarithmic in the capacity.

    Parameters
    ----------
    capacity
        As for :class:`UniformReplay`.
    exponent
        From 0, which is uniform replay, to 1.
    beta
        A number or a schedule: 0 for no correction, 1 to undo the bias of the priorities fully.
        By default it rises from 0.4 to 1 over the run.
    floor
        Keeps a transition without error from never being drawn again.
    """

    exponent: float = 0.6
    beta: float | Schedule | None = None
    floor: float = 0.01

    bytes_per_transition = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        self.exponent = checks.unit("exponent", self.exponent)
        self.floor = checks.positive("floor", self.floor)
        if self.beta is not None:
            self.beta = as_schedule("beta", self.beta, high=1)

    def buffer(self, memory: Memory, training: Training) -> Buffer:
        beta = training.over_the_run(0.4, 1.0) if self.beta is None else self.beta
        batch_size = len(memory.states)
        return PrioritisedBuffer(
            memory,
            sum_tree(len(memory.held.actions)),
            self.exponent,
            training.rate("beta", beta),
            self.floor,
            np.ones(1),
            np.zeros(batch_size, np.int64),
            np.ones(batch_size),
        )


def uniform_buffer(memory: Memory, in_order: bool) -> UniformBuffer:
    batch_size = len(memory.states)
    return UniformBuffer(memory, in_order, np.zeros(batch_size, np.int64), np.ones(batch_size))
