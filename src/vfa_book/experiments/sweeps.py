"""Run one function over a grid of settings and seeds."""

import inspect
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from tqdm import tqdm  # not tqdm.auto, whose notebook bar ignores TQDM_DISABLE

from vfa_book import checks
from vfa_book.experiments.intervals import interval
from vfa_book.experiments.workers import Outcome, execute
from vfa_book.training.unfinished import keep_unfinished

MAX_RUNS = 10_000_000
PROGRESS_DELAY = 5.0

Measure = Callable[[Any], Any] | str | None


class Failure(NamedTuple):
    """A run that failed: its seed, its settings and the traceback."""

    seed: int
    settings: dict[str, Any]
    traceback: str

    def __str__(self) -> str:
        named = {"seed": self.seed, **self.settings}
        where = ", ".join(f"{name}={value}" for name, value in named.items())
        return f"the run with {where} failed:\n{self.traceback}"


@dataclass(eq=False, repr=False)
class Sweep:
    """The results of :func:`sweep`. ``np.asarray(result)`` is ``result.array()``.

    Attributes
    ----------
    settings : dict
        The values (or labels) along each axis, in the order of the axes.
    seeds : list of int
        The seeds, which form the last axis.
    results : ndarray of object, shape (settings..., seeds)
        What each call returned; None where it failed or was never made.
    finished : ndarray of bool, shape (settings..., seeds)
        Which calls returned.
    failures : list of Failure
        The calls that raised an exception or killed their worker.
    """

    settings: dict[str, list[Any]]
    seeds: list[int]
    results: NDArray[np.object_]
    finished: NDArray[np.bool_]
    failures: list[Failure] = field(default_factory=list)

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """Which runs diverged, shape (settings..., seeds); sum it to count them.

        A result has diverged if its ``diverged`` attribute or key says so or, lacking one, if it
        holds an infinity or a NaN. A run that failed has not.
        """
        flags = [_has_diverged(result) for result in self.results.flat]
        return np.reshape(flags, self.results.shape)

    def array(
        self, measure: Measure = None, *, missing: float | None = None
    ) -> NDArray[np.float64]:
        """Return the results as one array of shape (settings..., seeds, ...).

        Curves that end early are padded with NaN.

        Parameters
        ----------
        measure : callable or str, optional
            A function of one result, or the name of its attribute or key, such as ``"returns"``.
            By default the result itself.
        missing : float, optional
            What to put for a run that failed or was never made, such as ``np.nan``. By default
            such a run is an error, so that it cannot be mistaken for one that diverged.
        """
        if missing is None and not self.finished.all():
            raise ValueError(
                f"{np.sum(~self.finished)} of {self.finished.size} runs have no result; "
                ".array(missing=np.nan) gives the others"
                + "".join(f"; {failure}" for failure in self.failures[:1])
            )
        try:
            taken = [_take(measure, result) for result in self.results[self.finished]]
        except (AttributeError, KeyError) as error:
            raise ValueError(f"measure does not fit this sweep's results: {error!r}") from error
        if any(value is None for value in taken):  # NumPy would read it as NaN
            raise ValueError("a run gave None, not a number: does the function return its result?")
        try:
            values = [np.asarray(value, dtype=np.float64) for value in taken]
        except (TypeError, ValueError):
            raise ValueError(
                f"results of type {type(taken[0]).__name__} do not form an array of numbers; "
                "give a measure, as in .array('returns') or .array(lambda result: result[0])"
            ) from None
        shapes = {value.shape for value in values} or {()}
        if len({len(shape) for shape in shapes}) > 1:
            raise ValueError(f"results of shapes {sorted(shapes)} do not form one array")
        shape = tuple(map(max, zip(*shapes, strict=True)))
        table = np.full((self.results.size, *shape), np.nan)
        table[~self.finished.ravel()] = missing
        for row, value in zip(np.flatnonzero(self.finished), values, strict=True):
            table[row, ...][tuple(map(slice, value.shape))] = value
        return table.reshape(self.results.shape + shape)

    def interval(self, measure: Measure = None) -> tuple[Any, Any, Any]:
        """Return the mean over seeds and its 95% interval, each of shape (settings..., ...)."""
        return interval(self.array(measure), axis=len(self.settings))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.array(), dtype=dtype)

    def __repr__(self) -> str:
        axes = [f"{len(values)} {name}" for name, values in self.settings.items()]
        grid = " × ".join([*axes, f"{len(self.seeds)} seeds"])
        not_made = np.sum(~self.finished) - len(self.failures)
        ending = f", {not_made} not made" if not_made else ""
        return (
            f"Sweep({grid}: {self.finished.sum()} finished, {self.diverged.sum()} diverged, "
            f"{len(self.failures)} failed{ending})"
        )


