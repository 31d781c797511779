"""The grid world of the book's running case study."""

from typing import Any

import numpy as np

from vfa_book import checks
from vfa_book.envs.finite import FiniteMDP
from vfa_book.envs.outcomes import Outcomes

FORBIDDEN = ((1, 1), (1, 2), (2, 2), (3, 1), (3, 3), (4, 1))


class GridWorld(FiniteMDP):
    """A grid with forbidden cells and a target.

    The default layout is the 5 by 5 grid of Zhao's *Mathematical Foundations of Reinforcement
    Learning*. Cells are (row, column), counted from 0 at the top left, and the state's number is
    ``row * columns + column``. The actions are up, right, down, left and stay. A move into the
    outer wall leaves the agent where it is; any other step pays the reward of the cell it ends
    in. Forbidden cells can be entered, and by default the task continues after the target.

    Parameters
    ----------
    shape : (int, int), default (5, 5)
    forbidden : list of (int, int), optional
        By default, Zhao's six cells on a 5 by 5 grid and none on any other.
    target : (int, int), optional
        By default, (3, 2) on a 5 by 5 grid and the bottom right cell on any other.
    boundary_reward, forbidden_reward, target_reward, step_reward : float
        The rewards for hitting the wall and for ending a step in a forbidden cell, the target
        or any other cell.
    start : (int, int), int or array_like, optional
        A cell, a state's number, or a probability for each cell. Uniform by default.
    end_at_target : bool, default False
        Whether reaching the target terminates the episode.
    step_limit : int, optional
        Episodes are truncated after this many steps.

    Examples
    --------
    >>> grid = GridWorld()
    >>> grid.state((3, 2)), grid.cell(17)
    (17, (3, 2))
    >>> grid.rewards[grid.state((4, 2))]
    array([ 1.,  0., -1., -1.,  0.])
    """

    action_names = ("up", "right", "down", "left", "stay")
    moves = ((-1, 0), (0, 1), (1, 0), (0, -1), (0, 0))

    def __init__(
        self,
        *,
        shape: tuple[int, int] = (5, 5),
        forbidden: Any = None,
        target: Any = None,
        boundary_reward: float = -1.0,
        forbidden_reward: float = -1.0,
        target_reward: float = 1.0,
        step_reward: float = 0.0,
        start: Any = None,
        end_at_target: bool = False,
        step_limit: int | None = None,
    ) -> None:
        if checks.floats("shape", shape).shape != (2,):
            raise ValueError(f"shape must be (rows, columns), got {shape!r}")
        rows, columns = (checks.integer("shape", side) for side in shape)
        checks.fits_in_memory("a grid of this shape", 600 * rows * columns)
        self.shape = rows, columns
        if forbidden is None:
            forbidden = FORBIDDEN if self.shape == (5, 5) else ()
        if target is None:
            target = (3, 2) if self.shape == (5, 5) else (rows - 1, columns - 1)
        if not np.iterable(forbidden):
            raise TypeError(f"forbidden must be a list of cells, not {forbidden!r}")
        self.forbidden = tuple(self._checked_cell("forbidden", cell) for cell in forbidden)
        self.target = self._checked_cell("target", target)
        if self.target in self.forbidden:
            raise ValueError(f"target {self.target} must not be a forbidden cell")

        pays = np.full(self.shape, checks.number("step_reward", step_reward))
        pays[self.target] = checks.number("target_reward", target_reward)
        blocked = np.array(self.forbidden, dtype=int).reshape(-1, 2)
        pays[tuple(blocked.T)] = checks.number("forbidden_reward", forbidden_reward)

        cells = np.column_stack(np.divmod(np.arange(rows * columns), columns))
        aimed = (cells[:, None] + np.array(self.moves)).reshape(-1, 2)
        landed = aimed.clip(0, (rows - 1, columns - 1))
        next_states = landed @ (columns, 1)
        rewards = pays.ravel()[next_states]
        rewards[(aimed != landed).any(axis=1)] = checks.number("boundary_reward", boundary_reward)

        start_shape = checks.floats("start", start).shape
        if start_shape == self.shape:
            start = np.ravel(start)
        elif start_shape == (2,):
            start = self.state(self._checked_cell("start", start))
        n = len(next_states)
        table = Outcomes(np.arange(n + 1), next_states, np.ones(n), rewards, np.zeros(n, bool))
        terminal = (
            [self.state(self.target)] if checks.flag("end_at_target", end_at_target) else None
        )
        self._set_up("the grid", table, len(self.moves), start, terminal, cells, step_limit)

    def state(self, cell: Any) -> int:
        """Return the number of the state at ``cell``, which is (row, column)."""
        row, column = self._checked_cell("cell", cell)
        return row * self.shape[1] + column

    def cell(self, state: int) -> tuple[int, int]:
        """Return the (row, column) of a state."""
        return divmod(checks.integer("state", state, low=0, high=self.n_states - 1), self.shape[1])

    def _checked_cell(self, name: str, cell: Any) -> tuple[int, int]:
        if checks.floats(name, cell).shape != (2,):
            raise ValueError(f"{name} must give a cell as (row, column), got {cell!r}")
        return (
            checks.integer(f"the row of {name}", cell[0], low=0, high=self.shape[0] - 1),
            checks.integer(f"the column of {name}", cell[1], low=0, high=self.shape[1] - 1),
        )
