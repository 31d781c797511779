"""The latest transitions, with each frame of their states held about once.

A state is a stack of frames: one, unless the environment stacks them. Frames go into a ring, and a
transition holds only their serial numbers. A step's next state is the following step's state, and a
stack shares all but one frame with the stack before it, so most steps add one frame. Frames are
compared before they are shared, so whatever goes in comes out.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfa_book import checks
from vfa_book.engine import compiled, kernel
from vfa_book.envs.base import Environment, State

# Entries of Memory.counts. Transitions numbered from OLDEST up to ADDED are held.
OLDEST, ADDED, WRITTEN = range(3)
_SPARE_BYTES = 2**20  # of frames, beyond one for each transition; or a sixteenth, if that is more


@compiled
class NumberWriter(NamedTuple):
    flat: NDArray[Any]

    def write(self, row: int, state: int) -> None:
        self.flat[row, 0] = state


@compiled
class VectorWriter(NamedTuple):
    flat: NDArray[Any]

    def write(self, row: int, state: State) -> None:
        for i in range(len(state)):
            self.flat[row, i] = state[i]


@compiled
class ImageWriter(NamedTuple):
    flat: NDArray[Any]

    def write(self, row: int, state: State) -> None:
        copy(state.ravel(), self.flat[row])


@compiled
def copy(source: NDArray[Any], destination: NDArray[Any]) -> None:
    """Do ``destination[:] = source``; Numba's loops are faster than its slices."""
    for i in range(len(destination)):
        destination[i] = source[i]


@compiled
def same(a: NDArray[Any], b: NDArray[Any]) -> bool:
    differences = 0
    for i in range(len(a)):
        differences += a[i] != b[i]
    return differences == 0


@compiled
class Transitions(NamedTuple):
    """Transition number t is in slot t % capacity, and frame number f in row f % len(frames)."""

    counts: NDArray[np.int64]
    frames: NDArray[Any]
    stacks: NDArray[np.int64]  # by slot: the frame numbers of the state, then of the next state
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]

    def frame(self, number: int) -> NDArray[Any]:
        return self.frames[number % len(self.frames)]

    def write(self, frame: NDArray[Any]) -> int:
        number = self.counts[WRITTEN]
        copy(frame, self.frame(number))
        self.counts[WRITTEN] += 1
        return number


@compiled
class Batch(NamedTuple):
    """Arrays for the transitions of one update. States are stacks of flat frames here."""

    stacks: NDArray[Any]
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]


@kernel
def _append(
    held: Transitions, incoming: NDArray[Any], action: int, reward: float, terminated: bool
) -> None:
    counts, capacity, depth = held.counts, len(held.actions), incoming.shape[1]
    slot, previous = counts[ADDED] % capacity, (counts[ADDED] - 1) % capacity
    state, next_state = held.stacks[slot, 0], held.stacks[slot, 1]

    continues = counts[ADDED] > 0 and not held.terminated[previous]
    for k in range(depth):
        continues = continues and same(incoming[0, k], held.frame(held.stacks[previous, 1, k]))
    for k in range(depth):
        if continues:
            state[k] = held.stacks[previous, 1, k]
        elif k > 0 and same(incoming[0, k], incoming[0, k - 1]):  # an episode's first stack
            state[k] = state[k - 1]
        else:
            state[k] = held.write(incoming[0, k])
    for k in range(depth):
        if terminated:
            next_state[k] = state[k]
        elif k + 1 < depth and same(incoming[1, k], incoming[0, k + 1]):
            next_state[k] = state[k + 1]
        else:
            next_state[k] = held.write(incoming[1, k])
    held.actions[slot], held.rewards[slot], held.terminated[slot] = action, reward, terminated

    counts[ADDED] += 1
    counts[OLDEST] = max(counts[OLDEST], counts[ADDED] - capacity)
    for k in range(depth):  # forget transitions that have lost a frame
        while held.stacks[counts[OLDEST] % capacity, 0, k] < counts[WRITTEN] - len(held.frames):
            counts[OLDEST] += 1


@kernel
def _gather(
    held: Transitions, slots: NDArray[np.int64], batch: Batch, first_side: np.int64
) -> None:
    """Side 0 of a transition is its state and action, and side 1 is what came of them."""
    frames, stacks = held.frames, batch.stacks
    for i, slot in enumerate(slots):
        for side in range(first_side, 2):
            for k in range(stacks.shape[2]):
                row = held.stacks[slot, side, k] % len(frames)
                for j in range(frames.shape[1]):
                    stacks[side, i, k, j] = frames[row, j]
        if first_side == 0:
            batch.actions[i] = held.actions[slot]
        batch.rewards[i], batch.terminated[i] = held.rewards[slot], held.terminated[slot]


