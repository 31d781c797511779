"""A reader's function of the state, as a part that compiled code can hold."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfa_book.engine import reader_code
from vfa_book.engine.dispatch import compiled, function_part
from vfa_book.engine.machinery import left_in_python

_answers: dict[int, Callable[[Any], None]] = {}


@left_in_python
def _ask(number: int, state: NDArray[Any]) -> None:
    _answers[number](state)


@compiled
class Callback(NamedTuple):
    """Crosses into Python for each call, which costs far less than interpreting the whole loop."""

    number: NDArray[np.int64]  # one entry. The function is remembered while this array lives.
    result: NDArray[np.float64]

    def apply(self, state: NDArray[Any]) -> NDArray[np.float64]:
        _ask(self.number[0], state)
        return self.result


def vector_function_part(
    function: Callable[[Any], Any], size: int, wrong_size: Callable[[int], Exception]
) -> Any:
    """Like ``function_part``, but always compilable, since the size of the result is known.

    The function may keep its argument, so give ``apply`` an array made for that call.
    """
    if reader_code.is_marked(function):
        return function_part(function)
    number, result = np.zeros(1, np.int64), np.zeros(size)

    def answer(state: Any) -> None:
        given = np.asarray(function(state), np.float64)
        if given.size != size:
            raise wrong_size(given.size)
        result[:] = given.ravel()

    number[0] = id(number)
    _answers[id(number)] = answer
    weakref.finalize(number, _answers.pop, id(number))
    return Callback(number, result)


def calls_back(value: Any) -> bool:
    """Whether a value is a ``Callback``, or a tuple or part with one inside."""
    return isinstance(value, Callback) or (isinstance(value, tuple) and any(map(calls_back, value)))
