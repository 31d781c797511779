"""How often DQN's default settings solve CartPole, and whether they learn Acrobot.

    python benchmarks/cartpole_seeds.py [--acrobot] [--n 1]

Each seed trains a 64 × 64 network for 50,000 steps, and then plays greedily in Gymnasium's own
environment, with its final weights and with those of ``run.best()``. CartPole is trained on the
built-in copy, which has the same physics. The defaults were tuned on seeds below 1000: keep it so.
"""

import argparse

import gymnasium
import numpy as np

from vfa_book import control, deep, envs, experiments
from vfa_book.approximators import MLP


def greedy_returns(seed, name, n, episodes):
    outside = gymnasium.make(name)
    env = envs.CartPole() if name == "CartPole-v1" else outside
    settings = {"steps": 50_000, "evaluate_every": 5000, "progress": False}
    run = deep.dqn(env, MLP((64, 64)), n=n, seed=seed, **settings)
    return [
        control.evaluate(chosen, outside, episodes=episodes, seed=seed).returns.mean()
        for chosen in (run, run.best())
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--acrobot", action="store_true", help="use Acrobot-v1")
    parser.add_argument("--n", type=int, help="steps in a target, in place of the default")
    parser.add_argument("--seeds", type=int, help="how many, from 1000 (100, or 10 for Acrobot)")
    parser.add_argument("--episodes", type=int, default=10, help="greedy episodes for each seed")
    parser.add_argument("--workers", type=int, help="processes (one for each core)")
    options = parser.parse_args()
    name = "Acrobot-v1" if options.acrobot else "CartPole-v1"
    seeds = range(1000, 1000 + (options.seeds or (10 if options.acrobot else 100)))
    means = experiments.sweep(
        greedy_returns,
        seeds,
        name=name,
        n=options.n,
        episodes=options.episodes,
        workers=options.workers,
    ).array()
    threshold = gymnasium.spec(name).reward_threshold
    for weights, column in zip(["final", "best recorded"], means.T.round(1), strict=True):
        short = {s: m for s, m in zip(seeds, column.tolist(), strict=True) if not m >= threshold}
        print(
            f"{name}, {weights} weights: {len(seeds) - len(short)} of {len(seeds)} seeds", end=" "
        )
        print(f"reach {threshold:g}, with median {np.median(column):.1f}. The others: {short}")


if __name__ == "__main__":
    main()