@compiled
class Memory(NamedTuple):
    """Takes transitions one at a time, and gives them back in batches."""

    held: Transitions
    writer: Any
    incoming: NDArray[Any]  # the writer's array, as two stacks of frames
    batch: Batch
    states: NDArray[Any]  # the batch's stacks, in the shape of the environment's states
    next_states: NDArray[Any]

    def add(
        self, state: State, action: int, reward: float, next_state: State, terminated: bool
    ) -> None:
        self.writer.write(0, state)
        if not terminated:
            self.writer.write(1, next_state)
        _append(self.held, self.incoming, action, reward, terminated)

    def size(self) -> int:
        return self.held.counts[ADDED] - self.held.counts[OLDEST]

    def oldest(self) -> int:
        """The number of the oldest transition held. The others follow it in order."""
        return self.held.counts[OLDEST]

    def slot(self, number: int) -> int:
        return number % len(self.held.actions)

    def continues(self, number: int) -> bool:
        """Whether a transition starts where the one before it ended, without terminating."""
        stacks = self.held.stacks
        return stacks[self.slot(number), 0, 0] == stacks[self.slot(number - 1), 1, 0]

    def gather(self, slots: NDArray[np.int64]) -> None:
        _gather(self.held, slots, self.batch, np.int64(0))

    def gather_outcomes(self, slots: NDArray[np.int64]) -> None:
        """Replace the batch's rewards, next states and terminations by those of these slots."""
        _gather(self.held, slots, self.batch, np.int64(1))

    def gathered(self) -> tuple[NDArray[Any], ...]:
        batch = self.batch
        return self.states, batch.actions, batch.rewards, self.next_states, batch.terminated


def stack_depth(env: Environment) -> int:
    """How many frames each state stacks along its first axis."""
    outside: Any = getattr(env, "env", None)
    if hasattr(outside, "has_wrapper_attr") and outside.has_wrapper_attr("stack_size"):
        depth = outside.get_wrapper_attr("stack_size")
    else:
        depth = getattr(env, "frames", 1)
    shape = env.states.shape
    return shape[0] if len(shape) > 1 and shape[0] == depth else 1


def make_memory(
    env: Environment, capacity: int, batch_size: int, extra_bytes: int = 0, roomy: bool = False
) -> Memory:
    """An empty memory, if it can fit together with ``extra_bytes`` for each transition.

    The ring has a frame for each transition and some to spare, because a truncated episode needs
    one more. If those run out, the oldest transitions are forgotten early. A ``roomy`` ring has
    space for transitions that share nothing.
    """
    shape, dtype, depth = env.states.shape, env.states.dtype, stack_depth(env)
    if len(shape) > 1 and dtype.kind == "f":
        dtype = np.dtype(np.float32)
    width = math.prod(shape) // depth
    frame_bytes = width * dtype.itemsize
    n_frames = 2 * depth * capacity
    if not roomy:
        n_frames = min(n_frames, capacity + max(capacity // 16, _SPARE_BYTES // frame_bytes))
    n_frames += 2 * depth * (depth + 1)  # the newest transition never loses a frame
    checks.fits_in_memory(
        f"a replay buffer with capacity={capacity:,}",
        n_frames * frame_bytes + capacity * (16 * depth + 17 + extra_bytes),
    )
    checks.fits_in_memory(f"batch_size={batch_size:,}", batch_size * (16 * depth * width + 64))

    def columns(rows: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        return np.zeros(rows, np.int64), np.zeros(rows), np.zeros(rows, bool)

    frames, numbers = np.zeros((n_frames, width), dtype), np.zeros((capacity, 2, depth), np.int64)
    incoming = np.zeros((2, depth, width), dtype)
    stacks = np.zeros((2, batch_size, depth, width), dtype)
    writer = (NumberWriter, VectorWriter, ImageWriter)[min(len(shape), 2)]
    return Memory(
        Transitions(np.zeros(3, np.int64), frames, numbers, *columns(capacity)),
        writer(incoming.reshape(2, -1)),
        incoming,
        Batch(stacks, *columns(batch_size)),
        *stacks.reshape(2, batch_size, *shape),
    )
