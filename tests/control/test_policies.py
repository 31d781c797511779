from types import SimpleNamespace

import numpy as np
import pytest

from vfa_book.control.policies import EpsilonGreedy
from vfa_book.training import epsilon_greedy


@pytest.mark.parametrize("epsilon", [0.0, 0.75, 1.0])
def test_values_are_computed_only_for_a_greedy_choice_and_the_actions_are_the_same(epsilon):
    values, asked = np.array([1.0, 0.0, 1.0]), []
    q = SimpleNamespace(values=lambda state: asked.append(state) or values)
    policy = EpsilonGreedy(q, SimpleNamespace(now=lambda: epsilon), len(values))
    ours, theirs = np.random.default_rng(0), np.random.default_rng(0)
    for state in range(2000):
        assert policy.choose(state, ours) == epsilon_greedy(values, epsilon, theirs)
    assert len(asked) / 2000 == pytest.approx(1 - epsilon, abs=0.04)
