"""Features that a reader writes as a Python function."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vfa_book import checks
from vfa_book.engine import compiled, kernel, vector_function_part
from vfa_book.features.base import Features, Table, empty_table, read_only
from vfa_book.spaces import Finite, Space


class WrongLengthError(ValueError):
    """Compiled code can raise with numbers but not format them, so the message is made here."""

    def __str__(self) -> str:
        return "function returned {} value(s), but n_features is {}".format(*self.args)


@kernel
def _store(vector: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    if len(vector) != len(values):
        raise WrongLengthError(len(vector), len(values))
    for j in range(len(values)):
        if not math.isfinite(vector[j]):
            raise ValueError("function returned a feature that is NaN or infinite")
        indices[j], values[j] = j, vector[j]


@compiled
class FunctionEncoder(NamedTuple):
    function: Any

    def encode(self, state: Any, indices: np.ndarray, values: np.ndarray) -> None:
        # A copy, so that the function cannot disturb the run, whatever it does to its argument.
        vector = self.function.apply(np.asarray(state).astype(np.float64))
        _store(np.asarray(vector).astype(np.float64).ravel(), indices, values)


class Function(Features):
    """Your own features, as a function of the state.

    On a finite problem the function gets the state as its environment shows it: a number, or for
    some Gymnasium environments a tuple. Its answer for each state is stored when a run starts, so
    it must not be random, and the run is compiled. On a continuous problem it gets an array of
    floats at every step. Marking it `vfa_book.compiled` saves a few microseconds a call.

    Parameters
    ----------
    function : callable
        Takes a state and returns `n_features` finite numbers.
    n_features : int
        How many numbers it returns.

    Examples
    --------
    >>> Function(lambda s: [1, s % 2, s / 10], n_features=3)(7)
    array([1. , 1. , 0.7])
    """

    def __init__(self, function: Callable[[Any], Any], n_features: int) -> None:
        if not callable(function):
            raise TypeError(f"function must be callable, got {type(function).__name__}")
        self.function = function
        count = checks.integer("n_features", n_features)
        self._set_size(count, count, "lower n_features")

    def check(self, space: Space) -> None:
        """Accept any space: what the function returns is checked at each call."""

    def encoder(self) -> FunctionEncoder:
        n = self.n_features
        part = vector_function_part(self.function, n, lambda size: WrongLengthError(size, n))
        return FunctionEncoder(part)

    def table(self, space: Finite) -> Table:
        # Never memoised: the function may read a variable that has changed since the last run.
        table = self._tabulate([space.observation(s) for s in range(space.n)])
        space.check_repeatable("function", self.function, table.values)
        return read_only(table)

    def _encode_many(self, states: Any) -> Table:
        if not np.iterable(states):
            raise ValueError("states is needed: a finite environment, or a list of states")
        return self._tabulate([s if np.isscalar(s) else _as_in_a_run(s) for s in states])

    def _tabulate(self, states: list[Any]) -> Table:
        table = empty_table(len(states), self.n_features)
        table.indices[:] = np.arange(self.n_features)
        for row, state in enumerate(states):
            vector = self.function(state)
            try:
                vector = checks.array("what function returns", vector).ravel()
            except ValueError as error:
                raise ValueError(f"{error}, for the state {state}") from None
            if len(vector) != self.n_features:
                raise WrongLengthError(len(vector), self.n_features)
            table.values[row] = vector
        return table


def _as_in_a_run(state: Any) -> Any:
    """A tuple of whole numbers is a finite problem's state; any other sequence is a point."""
    if isinstance(state, tuple) and all(isinstance(item, int | np.integer) for item in state):
        return state
    return checks.array("states", state)
