import gc
import threading
import weakref

import numpy as np
import pytest

import vfa_book
from vfa_book import envs, features, prediction
from vfa_book.approximators import Linear

CAR = envs.MountainCar(step_limit=50)
SETTINGS = {"steps": 300, "alpha": 0.01, "gamma": 0.9, "seed": 0}


def parabola(state):
    return [1.0, state[0], state[0] ** 2]


def swing(state):
    return [0.1, 0.1, 0.8] if state[1] > 0 else [0.8, 0.1, 0.1]


def learn(function=parabola, policy=swing, **changes):
    model = Linear(features.Function(function, 3))
    return prediction.td0(CAR, model, policy=policy, **SETTINGS | changes)


def test_calling_back_gives_the_interpreters_bits():
    weights = learn().weights
    np.testing.assert_array_equal(weights, learn(compile=False).weights)
    assert np.abs(weights).min() > 0.1


def test_a_function_runs_on_the_callers_thread_and_may_keep_its_arguments():
    kept, copies, threads = [], [], set()

    def keeping(state):
        kept.append(state)
        copies.append(state.copy())
        threads.add(threading.current_thread())
        return swing(state)

    learn(policy=keeping)
    gc.collect()
    np.testing.assert_array_equal(kept, copies)
    assert (len(kept), threads) == (300, {threading.current_thread()})


@pytest.mark.parametrize("fault", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_in_a_function_reaches_the_caller_and_the_run_is_kept(fault):
    calls = iter(range(10**6))

    def failing(state):
        if next(calls) == 100:
            raise fault
        return swing(state)

    with pytest.raises(fault):
        learn(policy=failing)
    np.testing.assert_array_equal(vfa_book.unfinished_run().weights, learn(steps=100).weights)


@pytest.mark.parametrize("answer", [1, [0.5, 0.5], [0.5, 0.5, 0.5], None])
def test_a_policy_must_return_probabilities(answer):
    with pytest.raises(ValueError, match="a probability for each action"):
        learn(policy=lambda state: answer)


def test_the_seed_reaches_a_function_that_draws_from_numpy():
    def noisy(state):
        return np.random.normal(parabola(state))  # noqa: NPY002

    np.testing.assert_array_equal(learn(noisy).weights, learn(noisy).weights)


def test_a_function_is_forgotten_with_its_run():
    def policy(state):
        return swing(state)

    learn(policy=policy)
    reference = weakref.ref(policy)
    del policy
    gc.collect()
    assert reference() is None
