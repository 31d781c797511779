import copy
from collections import deque

import gymnasium
import numpy as np
import pytest
import torch
from torch import nn

from vfa_book import deep, envs, exact, features
from vfa_book.approximators import MLP, Linear, optimisers
from vfa_book.training import epsilon_greedy


def plain_multi_step_dqn(env, net, n, capacity, steps, seed):
    """Batches of 4, γ = 0.9, ε = 0.4, SGD at 0.02 and a copy every 5 steps, one item at a time."""
    rng, held, frozen = np.random.default_rng(seed), deque(maxlen=capacity), copy.deepcopy(net)
    sgd, lengths = torch.optim.SGD(net.parameters(), lr=0.02), set()
    state, _ = env.reset(seed=int(rng.integers(2**31)))
    for t in range(1, steps + 1):
        values = net(torch.tensor(state)).detach().numpy()
        action = epsilon_greedy(values, 0.4, rng)
        after, reward, terminated, truncated, _ = env.step(action)
        greedy, ended = action == values.argmax(), terminated or truncated
        held.append((state, action, reward, after, terminated, ended, greedy))
        state = env.reset()[0] if ended else after

        loss = 0
        for first in (len(held) * rng.random(4)).astype(int):
            chain = [held[first]]
            for later in list(held)[first + 1 : first + n]:
                if chain[-1][5] or not later[6]:
                    break
                chain.append(later)
            target = 0 if chain[-1][4] else frozen(torch.tensor(chain[-1][3])).max().item()
            for transition in reversed(chain):
                target = transition[2] + 0.9 * target
            loss += (target - net(torch.tensor(chain[0][0]))[chain[0][1]]) ** 2 / 8
            lengths.add(len(chain))
        sgd.zero_grad()
        loss.backward()
        sgd.step()
        if t % 5 == 0:
            frozen.load_state_dict(net.state_dict())
    assert lengths == set(range(1, min(n, capacity) + 1))
    return nn.utils.parameters_to_vector(net.parameters()).detach()


def tilted_cartpole():
    """Rewards differ from step to step, and episodes both terminate and are truncated."""
    env = gymnasium.make("CartPole-v1", max_episode_steps=13)
    return gymnasium.wrappers.TransformReward(env, lambda r: r + 5 * env.unwrapped.state[2])


@pytest.mark.parametrize(("n", "capacity"), [(2, 1000), (3, 20), (5, 7), (3, 1)])
def test_multi_step_updates_equal_those_of_plain_pytorch(n, capacity):
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))
    settings = {"gamma": 0.9, "epsilon": 0.4, "alpha": 0.02, "optimiser": optimisers.SGD()}
    settings |= {"batch_size": 4, "train_every": 1, "learning_starts": 0, "copy_every": 5}
    replay = deep.UniformReplay(capacity)
    run = deep.dqn(tilted_cartpole(), net, n=n, replay=replay, steps=200, seed=1, **settings)
    assert run.lengths.min() < run.lengths.max() == 13
    wanted = plain_multi_step_dqn(tilted_cartpole(), net, n, capacity, steps=200, seed=1)
    np.testing.assert_allclose(run.weights, wanted, atol=1e-4)


@pytest.mark.parametrize("replay", [deep.UniformReplay(), deep.PrioritisedReplay()])
@pytest.mark.parametrize(("n", "values"), [(1, [1, 2, 4]), (2, [2, 4, 4]), (9, [3, 4, 4])])
def test_one_copy_carries_a_reward_n_steps_back(replay, n, values):
    outcomes = [[[(1.0, min(s + 1, 2), 2.0**s, s == 2)]] for s in range(3)]
    corridor = envs.FiniteMDP.from_outcomes(outcomes, start=0)
    settings = {"gamma": 0.5, "optimiser": optimisers.SGD(), "alpha": 1, "batch_size": 8}
    settings |= {"learning_starts": 300, "train_every": 300, "copy_every": 10**6}
    table = Linear(features.Tabular(3))
    run = deep.dqn(corridor, table, n=n, replay=replay, steps=30_000, seed=0, **settings)
    np.testing.assert_allclose(run.values(), values, atol=0.01)


def test_a_network_finds_the_optimal_policy_of_a_slippery_lake_by_default():
    # With n=3 the actions of older policies drag the values down, and some runs never recover.
    lake = envs.FiniteMDP.from_gymnasium(gymnasium.make("FrozenLake-v1"))
    best = exact.optimal_values(lake, gamma=0.99)[0]
    for seed in range(3):
        run = deep.dqn(lake, MLP(), steps=50_000, max_episode_steps=100, seed=seed)
        earned = exact.state_values(lake, exact.greedy_policy(run.q_values()), gamma=0.99)[0]
        assert earned > 0.85 * best
        assert run.value(0) == pytest.approx(best, abs=0.08)


def test_a_network_on_vectors_looks_three_steps_ahead_by_default():
    default, three, one = (
        deep.dqn(envs.CartPole(), MLP(), steps=1000, seed=0, n=n).weights for n in (None, 3, 1)
    )
    np.testing.assert_array_equal(default, three)
    assert np.abs(default - one).max() > 0.1
