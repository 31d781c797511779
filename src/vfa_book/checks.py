"""Argument checks. Each returns the value in one standard type, or raises naming the argument."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
import psutil
from numpy.typing import NDArray

Option = TypeVar("Option")

SUM_TOLERANCE = 1e-6  # admits probabilities that were computed in float32


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite float in ``[low, high]``."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, float | int | numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if isinstance(value, int) and value.bit_length() > 1000:
        raise ValueError(f"{name} is too large")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be {_range_in_words(low, high)}, not {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A finite float above zero."""
    result = number(name, value)
    if result <= 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return result


def unit(name: str, value: Any) -> float:
    """A float in [0, 1]."""
    return number(name, value, 0, 1)


def integer(name: str, value: Any, low: float = 1, high: float = 2**62) -> int:
    """An int in ``[low, high]``. Whole floats such as ``1e5`` are accepted."""
    if not number(name, value).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    if not low <= value <= high:
        shown_high = math.inf if high == 2**62 and value < low else high
        raise ValueError(f"{name} must be {_range_in_words(low, shown_high)}, not {value}")
    return int(value)


def optional_integer(name: str, value: Any, low: float = 1) -> int | None:
    """``None``, or an int of at least ``low``."""
    return None if value is None else integer(name, value, low)


def flag(name: str, value: Any) -> bool:
    """True or False, given as such or as 1 or 0. The text "False" would count as true."""
    if getattr(value, "ndim", 0) or value not in (False, True):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def floats(name: str, value: Any, copy: bool = False) -> NDArray[np.float64]:
    """A float64 array, which may hold NaN, as a run that diverged does."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "c" and value.imag.any():
        raise ValueError(f"{name} must be real, but contains complex numbers")
    try:
        return np.array(value, np.float64, order="C") if copy else np.asarray(value, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers ({error})") from None


def array(
    name: str, value: Any, ndim: int | None = None, shape: tuple[int | None, ...] | None = None
) -> NDArray[np.float64]:
    """A finite, C-ordered float64 copy. ``None`` in ``shape`` matches any length."""
    result = floats(name, value, copy=True)
    if ndim is not None and result.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} dimension(s), but has shape {result.shape}")
    if shape is not None and not (
        result.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, result.shape, strict=True))
    ):
        wanted_shape = str(tuple(shape)).replace("None", "any")
        raise ValueError(f"{name} must have shape {wanted_shape}, not {result.shape}")
    if not np.isfinite(result).all():
        raise ValueError(f"{name} must be finite, but contains NaN or infinity")
    return result


def whole_numbers(
    name: str, value: Any, below: int, ndim: int | None = None, shape: tuple[int, ...] | None = None
) -> NDArray[np.int64]:
    """An int64 array whose entries can index ``below`` things."""
    given = array(name, value, ndim, shape)
    wrong = given[(given < 0) | (given >= below) | (given != np.floor(given))]
    if wrong.size:
        raise ValueError(f"{name} must be whole numbers from 0 to {below - 1}, got {wrong[0]:g}")
    return given.astype(np.int64)


def probabilities(
    name: str, value: Any, shape: tuple[int | None, ...] | None = None
) -> NDArray[np.float64]:
    """An array whose last axis holds probabilities, rescaled to remove rounding error."""
    result = array(name, value, shape=shape)
    if result.ndim == 0:
        raise ValueError(f"{name} must be an array of probabilities, not the number {value}")
    if (result < 0).any():
        raise ValueError(f"{name} must hold probabilities, but contains {result.min():g}")
    sums = result.sum(axis=-1, keepdims=True)
    wrong = np.abs(sums - 1) > SUM_TOLERANCE
    if wrong.any():
        row = np.argwhere(wrong)[0][:-1].tolist()
        where = f"{name}{row}" if row else "it"
        raise ValueError(f"{name} must sum to 1, but {where} sums to {sums[wrong][0]:g}")
    return result / sums


def choice(name: str, value: Option, options: Collection[Any]) -> Option:
    """One of a few named options."""
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def fits_in_memory(what: str, n_bytes: float) -> None:
    """Refuse, before anything is allocated, what this machine's free memory cannot hold."""
    if n_bytes < 2**26:  # asking the system would cost more than a small run does
        return
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise MemoryError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB, "
            f"but only {available / 1e9:,.1f} GB of memory is available"
        )


def _range_in_words(low: float, high: float) -> str:
    if high == math.inf:
        return f"at least {low:,}"
    return f"at most {high:,}" if low == -math.inf else f"in [{low:,}, {high:,}]"
