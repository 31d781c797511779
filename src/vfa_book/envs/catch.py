"""A ball-and-paddle game that is seen only as an image."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from vfa_book import checks
from vfa_book.engine import compiled
from vfa_book.envs.base import Environment
from vfa_book.spaces import Box

Image = NDArray[np.uint8]


@compiled
class CatchDynamics(NamedTuple):
    """The rules. The image is not enough to apply them, so the part keeps the game's state."""

    size: int
    frames: int
    hidden: NDArray[np.int64]  # the ball's row, column and drift, and the paddle's column

    def reset(self, rng: Generator) -> Image:
        return self.serve(int(rng.random() * self.size), int(rng.random() * 3) - 1)

    def serve(self, column: int, drift: int) -> Image:
        self.place(0, column, drift, self.size // 2)
        image = np.zeros((self.frames, self.size, self.size), np.uint8)
        for frame in range(self.frames):
            self.draw(image[frame])
        return image

    def step(self, state: Image, action: int, rng: Generator) -> tuple[Image, float, bool, bool]:
        row, column, drift, paddle = self.hidden
        if not 0 <= column + drift < self.size:
            drift = -drift
        row, column = row + 1, column + drift
        paddle = min(max(paddle + action - 1, 0), self.size - 1)
        self.place(row, column, drift, paddle)
        image = np.zeros_like(state)
        image[:-1] = state[1:]
        self.draw(image[-1])
        if row < self.size - 1:
            return image, 0.0, False, False
        return image, 1.0 if paddle == column else -1.0, True, False

    def place(self, row: int, column: int, drift: int, paddle: int) -> None:
        if row >= self.size:
            raise IndexError("the ball has landed: reset before stepping again")
        self.hidden[0], self.hidden[1], self.hidden[2], self.hidden[3] = row, column, drift, paddle

    def draw(self, frame: Image) -> None:
        frame[self.hidden[0], self.hidden[1]] = 255
        frame[self.size - 1, self.hidden[3]] = 255


class Rally(NamedTuple):
    """One episode of `Catch`. Each array has an entry for every step, and one for the end."""

    states: Image
    ball: NDArray[np.int64]  # its column
    paddle: NDArray[np.int64]
    caught: bool


class Catch(Environment):
    """Move a one-pixel paddle along the bottom row to meet a falling ball.

    The ball starts in a random column of the top row. At each step it falls one row and drifts
    sideways by -1, 0 or +1 columns. The drift is drawn once per episode, and reverses at a
    wall. Actions 0, 1 and 2 move the paddle left, nowhere and right, from the middle. The
    episode ends when the ball reaches the bottom row, with reward +1 for a catch and -1 for a
    miss. Other rewards are 0.

    The learner sees the latest frames, oldest first, as bytes of shape
    ``(frames, size, size)``: 255 for the ball and the paddle, 0 elsewhere. An episode starts
    with its first frame repeated. One frame does not show the drift.

    Parameters
    ----------
    size
        The number of rows and of columns, from 3 to 256.
    frames
        How many frames are stacked, up to 16.

    Attributes
    ----------
    serves
        Every pair ``(column, drift)`` that an episode can start with. All are equally likely.

    Examples
    --------
    >>> game = Catch(frames=2)
    >>> game.states.shape
    (2, 8, 8)
    >>> rally = game.play(lambda state: 1, column=3, drift=1)
    >>> rally.ball.tolist(), rally.caught
    ([3, 4, 5, 6, 7, 6, 5, 4], True)
    """

    n_actions = 3

    def __init__(self, size: int = 8, frames: int = 2) -> None:
        self.size = checks.integer("size", size, 3, 256)
        self.frames = checks.integer("frames", frames, 1, 16)
        shape = (self.frames, self.size, self.size)
        self.states = Box(np.zeros(shape), np.full(shape, 255), np.uint8)
        self.serves = [(column, drift) for column in range(self.size) for drift in (-1, 0, 1)]

    def dynamics(self) -> CatchDynamics:
        return CatchDynamics(self.size, self.frames, np.zeros(4, np.int64))

    def play(self, policy: Callable[[Image], int], column: int, drift: int) -> Rally:
        """Play the episode that starts with this ball, taking the action ``policy(state)``."""
        column = checks.integer("column", column, 0, self.size - 1)
        rules, unused = self.dynamics(), np.random.default_rng(0)
        states = [rules.serve(column, checks.integer("drift", drift, -1, 1))]
        places = [rules.hidden.copy()]
        for _ in range(self.size - 1):
            action = checks.integer("policy's action", policy(states[-1].copy()), 0, 2)
            state, reward, _, _ = rules.step(states[-1], action, unused)
            states.append(state)
            places.append(rules.hidden.copy())
        _, ball, _, paddle = np.transpose(places)
        return Rally(np.array(states), ball, paddle, reward > 0)

    def catch_rate(self, policy: Callable[[Image], int]) -> float:
        """The share of all serves that a policy catches: exact, unless the policy is random."""
        return float(np.mean([self.play(policy, *serve).caught for serve in self.serves]))

    def __repr__(self) -> str:
        return f"Catch(size={self.size}, frames={self.frames})"