def sweep(
    function: Callable[..., Any],
    /,
    seeds: int | Iterable[int] = 30,
    *,
    workers: int | None = None,
    **settings: Any,
) -> Sweep:
    """Call ``function(seed=seed, **setting)`` for every seed and every combination of settings.

    A short sweep runs in this process. Once it is clear that seconds of computing remain, the
    rest goes through joblib to one process per core. Inside ``joblib.parallel_config`` it goes
    wherever that says, such as to a Dask cluster. Every run has one BLAS and torch thread, so the
    results do not depend on where they were computed, provided that `function` takes its
    randomness from `seed` and changes nothing outside itself.

    A run that raises an exception, or kills a local worker, is reported in a warning, and the
    others carry on. Ctrl-C raises ``KeyboardInterrupt``, and :func:`vfa_book.unfinished_run` then
    has the runs that had finished.

    Parameters
    ----------
    function : callable
        Any function, including a notebook's lambdas and closures. It and its results are pickled
        on the way to and from workers; if they hold an open file or a lock, pass ``workers=1``.
    seeds : int or iterable of int, optional
        The seeds, or how many to use, counting from 0. Every setting gets the same seeds.
    workers : int, optional
        Use this many processes from the start; 1 keeps the whole sweep in this process.
    **settings
        A list, tuple, range or array is an axis of the grid. So is a dict, whose values are passed
        and whose keys label them. Anything else is passed unchanged to every call. The grid may
        hold ten million runs.

    Returns
    -------
    Sweep

    Raises
    ------
    RuntimeError
        If every run fails.

    Examples
    --------
    >>> result = sweep(lambda seed, alpha: [alpha, alpha * seed], seeds=3, alpha=[0.1, 0.5])
    >>> result
    Sweep(2 alpha × 3 seeds: 6 finished, 0 diverged, 0 failed)
    >>> result.array().shape
    (2, 3, 2)
    >>> mean, low, high = result.interval()
    >>> mean[1]
    array([0.5, 0.5])
    """
    _check_accepts(function, settings)
    if workers is not None:
        workers = checks.integer("workers", workers, high=1024)
    axes = {name: _axis(name, value) for name, value in settings.items() if _is_axis(value)}
    fixed = {name: value for name, value in settings.items() if name not in axes}
    labels = {name: pair[0] for name, pair in axes.items()}
    values = {name: pair[1] for name, pair in axes.items()}
    grid_shape = tuple(map(len, labels.values()))
    n_settings = math.prod(grid_shape)
    seed_list = _seeds(seeds, most=MAX_RUNS // n_settings)
    total = n_settings * len(seed_list)

    # Seed by seed, so that an interrupted sweep has covered its settings evenly.
    def task(position: int) -> Any:
        seed, setting = divmod(position, n_settings)
        return function(seed=seed_list[seed], **fixed, **_pick(values, setting))

    results = np.full((n_settings, len(seed_list)), None, dtype=object)
    finished = np.zeros(results.shape, dtype=bool)
    errors: dict[int, str] = {}

    def so_far() -> Sweep:
        failures = [
            Failure(seed_list[position // n_settings], _pick(labels, position % n_settings), error)
            for position, error in sorted(errors.items())
        ]
        shape = (*grid_shape, len(seed_list))
        return Sweep(labels, seed_list, results.reshape(shape), finished.reshape(shape), failures)

    with tqdm(total=total, unit="run", delay=PROGRESS_DELAY, leave=False) as progress:

        def collect(outcome: Outcome) -> None:
            seed, setting = divmod(outcome.position, n_settings)
            if outcome.error is None:
                results[setting, seed], finished[setting, seed] = outcome.result, True
            else:
                errors[outcome.position] = outcome.error
            progress.update()

        try:
            execute(task, total, n_settings, workers, collect)
        except BaseException as error:
            keep_unfinished(so_far, error)
            raise

    result = so_far()
    if len(errors) == total:
        raise RuntimeError(f"every run of the sweep failed; {result.failures[0]}")
    if errors:
        warnings.warn(f"{len(errors)} of {total} runs failed; {result.failures[0]}", stacklevel=2)
    return result


def _check_accepts(function: Callable[..., Any], settings: Mapping[str, Any]) -> None:
    if not callable(function):
        raise TypeError(f"function must be callable, not {type(function).__name__}")
    if "seed" in settings:
        raise TypeError("seed is supplied by the sweep; choose the seeds with seeds=")
    try:
        inspect.signature(function).bind(seed=0, **settings)
    except TypeError as error:
        names = ", ".join(["seed", *settings])
        raise TypeError(f"function must take the keywords {names}: {error}") from None


def _is_axis(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    # A string, a named tuple and a torch Sequential are iterable, yet each is one value.
    single = isinstance(value, str | bytes) or hasattr(value, "_fields") or callable(value)
    return isinstance(value, Iterable) and not single


def _axis(name: str, values: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """Return the labels and the values of one axis."""
    if isinstance(values, set | frozenset):
        raise TypeError(f"{name} is a set, which has no order; give a list")
    if operator.length_hint(values) > MAX_RUNS:
        raise ValueError(f"{name} has more than {MAX_RUNS:,} values")
    labels = list(values)
    if not labels:
        raise ValueError(f"{name} has no values to sweep over")
    return labels, list(values.values()) if isinstance(values, Mapping) else labels


def _seeds(seeds: int | Iterable[int], most: int) -> list[int]:
    listed = seeds if np.iterable(seeds) else range(checks.integer("seeds", seeds))
    if most == 0 or operator.length_hint(listed) > most:
        raise ValueError(f"seeds × settings comes to more than {MAX_RUNS:,} runs")
    seed_list = [checks.integer("each of seeds", seed, low=0) for seed in listed]
    if not seed_list or len(set(seed_list)) < len(seed_list):
        raise ValueError("seeds must hold at least one seed, and none twice")
    return seed_list


def _pick(axes: Mapping[str, list[Any]], position: int) -> dict[str, Any]:
    """Return the combination at `position`, with the last axis varying fastest."""
    picked = {}
    for name, values in reversed(list(axes.items())):
        position, along = divmod(position, len(values))
        picked[name] = values[along]
    return {name: picked[name] for name in axes}


def _take(measure: Measure, result: Any) -> Any:
    if isinstance(measure, str):
        return result[measure] if isinstance(result, Mapping) else getattr(result, measure)
    return result if measure is None else measure(result)


def _has_diverged(result: Any) -> bool:
    if hasattr(result, "diverged"):
        return bool(result.diverged)
    if isinstance(result, Mapping):
        return bool(result.get("diverged", _has_diverged(list(result.values()))))
    if isinstance(result, list | tuple):
        return any(map(_has_diverged, result))
    if isinstance(result, float | np.floating | np.ndarray):
        return np.asarray(result).dtype.kind == "f" and not np.isfinite(result).all()
    return False
