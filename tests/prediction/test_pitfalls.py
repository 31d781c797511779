"""Mistakes about endings and environments, ruled out in every method of prediction."""

from functools import partial

import numpy as np
import pytest

from vfa_book import envs, features, prediction
from vfa_book.approximators import Linear

STEPPING = {
    "gradient_mc": prediction.gradient_mc,
    "td0": prediction.td0,
    "n_step": partial(prediction.n_step_td, n=3),
    "in_order": partial(prediction.offline_lambda_return, lam=0.5),
    "summed": partial(prediction.offline_lambda_return, lam=0.5, updates="summed"),
    "td_lambda": partial(prediction.td_lambda, lam=0.5),
    "replacing": partial(prediction.td_lambda, lam=0.5, trace="replacing"),
    "offline": partial(prediction.td_lambda, lam=0.5, online=False),
    "true_online": partial(prediction.true_online_td_lambda, lam=0.5),
    "residual": prediction.residual_gradient,
    "tdc": partial(prediction.tdc, beta=0.1),
}
METHODS = {
    **{name: partial(method, alpha=0.25) for name, method in STEPPING.items()},
    "gtd2": partial(prediction.gtd2, alpha=0.25, beta=0.1),
    "lstd": partial(prediction.lstd, lam=0.5),
    "lsmc": prediction.lsmc,
}
every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
TABLE = Linear(features.Tabular(2))


@every_method
def test_a_time_limit_ends_the_episode_and_its_lack_is_refused(method):
    env = envs.FiniteMDP(np.eye(2), rewards=1)
    run = method(env, TABLE, gamma=0.9, episodes=2, max_episode_steps=5, compile=False)
    assert run.lengths.tolist() == run.returns.tolist() == [5, 5]
    with pytest.raises(ValueError, match="max_episode_steps"):
        method(env, TABLE, gamma=0.9, episodes=2)


@every_method
def test_a_step_that_is_both_terminated_and_truncated_is_terminated(method):
    def weights(step_limit):
        env = envs.FiniteMDP([[0, 1], [0, 1]], 1, start=0, terminated=True, step_limit=step_limit)
        return method(env, TABLE, gamma=0.9, episodes=3, weights=[0, 20], compile=False).weights

    assert 0 < weights(1)[0] <= 1
    assert weights(1).tolist() == weights(None).tolist()


@pytest.mark.parametrize("name", STEPPING)
def test_the_step_size_is_the_equations(name):
    env = envs.FiniteMDP(np.eye(2), 10, start=0, terminated=True)
    run = METHODS[name](env, TABLE, gamma=1, episodes=1, weights=[2, 0], compile=False)
    assert run.value(0) == 4
