"""Mistakes that are common in control code, ruled out in every algorithm, and bad arguments."""

from functools import partial

import numpy as np
import pytest

from vfa_book import control, envs, features, schedules
from vfa_book.approximators import MLP, Linear

TRACED = {
    trace: partial(control.sarsa_lambda, lam=0.5, trace=trace)
    for trace in ("accumulating", "replacing", "true_online")
}
ALGORITHMS = {
    "monte_carlo": control.monte_carlo,
    "sarsa": control.sarsa,
    "n_step": partial(control.n_step_sarsa, n=3),
    "forward": partial(control.forward_sarsa_lambda, lam=0.5),
    "q_learning": control.q_learning,
    "greedy_gq": partial(control.greedy_gq, beta=0.1),
    **TRACED,
}
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
TABLE = Linear(features.Tabular(2))


class Script:
    """Plays out a list of episodes, each a first state and then its transitions."""

    def __init__(self, *episodes):
        self.events = [event for episode in episodes for event in episode]

    def reset(self, rng):
        return self.events.pop(0)

    def step(self, state, action, rng):
        return self.events.pop(0)


def scripted(*episodes):
    return envs.Custom(Script(*episodes), n_actions=1, n_states=2)


@every_algorithm
@pytest.mark.parametrize(
    ("terminated", "truncated", "target"), [(False, True, 19), (True, False, 1), (True, True, 1)]
)
def test_only_termination_stops_bootstrapping(algorithm, terminated, truncated, target):
    env = scripted([0, (1, 1.0, terminated, truncated)])
    run = algorithm(env, TABLE, alpha=1, gamma=0.9, episodes=1, weights=[0, 20])
    assert run.weights == pytest.approx([target, 20])


@every_algorithm
def test_a_time_limit_ends_the_episode(algorithm):
    env = envs.FiniteMDP(np.eye(2), rewards=1, step_limit=5)
    run = algorithm(env, TABLE, alpha=0.1, gamma=0.9, episodes=2, compile=False)
    assert run.lengths.tolist() == run.returns.tolist() == [5, 5]


@every_algorithm
def test_an_endless_problem_is_refused(algorithm):
    with pytest.raises(ValueError, match="max_episode_steps"):
        algorithm(envs.FiniteMDP(np.eye(2)), TABLE, alpha=0.1, gamma=0.9, episodes=2)


@every_algorithm
@pytest.mark.parametrize("ending", [(True, False), (False, True)])
def test_nothing_carries_over_into_the_next_episode(algorithm, ending):
    env = scripted([0, (0, 0.0, *ending)], [1, (1, 1.0, True, False)])
    assert algorithm(env, TABLE, alpha=0.1, gamma=1, episodes=2).weights == pytest.approx([0, 0.1])


@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "replacing"])
def test_no_gradient_passes_through_the_target(name):
    env, model = scripted([0, (1, 0.0, False, True)]), Linear(features.Matrix([1, 2]), [1])
    run = ALGORITHMS[name](env, model, alpha=0.1, gamma=0.9, episodes=1)
    assert run.weights == pytest.approx([1.08])


@every_algorithm
def test_the_step_size_is_the_equations(algorithm):
    env = scripted([0, (0, 10.0, True, False)])
    assert algorithm(env, TABLE, alpha=0.25, gamma=1, episodes=1, weights=[2, 0]).value(0) == 4


@every_algorithm
def test_a_blow_up_stops_the_run(algorithm):
    env = envs.FiniteMDP(np.eye(2), rewards=1, step_limit=1)
    run = algorithm(env, TABLE, alpha=5, gamma=0, episodes=1e6, compile=False, seed=0)
    assert run.diverged and run.steps < 1000


@every_algorithm
@pytest.mark.parametrize(
    "bad",
    [
        {"gamma": 1.1},
        {"alpha": np.nan},
        {"alpha": -1},
        {"epsilon": 2},
        {"epsilon": schedules.linear(1, -1, 10)},
        {"weights": [1, 2, 3]},
    ],
)
def test_a_bad_argument_is_named(algorithm, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        algorithm(scripted(), TABLE, **{"alpha": 0.1, "gamma": 1, "episodes": 1} | bad)


@pytest.mark.parametrize(
    ("algorithm", "model", "error", "message"),
    [
        (partial(control.n_step_sarsa, n=0), TABLE, ValueError, "n must"),
        (partial(control.sarsa_lambda, lam=2), TABLE, ValueError, "lam"),
        (partial(control.forward_sarsa_lambda, lam=-1), TABLE, ValueError, "lam"),
        (partial(control.sarsa_lambda, lam=1, trace="sticky"), TABLE, ValueError, "trace"),
        (partial(control.greedy_gq, beta=-1), TABLE, ValueError, "beta"),
        (partial(control.q_learning, behaviour=[0.5]), TABLE, ValueError, "^behaviour"),
        (partial(control.q_learning, behaviour=[1], epsilon=0), TABLE, TypeError, "not both"),
        (TRACED["replacing"], Linear(features.Matrix([1, 2])), ValueError, "0 or 1"),
        (TRACED["replacing"], MLP(), TypeError, "Linear"),
        (TRACED["true_online"], MLP(), TypeError, "Linear"),
        (ALGORITHMS["greedy_gq"], MLP(), TypeError, "Linear"),
    ],
)
def test_what_a_method_cannot_do_is_refused(algorithm, model, error, message):
    with pytest.raises(error, match=message):
        algorithm(scripted(), model, alpha=0.1, gamma=1, episodes=1)


@every_algorithm
def test_untidy_arguments_give_the_same_run_and_are_not_changed(algorithm):
    grid, table = envs.GridWorld(step_limit=10), Linear(features.Tabular(25))
    start = np.ones((5, 25), dtype=np.int32)
    untidy = {"alpha": np.float32(0.5), "gamma": 1, "steps": 5e1, "seed": np.int64(1)}
    clean = {"alpha": 0.5, "gamma": 1.0, "steps": 50, "seed": 1}
    first = algorithm(grid, table, weights=start, compile=False, **untidy)
    second = algorithm(grid, table, weights=np.ones(125), compile=False, **clean)
    assert np.array_equal(first.weights, second.weights)
    assert (start == 1).all()


@pytest.mark.parametrize(
    ("settings", "chances"),
    [
        ({"epsilon": 0, "weights": [0, 0, 0]}, [1 / 3, 1 / 3, 1 / 3]),
        ({"epsilon": 0.3, "weights": [0, 1, 1]}, [0.1, 0.45, 0.45]),
        ({"weights": [1, 0, 0]}, [0.9333, 0.0333, 0.0333]),
        ({"behaviour": [0.2, 0, 0.8], "weights": [0, 1, 0]}, [0.2, 0, 0.8]),
    ],
)
def test_actions_are_taken_as_often_as_they_should_be(settings, chances):
    bandit = envs.FiniteMDP(np.ones((1, 3, 1)), rewards=[[0, 1, 2]], terminated=True)
    table = Linear(features.Tabular(1))
    run = control.q_learning(
        bandit, table, alpha=0, gamma=1, episodes=6000, seed=0, compile=False, **settings
    )
    assert np.bincount(run.returns.astype(int)) / 6000 == pytest.approx(chances, abs=0.025)
