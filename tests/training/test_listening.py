"""Ctrl-C during the updates that a loop owes at the end of an episode."""

import _thread
import threading
from functools import partial

import numpy as np
import pytest

import vfa_book
from vfa_book import control, envs, features, prediction
from vfa_book.approximators import Linear
from vfa_book.training import Training

FOREVER = envs.FiniteMDP([[1.0]], rewards=1.0)


def interrupt_the_updates(monkeypatch, learn):
    """Press Ctrl-C once a weight has moved, and return the run's live weights."""
    run, seen = Training.run, []

    def wait_for_an_update(weights):
        while not weights.any():
            threading.Event().wait(0.001)
        _thread.interrupt_main()

    def watched(training, *args):
        seen.append(training.model.weights)
        threading.Thread(target=wait_for_an_update, args=seen, daemon=True).start()
        return run(training, *args)

    monkeypatch.setattr(Training, "run", watched)
    with pytest.raises(KeyboardInterrupt):
        learn()
    return seen[0]


@pytest.mark.parametrize("algorithm", [prediction.n_step_td, control.n_step_sarsa])
def test_a_vast_n_leaves_no_thread_running(algorithm, monkeypatch):
    before, table = set(threading.enumerate()), Linear(features.Tabular(1))
    settings = {"n": 10**6, "steps": 10**6, "alpha": 1e-9, "gamma": 1}  # 10¹² operations
    interrupt_the_updates(monkeypatch, lambda: algorithm(FOREVER, table, **settings))
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    "algorithm", [prediction.gradient_mc, partial(prediction.n_step_td, n=10**6)]
)
def test_an_outside_environments_episode_is_not_learned_to_its_end(algorithm, monkeypatch):
    class Clock:
        def reset(self, rng):
            return np.zeros(1)

        def step(self, state, action, rng):
            return state + 1, 1.0, False, False

    steps = 10_000
    env = envs.Custom(Clock(), n_actions=1, low=0, high=steps, step_limit=steps)
    slow = Linear(features.TileCoding(0, steps, tilings=30_000, tiles=4))
    settings = {"episodes": 1, "alpha": 1e-6, "gamma": 1}
    interrupt_the_updates(monkeypatch, lambda: algorithm(env, slow, **settings))
    run = vfa_book.unfinished_run()
    assert run.steps == steps
    assert run.value(0) > run.value(steps - 1) == 0
