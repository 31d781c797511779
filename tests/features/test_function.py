import numpy as np
import pytest
from numpy.testing import assert_array_equal

from vfa_book.engine import call, compiled
from vfa_book.features import Function
from vfa_book.features.base import empty_table
from vfa_book.features.geometric import encode_rows
from vfa_book.spaces import Finite

POINTS = np.array([[2.0, 3.0], [-1.0, 0.5]])


def encode_in_a_loop(features):
    """The features of POINTS as a run gets them."""
    table = empty_table(len(POINTS), features.n_active)
    call(encode_rows, features.encoder(), POINTS, table)
    assert_array_equal(table.indices, [np.arange(features.n_features)] * len(POINTS))
    return table.values


def as_tuple(state):
    return 1, state[0] * state[1]


def as_list(state):
    return [1.0, state[0] * state[1]]


def as_array_after_editing_the_state(state):
    state[1] *= state[0]
    state[0] = 1
    return state


@pytest.mark.parametrize("function", [as_tuple, as_list, as_array_after_editing_the_state])
@pytest.mark.parametrize("compile_it", [False, True])
def test_a_function_runs_at_either_speed_and_leaves_the_state_alone(function, compile_it):
    features = Function(compiled(function) if compile_it else function, 2)
    assert_array_equal(encode_in_a_loop(features), [[1, 6], [1, -0.5]])
    assert_array_equal(POINTS, [[2, 3], [-1, 0.5]])


@pytest.mark.parametrize("decorate", [lambda function: function, compiled])
def test_what_a_function_returns_is_checked_in_a_loop(decorate):
    with pytest.raises(ValueError, match=r"returned 2 value\(s\), but n_features is 3"):
        encode_in_a_loop(Function(decorate(as_tuple), 3))
    with pytest.raises(ValueError, match="NaN or infinite"):
        encode_in_a_loop(Function(decorate(lambda state: state * np.inf), 2))


def test_a_table_is_never_stale():
    settings = {"slope": 1}
    features, space = Function(lambda s: [1, settings["slope"] * s], 2), Finite(3)
    assert_array_equal(features.matrix(space), [[1, 0], [1, 1], [1, 2]])
    settings["slope"] = 5
    assert_array_equal(features.matrix(space), [[1, 0], [1, 5], [1, 10]])


def test_a_function_sees_states_as_their_environment_shows_them():
    space = Finite(4, observation=lambda number: divmod(number, 2))
    features = Function(lambda cell: np.eye(2)[cell], 1)
    assert_array_equal(features.matrix(space), [[1], [0], [0], [1]])
    assert_array_equal(features((1, 1)), [1])


def test_a_list_is_passed_as_an_array():
    assert_array_equal(Function(lambda state: 2 * state, 2)([1, 2]), [2, 4])


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="function must be callable"):
        Function([1, 2], 2)
    with pytest.raises(ValueError, match="n_features is 3"):
        Function(lambda s: [1, s], 3).table(Finite(2))
    with pytest.raises(ValueError, match="must be finite.*for the state 1"):
        Function(lambda s: [1, np.nan if s else 0], 2).table(Finite(2))
