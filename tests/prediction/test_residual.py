from typing import NamedTuple

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

from vfa_book import compiled, envs, exact, features, prediction
from vfa_book.approximators import MLP, Linear


@pytest.mark.parametrize("double_sampling", [False, True])
@pytest.mark.parametrize(("terminated", "expected"), [(False, 0.936), (True, 0.9)])
def test_one_update_by_hand(double_sampling, terminated, expected):
    # The budget truncates the step, which must not hide the next state's gradient.
    env = envs.FiniteMDP([[0, 1], [0, 1]], start=0, terminated=terminated)
    model = Linear(features.Matrix([[1], [2]]), weights=[1])
    run = prediction.residual_gradient(
        env, model, alpha=0.1, gamma=0.9, steps=1, double_sampling=double_sampling
    )
    assert run.weights == pytest.approx(expected)


@pytest.mark.parametrize(
    ("env", "double_sampling", "limit"),
    [
        (envs.ASplit(), False, [0.5, 0.75, 0.25]),
        (envs.ASplit(), True, [0.5, 1, 0]),
        (envs.APresplit(), False, [0.5, 0.75, 0.25]),
        (envs.APresplit(), True, [0.5, 0.75, 0.25]),
    ],
)
def test_sutton_and_bartos_examples_11_2_and_11_3(env, double_sampling, limit):
    model = Linear(features.Matrix(env.feature_matrix))
    run = prediction.residual_gradient(
        env, model, alpha=2e-4, gamma=1, episodes=200_000, seed=0, double_sampling=double_sampling
    )
    assert_allclose(run.weights, limit, atol=0.03)


@pytest.mark.parametrize("off_policy", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_random_mdps_reach_the_exact_minimisers(seed, off_policy):
    rng = np.random.default_rng(seed)
    mdp = envs.FiniteMDP(rng.dirichlet(np.ones(5), (5, 2)), rng.normal(size=(5, 2, 5)))
    x, (policy, behaviour) = rng.normal(size=(5, 2)), rng.dirichlet([8, 8], (2, 5))
    task = {"gamma": 0.8, "policy": policy, "behaviour": behaviour if off_policy else None}
    problem = exact.LinearProblem(mdp, x, **task)
    settings = {"alpha": 5e-4, "steps": 1_000_000, "record_every": 1000, "seed": seed, **task}
    for double, limit in enumerate([problem.td_error_minimiser, problem.bellman_error_minimiser]):
        run = prediction.residual_gradient(
            mdp, Linear(features.Matrix(x)), double_sampling=double, **settings
        )
        assert_allclose(run.history[200:].mean(axis=0), limit(), atol=0.015)


@pytest.mark.parametrize("double_sampling", [False, True])
def test_compiled_and_interpreted_runs_agree(double_sampling):
    settings = {"alpha": 0.1, "gamma": 1, "episodes": 20, "double_sampling": double_sampling}
    fast, slow = (
        prediction.residual_gradient(
            envs.RandomWalk(5), Linear(features.Tabular(5)), seed=0, compile=compile, **settings
        )
        for compile in (True, False)
    )
    assert fast.compiled and fast.weights.any()
    np.testing.assert_array_equal(fast.weights, slow.weights)


def test_gymnasium_can_be_sampled_once_but_not_twice():
    arguments = gymnasium.make("CliffWalking-v1"), Linear(features.Tabular(48))
    settings = {"alpha": 0.1, "gamma": 0.9, "steps": 100, "seed": 0}
    assert prediction.residual_gradient(*arguments, **settings).weights.sum() < 0
    with pytest.raises(ValueError, match="double_sampling needs two next states"):
        prediction.residual_gradient(*arguments, double_sampling=True, **settings)


def test_a_networks_step_is_the_gradient_of_the_squared_td_error():
    env = envs.FiniteMDP([[0, 1], [0, 1]], 1, start=0, coordinates=[0.3, -0.8])
    network = MLP(hidden=(4,), activation="tanh")

    def step(alpha, weights=None):
        settings = {"alpha": alpha, "gamma": 0.9, "steps": 1, "seed": 0, "weights": weights}
        return prediction.residual_gradient(env, network, **settings)

    def loss(weights):
        here, there = step(0, weights).values()
        return (1 + 0.9 * there - here) ** 2 / 2

    start = step(0).weights.astype(float)
    slope = [(loss(start + h) - loss(start - h)) / 0.02 for h in 0.01 * np.eye(len(start))]
    assert_allclose(step(0.5, start).weights, start - 0.5 * np.array(slope), atol=2e-3)


def test_rules_that_remember_cannot_be_sampled_twice():
    @compiled
    class Counting(NamedTuple):
        taken: np.ndarray
        memory: int

        def reset(self, rng):
            self.taken[0] = 0
            return 0

        def step(self, state, action, rng):
            self.taken[0] += self.memory
            return 0, 1.0, self.taken[0] == 3, False

    def learn(env):
        model = Linear(features.Function(lambda state: [1], 1))
        settings = {"alpha": 0.1, "gamma": 0.9, "steps": 5, "compile": False}
        return prediction.residual_gradient(env, model, double_sampling=True, **settings)

    def counting(memory):
        return envs.Custom(Counting(np.zeros(1), memory), n_actions=1, n_states=1)

    for env in (envs.Catch(), counting(1)):
        with pytest.raises(ValueError, match="cannot be rewound"):
            learn(env)
    assert learn(counting(0)).steps == learn(envs.CartPole()).steps == 5
